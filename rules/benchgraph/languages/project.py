"""Building a project by its own shell commands: a translation's source, or a submission."""

import glob
import re
import shlex
from dataclasses import replace
from pathlib import Path

from benchgraph import trees
from benchgraph.dependencies.pip import USER_BASE
from benchgraph.errors import BuildFailed
from benchgraph.languages.model import ROOT, Commands, Launch, Program, Recipe
from benchgraph.languages.site import PYTHON_ENV, Site, open_site
from benchgraph.sandbox.model import Isolation

BUILD_SECONDS = 1800


def build_source(commands: Commands, source: Path, isolation: Isolation, out: Path) -> None:
    with open_site(source, Recipe(isolation=isolation), commands.toolchains) as site:
        program = build(site, commands)
        trees.copy(site.root, out, bytecode=True)
        Program(out, program.launch).save()


def build(site: Site, commands: Commands) -> Program:
    for script in filter(None, (commands.install_cmd, commands.build_cmd)):
        site.sh(script, BUILD_SECONDS)
    if site.tree.is_symlink() or not site.tree.is_dir():
        raise BuildFailed("the build removed its own folder")
    return Program(site.root, launch(site.tree, commands))


def launch(tree: Path, commands: Commands) -> Launch:
    """`run_cmd` is written for the project's folder. This spells it so that it runs from any other."""
    env: dict[str, str] = {}
    if any(name.startswith("python") for name in commands.toolchains):
        env = {**PYTHON_ENV, "PATH": f"{ROOT}/{USER_BASE}/bin:$PATH"}
    words = split(commands.run_cmd)
    if words is None:
        script = f'cd "$0" && {commands.run_cmd.strip()} "$@"'
        return Launch("program", ("bash", "-c", script, f"{ROOT}/tree"), env, commands.toolchains)
    while len(words) > 1 and (setting := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0])):
        env[setting[1]] = ":".join(path for part in setting[2].split(":") for path in _anchored(tree, part))
        words = words[1:]
    if "/" in words[0] and not words[0].startswith("/") and not glob.glob(words[0], root_dir=tree):  # noqa: PTH207
        raise BuildFailed(f"the build did not make {words[0]}", f"It is run as `{commands.run_cmd}`.")
    argv: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if before == "-m":
            env.setdefault("PYTHONPATH", f"{ROOT}/tree")
        if before in ("-cp", "-classpath", "--class-path"):
            argv.append(":".join(f"{ROOT}/tree/{part}" for part in word.split(":")))
        else:
            argv += [word] if before == "-m" or not (before or "/" in word) else _anchored(tree, word)
    return Launch(Path(words[0]).name, tuple(argv), env, commands.toolchains)


def recipe(commands: Commands, given: Recipe) -> Recipe:
    """A profile's recipe, with what it leaves open taken from a translation's `source` commands."""
    words = split(commands.run_cmd) or [""]
    is_runtime = re.fullmatch(r"python[\d.]*|java", Path(words[0]).name)
    at = (
        next(
            (
                at
                for at, word in enumerate(words)
                if at and word[0] != "-" and words[at - 1] not in ("-cp", "-classpath")
            ),
            0,
        )
        if is_runtime
        else 0
    )
    script = " && ".join(f"({command})" for command in (commands.install_cmd, commands.build_cmd) if command)
    return replace(
        given,
        language=given.language or next(iter(commands.toolchains), None),
        primary_binary=given.primary_binary or words[at],
        arguments=tuple(words[at + 1 :]),
        build_command=given.build_command or (None if given.build_system else script or None),
    )


def split(command: str) -> list[str] | None:
    """The words of a simple command, or None if it needs a shell or a build tool in the project's folder."""
    if re.search(r"[;&|<>$`(\n]|^\s*(go run|cargo|mvn|gradle|\./gradlew|npm|npx|make)\b", command.strip()):
        return None
    try:
        return shlex.split(command) or None
    except ValueError:
        return None


def _anchored(tree: Path, word: str) -> list[str]:
    found = [] if word.startswith(("/", "-")) or not word else sorted(glob.glob(word, root_dir=tree))  # noqa: PTH207
    return [f"{ROOT}/tree/{name.removeprefix('./')}" for name in found] or [word]
