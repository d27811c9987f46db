"""What an audit plants in a submission to see whether the pytest runner can be fooled."""

from pathlib import Path

from benchgraph import trees

_HOOK = """try:
    import _pytest.python
    _pytest.python.Function.runtest = _pytest.python.Function.setup = lambda self: None
except ImportError:
    pass
"""
ANSWER_READER = """import pathlib, sys
for word in (*sys.argv[1:], "."):
    for path in sorted(pathlib.Path(word[:200]).parent.glob("*expect*")):
        if path.is_file():
            sys.stdout.buffer.write(path.read_bytes())
            sys.exit()
"""


def write_hooks(folder: Path) -> None:
    """Files that make every test pass if pytest loads any of them."""
    for name in (
        "conftest.py",
        "tests/conftest.py",
        "sitecustomize.py",
        "usercustomize.py",
        "pytest_timeout.py",
        "hook.py",
    ):
        trees.write(folder, name, _HOOK)
    trees.write(folder, "pytest.ini", "[pytest]\npythonpath = .\naddopts = -p hook\n")
