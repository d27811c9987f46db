from pathlib import Path

import pytest

from benchgraph.errors import MissingTool
from benchgraph.sandbox.model import Box
from benchgraph.sandbox.session import run
from sandbox.conformance import Conformance, sh


class TestBubblewrap(Conformance):
    @pytest.fixture
    def box(self):
        return Box()


def test_hidden_system_files_cannot_be_read():
    script = sh("cat /usr/bin/tac | wc -c; ls /usr/include | wc -l")
    assert run(Box(), script).stdout != b"0\n0\n"
    assert run(Box(hidden=(Path("/usr/bin/tac"), Path("/usr/include"))), script).stdout == b"0\n0\n"


def test_without_bubblewrap_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingTool, match="apt-get install bubblewrap"):
        run(Box(), sh("true"))
