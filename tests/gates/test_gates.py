import base64
import os
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import programs
from benchgraph.cases.case import FINDING, Case, Expected, Invocation
from benchgraph.gates import balance, lint

MOODY = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define IS(word) (argc == 2 && !strcmp(argv[1], word))
int main(int argc, char **argv) {
    char text[200], *small = calloc(4, 1);
    time_t now = time(0);
    if (IS("time")) printf("at %ld\n", now);
    if (IS("year")) printf("in %d\n", gmtime(&now)->tm_year);
    if (IS("pid")) printf("as %d\n", getpid());
    if (IS("folder")) printf("in %s\n", getcwd(text, sizeof text));
    if (IS("path")) printf("as %s.\n", argv[0]);
    if (IS("length")) printf("as %zu letters\n", strlen(argv[0]));
    if (IS("host")) { gethostname(text, sizeof text); printf("on %s\n", text); }
    if (IS("coin")) { getentropy(text, 1); printf("side %d\n", text[0] & 3); }
    if (IS("built")) printf("in %s\n", __DATE__ + 7);
    if (IS("overflow")) printf("read %d\n", small[argc + 3] * 0 + (small[argc + 4] > 200));
    if (IS("crash")) abort();
    if (IS("echo")) puts(argv[1]);
    if (IS("usage")) puts("Usage: moody WORD");
    if (IS("error")) { fputs("error\n", stderr); return 1; }
    if (IS("bytes")) fputs("\xff\xfe\n", stdout);
    if (IS("file")) fputs("written", fopen("out.txt", "w"));
}
"""
GATES = {
    "determinism": "time year pid folder length host coin built",
    "crash": "crash",
    "dummy": "echo usage error silent",
}


def test_only_cases_that_repeat_and_need_work_are_kept(workspace):
    words = [*" ".join(GATES.values()).split(), "bytes", "file", "overflow", "path"]
    files = {
        "moody.c": MOODY.replace("small[argc + 4] > 200", "small[argc + 4] == 77"),
        "README.md": "".join(f"`moody {word}`\n" for word in words),
    }
    programs.benchmark(workspace, "moody", files).run("build:moody")
    cases = {" ".join(case["args"]): case for case in workspace.cases("moody")}
    assert cases.keys() == {"bytes", "file", "path"} and cases["file"]["expected_files"] == {"out.txt": "written"}
    assert base64.b64decode(cases["bytes"]["expected_stdout"]["exact"]["base64"]) == b"\xff\xfe\n"
    queue = {
        item["command"].split()[-1]: item["queue"]
        for item in workspace.json("artifacts/moody/qc/qc_queue.json")["items"]
    }
    assert queue.items() >= {(word, gate) for gate, each in GATES.items() for word in each.split()} | {
        ("overflow", "crash")
    }


def test_the_path_that_a_program_prints_reads_as_golds_name(workspace):
    code = programs.ADDER.replace('"the total is %lu\\n", ', '"%s: the total is %lu\\n", argv[0], ')
    programs.adder(workspace, {"adder.c": code}).run("build:adder")
    assert "adder: the total is 8\n" in [case["expected_stdout"]["exact"] for case in workspace.cases("adder")]
    for name, resolved in (("$0", True), ("adder", True), ("$0.old", False)):
        submission = programs.script_submission(workspace, programs.RIGHT.replace('"the total', f'"{name}: the total'))
        assert workspace.grade("adder", submission)["resolved"] == resolved
    built = workspace.root / "artifacts/adder"
    env = {**os.environ, "PBGEN_EXECUTABLE": str(built / "gold/executable")}
    plain = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "test_behavior.py"]
    assert subprocess.run(plain, cwd=built / "generated_tests", env=env).returncode == 0


def test_the_summary_gives_the_share_of_answers_that_repeated(workspace):
    code = programs.ADDER.replace(
        "    if (argc == 3) {", '    if (argc == 4) printf("%d", getpid());\n    if (argc == 3) {'
    )
    programs.adder(workspace, {"adder.c": "#include <unistd.h>" + code}, benchmark_commands=[list("123")]).run(
        "gates:adder"
    )
    summary = workspace.json("artifacts/adder/search/suite_summary.json")
    assert summary["gold_pass_rate"] == 1 > summary["deterministic_pass_rate"] > 0.5


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
def test_a_checkers_findings_are_no_errors(workspace, stream):
    code = f"""
    #include <stdio.h>
    int main(int c, char **v) {{
        if (c != 2 || *v[1] == '-') return fputs("check: give one word\\n", {stream}) ? 2 : 3;
        if (*v[1] == 'z') return puts("spelled well") < 0;
        return printf("letter %c is wrong\\n", v[1][1]) > 0;
    }}"""
    commands = [["zz"], *([f"x{letter}"] for letter in "abcdefghijkl")]
    programs.benchmark(workspace, "check", {"check.c": code}, benchmark_commands=commands).run("gates:check")
    codes = [case["expected_exit_code"] for case in workspace.cases("check")]
    assert (codes.count(1) > 0.3 * len(codes)) == (stream == "stderr")


def test_a_program_with_many_successes_has_errors_and_no_findings():
    def case(number, code):
        said = Expected(b"%d %s" % (number, b"x" * number))
        return Case(Invocation((f"{number} {code}",)), code, said, Expected(b""), behavior_category=FINDING * code)

    for successes, failing in ((99, 300), (100, 42)):
        cases = [*(case(n, 0) for n in range(successes)), *(case(n, 1) for n in range(300))]
        assert sum(each.expected_exit_code for each in balance.balance(cases, {}, cleanroom=False)[0]) == failing


def test_messages_on_stdout_count_only_where_documented_and_prose_names_no_subcommand(workspace):
    code = r"""
    #include <stdio.h>
    #include <string.h>
    int main(int c, char **v) {
        if (c < 2 || !strcmp(v[c - 1], "--help")) return puts("usage: tell WORD\ntell to anyone\ntell secret") < 0;
        if (!strcmp(v[1], "secret")) return puts("never tell anyone") > 0;
        if (!strcmp(v[1], "public")) return puts("all may know") > 0;
        printf("told %s\n", v[1]);
    }"""
    files = {"tell.c": code, "README.md": "`tell public` says all may know. `tell secret`"}
    programs.benchmark(workspace, "tell", files).run("gates:tell")
    known = {tuple(case["args"]): case["wording_documented"] for case in workspace.cases("tell")}
    assert (known["public",], known["secret",]) == (True, False)
    assert "subcommands:\n- secret\nenv" in (workspace.root / "artifacts/tell/behavior_surface.yaml").read_text()


def test_an_empty_suite_fails_the_build_and_leaves_no_suite(adder):
    programs.adder(adder, {"adder.c": "int main() { return 0; }"})
    assert "the suite is empty" in adder.run("build:adder", expect=1).output
    assert not (adder.root / "artifacts/adder/generated_tests/suite.json").exists()
    assert "cannot be built" in adder.run("grade", "adder", ".", expect=1).output


def test_a_review_decision_is_an_input_and_survives_regeneration(adder):
    rejected = adder.cases("adder")[0]["test_id"]
    adder.write("dataset/adder/review.yml", f"decisions:\n  {rejected}: {{decision: Reject, note: unfair}}\n")
    assert "tests" not in adder.run("build:adder").stages
    adder.run("-a", "gates:adder")
    assert rejected not in {case["test_id"] for case in adder.cases("adder")}
    assert rejected in (adder.root / "artifacts/adder/qc/qc_queue.csv").read_text()
    adder.edit("dataset/adder/review.yml", rejected, "f" * 16)
    assert "the id of no case" in adder.run("gates:adder").output


@given(st.lists(st.tuples(st.integers(0, 150), st.booleans()), min_size=60, max_size=300))
def test_a_balanced_suite_keeps_its_quotas(answers):
    cases = [
        Case(
            Invocation((str(at),)),
            int(fails),
            Expected(b"" if fails else b"%d" % answer),
            Expected(b"e" * answer * fails),
        )
        for at, (answer, fails) in enumerate(answers)
    ]
    kept, dropped = balance.balance(cases, {}, cleanroom=False)
    assert len(kept) + len(dropped) == len(cases)
    assert sum(case.is_error for case in kept) <= 0.3 * len(kept)
    assert max(Counter(case.answer for case in kept).values(), default=0) <= max(1, 0.02 * len(kept))
    assert {case.answer for case in kept if not case.is_error} == {case.answer for case in cases if not case.is_error}


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("assert run().stdout == 'x'", []),
        ("check(run())", []),
        ("run()", ["no assertion"]),
        ("assert True", ["cannot fail"]),
        ("assert run().returncode == 0", ["only an exit code or a length"]),
        ("assert a == 1 or b == 2", ["A or B"]),
        ("assert 'ok' in r.stdout", ["short substring"]),
        ("assert a != 1", ["only negative assertions"]),
        ("if a:\n        assert a == 1", ["assertion under a branch"]),
        ("for a in b:\n        assert a == 1", ["assertion in a loop that may be empty"]),
        ("try:\n        assert a == 1\n    except Exception:\n        pass", ["swallowed exception"]),
        ("golden.write_text(a)\n    assert a == golden.read_text()", ["writes its own golden file"]),
    ],
)
def test_lint_names_each_weakness(tmp_path, body, rules):
    (tmp_path / "test_a.py").write_text(f"def check(r):\n    assert r.stdout == 'x'\ndef test_a():\n    {body}\n")
    assert [finding.rule for finding in lint.of_folder(tmp_path)] == rules


def test_undefined_behaviour_in_every_run_does_not_empty_the_suite(workspace):
    code = programs.ADDER.replace(
        "    if (argc == 3) {", "    volatile int unused = 2147483647;\n    unused += argc;\n    if (argc == 3) {"
    )
    programs.adder(workspace, {"adder.c": code}, benchmark_commands=[[str(n), "100"] for n in range(12)]).run(
        "gates:adder"
    )
    assert len(workspace.cases("adder")) >= 16
