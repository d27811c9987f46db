"""A zip archive of what people wrote in a workspace, in which no byte depends on times, owners or the machine."""

import zipfile
from pathlib import Path

from benchgraph import trees
from benchgraph.specs import benchmark

_CLUTTER = (
    *("/artifacts/", "/report/", "/dist/", "/build/", "/dataset/*/workspace/dst/", "*.egg-info/", ".venv/", "venv/"),
    *("node_modules/", ".*_cache/", ".hypothesis/", ".tox/", ".idea/", ".vscode/", ".doit.db*", ".coverage"),
    *(".env", ".env.*", "*.pyc", "*.swp", "*~", "Thumbs.db", "._*"),
)


def write(workspace: Path, out: Path) -> None:
    benchmark.names(workspace)
    with trees.scratch() as scratch:
        with zipfile.ZipFile(scratch / "source.zip", "w") as archive:
            for name in _written(workspace):
                path = (workspace / name).resolve()
                if path.is_file() and path.is_relative_to(workspace.resolve()) and path != out.resolve():
                    info = zipfile.ZipInfo(name)
                    info.external_attr = (0o100755 if path.stat().st_mode & 0o100 else 0o100644) << 16
                    archive.writestr(info, path.read_bytes(), zipfile.ZIP_DEFLATED)
        trees.copy(scratch / "source.zip", out)


def _written(workspace: Path) -> list[str]:
    """A walk of a workspace passes over its own folders, so those are walked apart."""
    tops = [top for top in ("", "dataset/", "experiments/") if (workspace / top).is_dir()]
    names = {name for top in tops for name, _ in trees.walk(workspace / top, top)}
    runs = tuple(f"experiments/{path.parent.name}/" for path in workspace.glob("experiments/*/experiment.json"))
    is_clutter = trees.matcher(_CLUTTER)
    return sorted(name for name in names if not name.startswith(runs) and not is_clutter(name))
