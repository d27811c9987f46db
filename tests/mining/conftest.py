import pytest

import mining_history
from benchgraph.packages.manifest import Package
from workspaces import Workspace

SPEC = "origin: {path: ../../shop}\ntimeout: 2\nfunctions: {}\nout_of_sync: {dataset: both}\n"


@pytest.fixture(scope="session")
def mined(tmp_path_factory):
    """A workspace in which the small library is mined. Do not edit it."""
    space = Workspace(tmp_path_factory.mktemp("mined"))
    space.commits = mining_history.make(space.root / "shop")
    space.write("dataset/shop/mining.yml", SPEC)
    space.run("build:shop")
    space.solver, space.evaluator = (
        Package.open(space.root / f"artifacts/shop/packages/{n}") for n in ("solver", "evaluator")
    )
    return space
