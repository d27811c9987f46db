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


@pytest.mark.parametrize(("variation", "layouts"), [(0, 1), (1, 3)])
def test_addresses_repeat_unless_the_gates_vary_them(variation, layouts):
    assert len({run(Box(variation=variation), sh("grep heap /proc/self/maps")).stdout for _ in range(3)}) == layouts
