"""A repository that is ready for its tests: its files with what its build adds, and pinned dependencies."""

from dataclasses import dataclass
from pathlib import Path

from benchgraph import records
from benchgraph.errors import BuildFailed, InfrastructureError
from benchgraph.sandbox.model import Isolation


@dataclass(frozen=True)
class Environment:
    """`environment.json`. Beside it are `tree/`, and `meta/` with the project's metadata and scripts."""

    toolchain: str
    requirements: tuple[str, ...]
    pytest_arguments: tuple[str, ...]
    timeout: float
    isolation: Isolation
    roots: tuple[str, ...] = ()
    """The folders of the tree that imports start from."""

    @staticmethod
    def open(folder: Path) -> "Environment":
        return records.read(folder / "environment.json", Environment)

    def module_name(self, path: str) -> str:
        root = max((root for root in self.roots if path.startswith(root)), key=len, default="")
        return path.removeprefix(root).removesuffix(".py").replace("/", ".").removesuffix(".__init__")

    def packages(self) -> Path:
        from benchgraph.dependencies import pip

        try:
            return pip.packages(self.requirements, self.toolchain, self.isolation, trusted=True, exact=True)
        except BuildFailed as error:  # They resolved before, so this says nothing about a submission.
            raise InfrastructureError(error.cause, "Check the package index.") from None
