import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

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
                space.add(name)
                space.run(f"build:{name}")
                space.write("built", "")
            return space

    return build
