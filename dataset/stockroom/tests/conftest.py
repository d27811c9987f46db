import shlex
import subprocess

import pytest


def pytest_addoption(parser):
    parser.addoption("--entrypoint", required=True)
    parser.addoption("--checkpoint", required=True)


@pytest.fixture
def stockroom(request):
    """Runs the program on a ledger, and gives its exit code, standard output and standard error."""
    entrypoint = shlex.split(request.config.getoption("--entrypoint"))

    def run(ledger, *arguments):
        done = subprocess.run([*entrypoint, *map(str, arguments)], input=ledger, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    return run
