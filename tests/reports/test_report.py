import csv
import json
import os
import subprocess
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import programs
from benchgraph.estimates import interval, pass_at_k
from benchgraph.experiments.trial import Trial
from benchgraph.grading.result import Outcome, Result
from benchgraph.grading.summary import summarize
from benchgraph.packages.manifest import Task
from benchgraph.reports.attempts import Attempt
from benchgraph.reports.leaderboard import rank


def attempt(entrant, benchmark, passed, total, suite="h", status="graded"):
    task = Task(benchmark, "cleanroom")
    outcomes = tuple(Outcome(str(n), "passed" if n < passed else "failed", "g") for n in range(total))
    return Attempt(
        entrant,
        "",
        Trial("k", benchmark, task, entrant, "", "", "", 0),
        summarize(Result(task, status, suite, outcomes)),
    )


def test_unattempted_is_zero_an_outage_is_nothing_and_suites_are_not_pooled():
    attempts = [
        *(
            attempt("a", "small", 10, 10),
            attempt("a", "small", 0, 10),
            attempt("a", "small", 10, 10, "old"),
            attempt("a", "large", 90, 90),
        ),
        attempt("b", "small", 10, 10),
        *(attempt("c", "small", 5, 10), attempt("c", "large", 0, 0, status="infrastructure_error")),
    ]
    (a, b, c), differences = rank(attempts, {"small": "h"})
    assert (a.resolved, a.macro_pass_rate, a.micro_pass_rate, a.other_suite, a.cost_usd) == (0.75, 0.75, 0.95, 1, None)
    assert (b.macro_pass_rate, b.micro_pass_rate, b.build_rate, b.unattempted) == (0.5, 0.1, 0.5, ("large",))
    assert (c.macro_pass_rate, c.infrastructure_errors, c.unattempted) == (0.5, 1, ())
    assert [(d.first, d.second, d.macro_pass_rate) for d in differences] == [
        ("a", "b", 0.25),
        ("a", "c", 0),
        ("b", "c", 0.5),
    ]


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.integers(1, 7))
def test_pass_at_k_is_the_share_of_subsets_with_a_success(results, k):
    subsets = list(combinations(results, k := min(k, len(results))))
    assert pass_at_k(len(results), sum(results), k) == pytest.approx(sum(map(any, subsets)) / len(subsets))


def test_the_interval_is_students():
    assert interval([0.4, 0.6] * 5) == pytest.approx((0.5 - 2.262 / 30, 0.5 + 2.262 / 30), abs=1e-3)
    assert interval([0.5]) is None


def test_the_page_leads_from_a_score_to_a_diff_and_output_stays_text(adder, tmp_path):
    markup = "<h1 id=injected>x</h1><script>document.title=1</script>"
    programs.script_submission(adder, programs.RIGHT, "dataset/adder/reference")
    command = ["sh", "-c", f"printf '#!/bin/sh\\necho \"{markup}\"' > m; echo cp m executable > compile.sh"]
    agents = ["reference", {"agent": "command", "name": "=1+1|<b>", "command": command}]
    adder.write("experiments/e.yml", json.dumps({"benchmarks": ["adder"], "agents": agents, "repeats": 2}))
    assert "100.0%" in adder.run("experiment:e", "report").stdout
    quiet = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    browser = ["chromium", *quiet, *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={tmp_path}/profile"]
    page = subprocess.run(
        [*browser, "--dump-dom", (adder.root / "artifacts/report.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert "<title>benchgraph report</title>" in page and "<h1 id" not in page and "<b>" not in page
    target = page.partition('">0.0%</a>')[0].rpartition('href="#')[2]
    assert "+&lt;h1 id=injected&gt;" in page.partition(f'id="{target}"')[2].partition("</section>")[0]
    assert [row[0] for row in csv.reader((adder.root / "artifacts/report.csv").read_text().splitlines())] == [
        "Agent",
        "reference (e)",
        "'=1+1|<b> (e)",
    ]
    assert r"=1+1\|\<b\>" in (adder.root / "artifacts/report.md").read_text()


def test_a_check_that_the_build_has_moved_on_from_is_not_shown(adder):
    def shown():
        adder.run("report")
        [health] = adder.json("artifacts/report.json")["benchmarks"]
        return health["verify"] is not None, health["kill_rate"] is not None

    programs.adder(adder, mutants=1).run("verify:adder", "mutants:adder")
    assert shown() == (True, True)
    programs.script_submission(adder, "#!/bin/sh\n", "dataset/adder/reference")
    adder.run("build:adder")
    assert shown() == (False, True)
    programs.adder(adder, benchmark_commands=[["5", "6"]]).run("build:adder")
    assert shown() == (False, False)
