"""The verb `init`."""

import argparse
import os
import re
from pathlib import Path

from benchgraph import trees
from benchgraph.errors import InputError
from benchgraph.scaffold import kinds, translation

_NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}"
_KINDS = ("translation", "cleanroom", "checkpoints", "functions", "out-of-sync")


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    workspace, source = Path.cwd(), options.path and Path(options.path).expanduser().resolve()
    if source and not source.is_dir():
        raise InputError(f"{options.path} is not a folder", "Give the folder of a program's source.")
    if not arguments:
        _make_workspace(workspace)
        print("Made a workspace. Add a benchmark: benchgraph init PATH_TO_SOURCE")
        return 0
    name = options.name or (source and re.sub(r"[^A-Za-z0-9_.+-]+", "-", source.name).strip("._+-"))
    if not (name and re.fullmatch(_NAME, name)):
        cause = f"'{name}' cannot name a benchmark" if name else "the benchmark needs a name"
        raise InputError(cause, "Give --name, with letters, digits, dots, dashes and underscores.")
    folder = workspace / "dataset" / name
    if os.path.lexists(folder):
        raise InputError(f"dataset/{name} exists, and init never overwrites", "Give another --name.")
    files = _files(options, name, source, folder)
    _make_workspace(workspace)
    folder.mkdir()
    for path, text in files.items():
        if path.endswith("/"):
            (folder / path).mkdir(parents=True)
        else:
            trees.write(folder, path, text.encode(errors="surrogateescape"))
        print(f"dataset/{name}/{path}")
    for empty in (path for path in files if Path(path).name == "src"):
        print(f"Put the program's source in dataset/{name}/{empty}")
    print(f"Next: benchgraph check:{name}")
    return 0


def _files(options: argparse.Namespace, name: str, source: Path | None, folder: Path) -> dict[str, str]:
    """Each new file's text. A name that ends in a slash is an empty folder."""
    for_translation = [
        key for key, value in vars(options).items() if value and key.startswith(("type", "source", "target"))
    ]
    kind = options.kind or ("translation" if for_translation else "cleanroom")
    origin = os.path.relpath(source, folder) if source else None
    if kind == "translation":
        return translation.files(options, name, origin)
    if for_translation:
        raise InputError(f"--{for_translation[0].replace('_', '-')} is for a translation", "Leave it out, or --kind.")
    if kind == "checkpoints":
        if source:
            raise InputError("a checkpoint problem has no source", "Leave the path out, and give --name.")
        return kinds.problem(name, options.description)
    empty = {} if source else {"src/": ""}
    if kind == "cleanroom":
        return kinds.profile(name, source, origin or "src", options.description) | empty
    return kinds.mining(name, origin or "src", kind) | empty


def _make_workspace(workspace: Path) -> None:
    (workspace / "dataset").mkdir(exist_ok=True)
    (workspace / "artifacts").mkdir(exist_ok=True)
    (workspace / trees.WORKSPACE_MARK).touch()
    if not os.path.lexists(workspace / ".gitignore"):
        trees.write(workspace, ".gitignore", "/artifacts/\n/report/\n")


def _parser() -> argparse.ArgumentParser:
    purpose = "Make a workspace in this folder and, given a source or a name, a benchmark in it."
    parser = argparse.ArgumentParser("benchgraph init", description=purpose, allow_abbrev=False)
    parser.add_argument("path", nargs="?", help="the folder of a program's source")
    parser.add_argument("--name", help="the benchmark's folder in dataset/ (default: the source folder's name)")
    parser.add_argument("--kind", choices=_KINDS, help="default: translation with --type, else cleanroom")
    parser.add_argument("--description", default="", help="one line about the benchmark")
    group = parser.add_argument_group("translation")
    group.add_argument("--type", choices=("cli", "server"), type=str.lower, help="how the tests reach the program")
    for side in ("source", "target"):
        group.add_argument(f"--{side}", metavar="LANGUAGE", help=f"the {side}'s language")
        group.add_argument(
            f"--{side}-desc", metavar="TEXT", help=f"a few words about the {side}, such as its framework"
        )
        group.add_argument(f"--{side}-build", metavar="COMMAND", help=f"builds the {side}")
        group.add_argument(f"--{side}-run", metavar="COMMAND", help=f"starts the {side}")
        group.add_argument(f"--{side}-port-env", metavar="NAME", help="the variable with a server's port")
    return parser
