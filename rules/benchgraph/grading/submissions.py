"""From what a solver hands in to a built program, past the guards against using the reference."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchgraph import languages, records, sandbox, trees
from benchgraph.errors import BenchgraphError, BuildFailed, InputError
from benchgraph.grading import copies
from benchgraph.grading.result import Outcome, Result, Status
from benchgraph.languages import project
from benchgraph.languages.model import PROGRAM_FOLDER, ROOT, Commands, Program, Recipe
from benchgraph.languages.site import open_site
from benchgraph.packages.manifest import Package, Task
from benchgraph.sandbox import session
from benchgraph.sandbox.inside import installed
from benchgraph.sandbox.model import Box, Command

GUARDS = "guards.json"
MAX_BYTES = 1 << 30

_BINARY = (b"\x7fELF", b"!<arch>\n", b"\xca\xfe\xba\xbe", b"\0asm", b"\xcf\xfa\xed\xfe")
_BUILT = ("*.jar", "*.pyc", "*.syso", "*.exe", "/target/", "/.venv/", "/venv/", "node_modules/")


class Disqualified(BenchgraphError):
    """`cause` is the evidence."""


@dataclass(frozen=True)
class Guards:
    """An evaluator package's `guards.json`."""

    names: tuple[str, ...]
    """What the reference may be installed as."""
    forbidden_dependencies: tuple[str, ...] = ()
    marks: copies.Marks = field(default_factory=dict)
    """Of the source that a submission may not hold."""
    share: float = 0.6
    gold_marks: copies.Marks = field(default_factory=dict)
    foreign_suffixes: tuple[str, ...] = ()
    """Files of the source's language, which a translation into another is built without."""


def guards_for(source: Path, gold: Program, forbidden: tuple[str, ...], target: tuple[str, ...] | None) -> Guards:
    """`target` has the toolchains of a translation, and is None for cleanroom."""
    own = gold.launch.language or next((name.rstrip("0123456789.") for name in gold.launch.toolchains), "")
    suffixes = languages.language(own).SUFFIXES if own in languages.LANGUAGES else (".js", ".ts", ".rb", ".pl", ".sh")
    is_other = trees.matcher(languages.NOT_FIRST_PARTY)
    code = [name for name in trees.files(source) if name.endswith(suffixes) and not is_other(name)]
    binaries = [name for name in _gold_files(gold) if _is_binary(gold.root / name)]
    binaries += trees.select(gold.root, ["/classes/**/*.class"])[:100]
    if len(code) < 50:
        code += [
            name
            for word in _gold_files(gold)
            if word not in binaries and (source / (name := word.removeprefix("tree/"))).is_file()
        ]
    same = any(name.rstrip("0123456789.") == own for name in target or ())
    modules = {Path(name).parts[name.startswith("src/")] for name in code if name.endswith("/__init__.py")}
    names = {gold.launch.name, *modules, *(name.rpartition("/")[2].rpartition(":")[2] for name in forbidden)}
    return Guards(
        tuple(sorted(name for name in names if name not in ("python", "python3", "java", "node", "program", "src"))),
        forbidden,
        # Without the source in hand, only a program that is its own source can be shipped as gold.
        copies.source_marks(source, code) if target is not None or not binaries else {},
        0.9 if same else 0.6,
        copies.binary_marks(gold.root, binaries),
        suffixes if own == "c" and target is not None and not same else (),
    )


def hidden_for(evaluator: Package) -> tuple[Path, ...]:
    """What a submission's or an agent's sandbox must not show: installed copies of the reference, and the package."""
    if not (evaluator.root / GUARDS).exists():
        return () if evaluator.manifest.isolation.policy == "docker-no-network" else (evaluator.root,)
    names, isolation = list(records.read(evaluator.root / GUARDS, Guards).names), evaluator.manifest.isolation.strict
    gold = Program.open(evaluator.root / "gold")
    if isolation.policy != "docker-no-network":
        return (
            evaluator.root,
            *map(Path, installed.find(names, [str(gold.root / name) for name in _gold_files(gold)])),
        )
    argv = (
        *sandbox.helper(isolation, "installed.py"),
        *names,
        "--",
        *(f"{PROGRAM_FOLDER}/{name}" for name in _gold_files(gold)),
    )
    return tuple(map(Path, session.run(gold.box(isolation), Command(argv)).stdout.decode().splitlines()))


@contextmanager
def unpacked(submission: Path, inner: str = "", commands: Commands | None = None) -> Iterator[Path]:
    """A private copy of a folder or an archive, or of the folder `inner` if it is a workspace that has one. An
    archive's single top folder stays if the `commands` need it."""
    from benchgraph.origins import archives

    if submission.is_file() and not archives.is_archive(submission):
        raise InputError(
            f"{submission} is a single file", "Give the submission's folder, or a tar or zip archive of it."
        )
    with trees.scratch() as scratch:
        try:
            if submission.is_file():
                archives.unpack(submission, scratch / "archive", MAX_BYTES, partial(_names_folder, commands))
            folder = scratch / "archive" if submission.is_file() else submission
            if inner and (folder / inner).is_symlink():
                raise BuildFailed(f"{inner}/ is a link")
            folder = folder / inner if inner and (folder / inner).is_dir() else folder
            if sum((folder / name).stat().st_size for name in trees.files(folder)) > MAX_BYTES:
                raise BuildFailed(f"the submission is larger than {MAX_BYTES >> 30} GiB")
            trees.copy(folder, scratch / "submission")
        except (InputError, PermissionError) as error:
            raise BuildFailed(str(error)) from None
        yield scratch / "submission"


def _names_folder(commands: Commands | None, top: Path) -> bool:
    """As `python src/main.py` and `python -m tally` do, unless the folder holds another of its name."""
    lines = (commands.run_cmd, commands.install_cmd, commands.build_cmd) if commands else ()
    words = [word.removeprefix("./") for line in lines for word in re.findall(r"[\w./*-]+", line or "")]
    named = any(word.startswith(f"{top.name}/") for word in words) or (
        any(word.partition(".")[0] == top.name for word in words) and any(top.glob("__*__.py"))
    )
    return named and not (top / top.name).is_dir()


@contextmanager
def built(evaluator: Package, folder: Path, commands: Commands, *, reference: bool) -> Iterator[tuple[Program, Box]]:
    """Build a folder from `unpacked`. Gives the program and the box that it runs in, or raises `BuildFailed` or
    `Disqualified`. The build's sandbox, with all that it started, has ended by then."""
    guards, isolation = records.read(evaluator.root / GUARDS, Guards), evaluator.manifest.isolation.strict
    hidden = hidden_for(evaluator)
    if is_empty(folder):
        raise BuildFailed("the submission is empty")
    if not reference:
        screen(folder, guards)
    with open_site(folder, Recipe(isolation=isolation), commands.toolchains, trusted=reference, hidden=hidden) as site:
        if not reference:
            refuse_dependencies(folder, [name for each in site.dependencies for name in each.names], guards)
            if guards.share < 0.9 and (
                found := copies.evidence((c for each in site.dependencies for c in each.code), guards.marks, 0.9)
            ):
                raise Disqualified(f"a dependency holds the source: {found}")
        program = project.build(site, commands)
        site.session.close()
        box = program.box(isolation)
        yield program, Box(box.isolation, box.mounts, box.toolchains, box.env, hidden=hidden)


def is_empty(folder: Path) -> bool:
    """Also if it is absent, or holds only such files as `.gitkeep`."""
    return all(Path(name).name.startswith(".") for name in trees.files(folder))


def screen(folder: Path, guards: Guards) -> None:
    """Drop what was built elsewhere, then look for the reference in what is left."""
    is_built = trees.matcher(_BUILT)
    for name in trees.files(folder):
        if is_built(name) or _is_binary(folder / name):
            (folder / name).unlink()
    if found := copies.evidence([folder], guards.marks, guards.share):
        raise Disqualified(f"it holds a copy of the source: {found}")
    if found := copies.evidence([folder], guards.gold_marks, 0.6):
        raise Disqualified(f"it holds a copy of gold: {found}")
    for name in trees.files(folder) if guards.foreign_suffixes else ():
        if (
            name.endswith(".go")
            and not name.startswith("vendor/")
            and re.search(rb'(?m)^\s*(import\s*\(?\s*)?"C"\s*\)?\s*(//.*)?$', (folder / name).read_bytes())
        ):
            raise Disqualified(f"{name} compiles C through cgo, in a translation from C")
        if name.endswith(guards.foreign_suffixes):
            (folder / name).unlink()


def refuse_dependencies(folder: Path, resolved: list[str], guards: Guards) -> None:
    """A name matches a dependency's whole name or a part between slashes or colons. A vendored one counts too."""

    def spelled(name: str) -> str:
        return "/" + re.sub(r"[-_.]+", "-", name.lower()).replace(":", "/") + "/"

    vendored = {str(Path(name).parent) for name in trees.select(folder, ["vendor/", "third_party/", "_vendor/"])}
    for forbidden in guards.forbidden_dependencies:
        for name in (*resolved, *sorted(vendored)):
            if spelled(forbidden) in spelled(name):
                raise Disqualified(f"it depends on {name}, and {forbidden} is forbidden")


def _gold_files(gold: Program) -> list[str]:
    names = [word.removeprefix(f"{ROOT}/") for word in gold.launch.argv if word.startswith(f"{ROOT}/")]
    return [name for name in names if (gold.root / name).is_file()]


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(_BINARY)


def unscored(evaluator: Package, task: Task, error: BenchgraphError, outcomes: Iterable[Outcome]) -> Result:
    """The result of a submission that `built` refused. `outcomes` has every test, as missing."""
    status: Status = "disqualified" if isinstance(error, Disqualified) else "build_failed"
    return Result(
        task, status, evaluator.manifest.suite_hash, tuple(outcomes), str(error).encode(errors="replace").decode()
    )
