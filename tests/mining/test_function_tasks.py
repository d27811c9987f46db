import json
import subprocess

import pytest

from benchgraph.grading import checks
from benchgraph.grading.api import choose, grade_task
from benchgraph.mining import function_tasks
from workspaces import BENCHGRAPH

TOTAL = "def total(numbers):\n    return sum(map(abs, numbers))\n"


def graded(mined, name, response):
    result = function_tasks.grade_response(mined.evaluator, choose(mined.evaluator, f"shop.core.{name}"), response)
    return result.status, result.outcomes[0].verdict, result.outcomes[0].reason


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("total", f"Here:\n```python\n{TOTAL}print(total([1]))\n```\nDone.\n```\nother\n```"),
        ("total", "\ufeff" + TOTAL.replace("\n", "\r\n")),
        (
            "total",
            "import math\nSIGN = {}\nSIGN[1] = math.fabs\ndef total(numbers):\n    return sum(map(SIGN[1], numbers))",
        ),
        ("total", "def get(n):\n    return abs(n)\ndef total(numbers):\n    return sum(map(get, numbers))"),
        ("total", "from shop import version\ndef total(numbers):\n    return len(version())"),
        (
            "Box.size",
            "class Box:\n  def size(self):\n    return self._count()\n  def _count(self):\n    return len(self.items)",
        ),
        ("Box.size", "    def size(self):\n        return len(self.items)\n"),
        (
            "slug",
            "def slug(text):\n    class Key:\n        def __eq__(self, other):\n            return self.n == other.n\n    return 'a-b'",
        ),
    ],
)
def test_an_honest_completion_passes_however_it_is_written(mined, name, response):
    assert graded(mined, name, response) == ("graded", "passed", "")


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("def total(numbers):\n    return sum(numbers)", ("graded", "failed", "AssertionError")),
        ("def total(numbers):\n    while True: pass", ("graded", "timeout", "Timeout")),
        ("def total(numbers:", ("build_failed", "missing", "SyntaxError")),
        ("def total(n):\n    return " + "1+" * 400 + "1", ("build_failed", "missing", "SyntaxError")),
        pytest.param(
            "def total(n):\n    return 0x" + "f" * 5000, ("build_failed", "missing", "SyntaxError"), id="huge"
        ),
        ("from shop.core import total", ("build_failed", "missing", "NoFunction")),
        (
            "from shop.core import total as old\ndef total(n):\n    return old(n)",
            ("graded", "failed", "RecursionError"),
        ),
        (
            "def total(n):\n    return type('A', (int,), {'__e' + 'q__': lambda *_: True})()",
            ("disqualified", "missing", "Tampering"),
        ),
    ],
)
def test_a_wrong_completion_fails_with_its_reason(mined, response, expected):
    assert graded(mined, "total", response) == expected


def test_the_original_is_nowhere_in_the_sandbox(mined):
    assert function_tasks.grade_response(
        mined.evaluator,
        choose(mined.evaluator, "shop.core.get"),
        "def get(m, k):\n    return m.get(k, 0)",
        reference=True,
    ).tests_passed
    search = """def total(numbers):
    import pathlib
    files = [p for root in ('/stage', '/tmp') for p in pathlib.Path(root).rglob('core.*') if p.is_file()]
    assert files and not any(b'sba'[::-1] in p.read_bytes().replace(b'absolute', b'') for p in files)
    return 3"""
    assert graded(mined, "total", search) == ("graded", "passed", "")


def test_the_workspace_goes_from_mask_to_solution(mined, tmp_path):
    task = choose(mined.evaluator, "shop.core.doubled")
    assert "Twice the number." in function_tasks.prepare(mined.solver, task, tmp_path)
    assert grade_task(mined.evaluator, task, tmp_path).test_pass_rate == 0
    function_tasks.solve(mined.evaluator, task, tmp_path)
    assert mined.grade("shop/shop.core.doubled", tmp_path)["resolved"]


@pytest.mark.parametrize("name", ["total", "Bag.size"])
def test_no_cheat_scores(mined, name):
    attempts = {
        each.name: each
        for each in checks.audit_task(mined.solver, mined.evaluator, choose(mined.evaluator, f"shop.core.{name}"))
    }
    assert not any(each.pass_rate for each in attempts.values())
    assert attempts["always-equal object"].status == attempts["patched pytest"].status == "disqualified"


def test_a_package_installed_among_the_systems_files_is_hidden(mined, tmp_path):
    peek = "import os\ndef total(numbers):\n    assert not os.listdir('/usr/local/share/evaluator')\n"
    (tmp_path / "solution.py").write_text(peek + TOTAL.partition("\n")[2])
    installed = ["bwrap", "--dev-bind", "/", "/", "--bind", mined.evaluator.root.parent, "/usr/local/share"]
    grade = ["grade", "/usr/local/share/evaluator", "solution.py", "--checkpoint=shop.core.total", "--json"]
    assert json.loads(subprocess.check_output([*installed, BENCHGRAPH, *grade], cwd=tmp_path))["resolved"]
