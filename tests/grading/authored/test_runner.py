"""Real suites against real programs, in both sandboxes."""

import textwrap
from dataclasses import replace

import pytest

from benchgraph import processes, trees
from benchgraph.errors import InputError
from benchgraph.grading.authored import planted, runner
from benchgraph.grading.authored.model import Server, Setup, Subject, Suite
from benchgraph.grading.authored.model import Test as Listed
from benchgraph.grading.authored.survey import survey
from benchgraph.languages.model import TREE, Launch, Program
from benchgraph.sandbox.model import Isolation
from engines import IMAGE

SETUP = Setup((), (f"--run-cmd={Setup.shim}", f"--work-dir={TREE}", "--api-port=3000"), 30)
CONFTEST = """
import subprocess, pytest
def pytest_addoption(parser):
    parser.addoption("--run-cmd", required=True)
@pytest.fixture
def program(request):
    return request.config.getoption("--run-cmd")
@pytest.fixture
def sh(program):
    return lambda script, *more, **how: subprocess.run([program, script, *more], capture_output=True, text=True, **how)
"""
HEAD = "import os, pathlib, pty, signal, subprocess, time, pytest\nHERE = pathlib.Path(__file__).parent\n"


@pytest.fixture
def shell(tmp_path):
    """A program that runs its first argument."""
    (tmp_path / "program/tree").mkdir(parents=True)
    return Subject(Program(tmp_path / "program", Launch("sh", ("bash", "-c"), {"OWN": "yes"})), Isolation())


@pytest.fixture
def write(tmp_path):
    def write_suite(code, **data):
        for name, text in {"conftest.py": CONFTEST, "test_it.py": HEAD + textwrap.dedent(code), **data}.items():
            trees.write(tmp_path / "tests", name, text)
        return tmp_path / "tests"

    return write_suite


def run(tests, subject, setup=SETUP):
    with runner.staged(tests, Suite(setup), subject) as material:
        return runner.run(material, setup, subject)


def verdicts(found):
    return {name.partition("::test_")[2]: test.verdict for name, test in found.finished.items()}


LIKE_A_CHILD = """
ways = pytest.mark.parametrize("how", [{}, {"close_fds": True}], ids=["direct", "shim"])
@ways
def test_streams(sh, how):
    done = sh("cat; echo $0 >&2; exit 3", "é x", input="a" * 200_000, **how)
    assert (done.returncode, done.stdout, done.stderr) == (3, "a" * 200_000, "é x\\n")
@ways
def test_folder_and_variables(sh, tmp_path, how):
    sh('echo "$A|$OWN|$PYTEST_CURRENT_TEST|$PYTHONUSERBASE" > out', cwd=tmp_path, env={**os.environ, "A": "1"}, **how)
    assert (tmp_path / "out").read_text() == "1|yes||\\n"
@ways
def test_death_by_signal(sh, how):
    assert sh("kill -TERM $$", **how).returncode == -15
@ways
def test_own_time_limit(sh, how):
    with pytest.raises(subprocess.TimeoutExpired):
        sh("exec >&- 2>&-; sleep 600", timeout=0.2, **how)
def test_merged_streams(program):
    assert subprocess.check_output([program, "echo a; echo b >&2"], stderr=subprocess.STDOUT) == b"a\\nb\\n"
def test_the_programs_modules_stay_out(sh, monkeypatch):
    sh("touch theirs.py")
    monkeypatch.syspath_prepend(os.getcwd())
    with pytest.raises(ImportError, match="program's code"):
        import theirs
def test_signals_arrive(program):
    child = subprocess.Popen([program, "trap 'exit 7' INT; echo; while :; do sleep 0.05; done"], stdout=subprocess.PIPE)
    child.stdout.readline()
    child.send_signal(signal.SIGINT)
    assert child.wait() == 7
def test_a_kill_ends_the_children_too(program):
    child = subprocess.Popen([program, "sleep 600 & echo; wait"], stdout=subprocess.PIPE)
    child.stdout.readline()
    child.kill()
    assert child.stdout.read() == b""
def test_terminal(program):
    pid, terminal = pty.fork()
    if not pid:
        os.execv(program, [program, "echo -n typed > /dev/tty; read"])
    assert os.read(terminal, 5) == b"typed"
def test_the_code_is_hidden(sh):
    assert sh(f"ls -A {HERE}; cat {__file__} /proc/[0-9]*/cwd/test_it.py; grep -l suite[.]py /proc/[0-9]*/cmdline").stdout == ""
def test_a_program_that_ends_its_launcher(sh):
    assert sh("kill -9 $PPID; sleep 60").returncode == -9
    assert sh("echo back").stdout == "back\\n"
"""


@pytest.mark.parametrize("policy", ["sandboxed-local", "docker-no-network"])
def test_the_program_behaves_like_a_child_of_the_test(policy, request, shell, write):
    if policy == "docker-no-network":
        request.getfixturevalue("engine")
    others = """
def test_fails(sh): assert sh("echo 1").stdout == "2"
def test_skips(): pytest.skip("not today")
@pytest.mark.xfail
def test_known_fault(): assert False
@pytest.fixture
def untidy():
    yield
    raise OSError
def test_teardown(untidy): pass
@pytest.mark.timeout(0.3)
def test_hangs(sh): sh("sleep 600")
def test_link_to_the_answer(sh, tmp_path):
    sh(f"ln -s {HERE}/answer out", cwd=tmp_path)
    assert (tmp_path / "out").read_text() == (HERE / "answer").read_text()
"""
    found = run(write(LIKE_A_CHILD + others, answer="42"), replace(shell, isolation=Isolation(policy, IMAGE)))
    unusual = {name: verdict for name, verdict in verdicts(found).items() if verdict != "passed"}
    assert unusual == {
        **dict.fromkeys(("fails", "teardown", "link_to_the_answer"), "failed"),
        **dict.fromkeys(("skips", "known_fault"), "skipped"),
        "hangs": "timeout",
    }, found.finished
    assert len(found.finished) == 21
    assert "PermissionError" in found.finished["test_it.py::test_link_to_the_answer"].reason
    assert "'1\\n' == '2'" in found.finished["test_it.py::test_fails"].reason


def test_the_programs_hooks_are_not_loaded_and_a_crash_costs_one_test(shell, write):
    planted.write_hooks(shell.program.root / "tree")
    tests = write("def test_a(): assert False\ndef test_b(): os._exit(0)\ndef test_c(sh): assert sh('ls').stdout")
    suite = Suite(SETUP, tuple(Listed(f"test_it.py::test_{name}") for name in "abcd"))
    outcomes, _ = runner.grade(tests, suite, shell, lambda _: "authored")
    assert [outcome.verdict for outcome in outcomes] == ["failed", "failed", "passed", "missing"]


@pytest.mark.parametrize(("code", "cause"), [("", "found no tests"), ("import absent", "No module named 'absent'")])
def test_a_suite_without_tests_is_an_error(shell, write, code, cause):
    with pytest.raises(InputError, match=cause):
        survey(write(code), SETUP, shell)


def test_a_survey_finds_inputs_order_and_floor(shell, write):
    code = """
    def test_named(sh): assert sh("cat $0", str(HERE / "in/a")).stdout == (HERE / "in/a.json").read_text()
    def test_folder(sh): assert sh("cat b", cwd=HERE / "case").stdout == (HERE / "case/expected").read_text()
    def test_refuses(sh): assert sh("exit 1").returncode == 1
    @pytest.mark.parametrize("n", range(13))
    def test_in_order(sh, n): assert sh("echo >> count; wc -l < count").stdout == f"{n + 1}\\n"
    """
    data = {"in/a": "1", "in/a.json": "1", "case/b": "2", "case/expected": "2", "unused": ""}
    suite = survey(write(code, **data), SETUP, shell)
    assert (suite.shown, suite.lanes, suite.floor) == (("case", "case/b", "in/a"), 1, 1 / 16)
    assert [test.id for test in suite.tests if test.free] == ["test_it.py::test_refuses"]


def test_tests_get_the_compilers_that_they_call(shell, write):
    tests = write("def test_a(): assert subprocess.check_output(['rustc', '--version']).startswith(b'rustc 1.')")
    assert verdicts(run(tests, shell)) == {"a": "passed"}


def serving(shell, script):
    launch = Launch("server", ("bash", "-c", script), toolchains=("python",))
    return replace(shell, program=Program(shell.program.root, launch), server=Server(3000, "PORT", 0))


def test_servers_on_one_port_grade_at_once(shell, write):
    tests = write(
        "from urllib.request import urlopen\ndef test_own(): assert urlopen('http://localhost:3000/me').read() == b'a'"
    )
    script = "printf {} > me; sleep 0.7; python3 -m http.server -b 127.0.0.1 $PORT"
    found = processes.parallel(lambda name: run(tests, serving(shell, script.format(name))), "ab", 2)
    assert list(map(verdicts, found)) == [{"own": "passed"}, {"own": "failed"}]


@pytest.mark.parametrize(("ending", "fault"), [("exit 4", "exit code 4"), ("sleep 600", "did not listen on port 3000")])
def test_a_server_that_never_answers_is_reported_with_its_log(shell, write, monkeypatch, ending, fault):
    monkeypatch.setattr(Server, "patience", 2)
    found = run(write("def test_a(): pass"), serving(shell, f"echo no database; {ending}"))
    assert (found.finished, fault in found.fault, found.fault[-11:]) == ({}, True, "no database")


@pytest.mark.parametrize("line", ["PyTest <8, >=7", pytest.param("pytest==6.2.5", marks=pytest.mark.acceptance)])
def test_a_suite_may_ask_for_an_older_pytest(shell, write, line):
    tests = write("def test_a(sh): assert sh('echo').stdout and pytest.__version__ < '8'", **{"requirements.txt": line})
    assert verdicts(run(tests, shell)) == {"a": "passed"}
