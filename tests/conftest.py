import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import programs
from workspaces import Workspace

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
os.environ["PATH"] = f"{os.environ['PATH']}:{Path(sys.executable).parent}"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Gives a workspace in which a bundled benchmark is built. All test processes share it: do not edit it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build(name):
        with FileLock(shared / f"built-{name}.lock"):
            space = Workspace(shared / f"built-{name}")
            if not (space.root / "built").exists():
                programs.adder(space) if name == "adder" else space.add(name)
                space.run(f"build:{name}")
                space.write("built", "")
            return space

    return build


@pytest.fixture(scope="session")
def engine_address():
    from engines import private_engine

    with private_engine() as address:
        yield address


@pytest.fixture(autouse=True)
def no_other_engine(monkeypatch, tmp_path_factory):
    """No test reaches a Docker engine that it did not start."""
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path_factory.getbasetemp()}/absent.sock")


@pytest.fixture
def engine(engine_address, no_other_engine, monkeypatch):
    """Points Docker's clients at the private engine, which has `engines.IMAGE`."""
    monkeypatch.setenv("DOCKER_HOST", engine_address)
    return engine_address


@pytest.fixture
def adder(workspace, built):
    """A workspace of this test's own, in which the smallest benchmark is built."""
    return workspace.copy_of(built("adder"))
