"""Where this machine keeps each language's tools, so that a sandbox can show those folders and no others."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchgraph import machine, processes, records, trees
from benchgraph.errors import MissingTool
from benchgraph.sandbox.model import Box, Mount

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
OWN_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

_OF_LANGUAGE = {
    **dict.fromkeys(("c", "c++", "cpp", "c/c++"), "c"),
    **dict.fromkeys(("go", "golang"), "go"),
    **dict.fromkeys(("java", "kotlin", "scala"), "java"),
    **dict.fromkeys(("node", "nodejs", "javascript", "typescript", "js", "ts"), "node"),
    "python": "python",
    "rust": "rust",
}
_FETCH_SETTINGS = re.compile(
    r"(?i:(https?|no|all)_proxy)|SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)|PIP_(CERT|(EXTRA_)?INDEX_URL)"
    r"|UV_(DEFAULT_INDEX|INDEX|INDEX_URL)|GO(PROXY|SUMDB|NOSUMDB|PRIVATE)|NPM_CONFIG_REGISTRY"
)


class Toolchain(NamedTuple):
    mounts: tuple[Mount, ...] = ()
    path: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    hidden: tuple[Path, ...] = ()


def of_language(language: str) -> tuple[str, ...]:
    """A language that is not listed here gets what the system folders hold."""
    return tuple(filter(None, [_OF_LANGUAGE.get(language.lower())]))


def combined(box: Box) -> Toolchain:
    """The box's toolchains as one, with the PATH and the variables that its first process starts with."""
    parts = [_find(name) for name in box.toolchains]
    path = ":".join((*(folder for part in parts for folder in part.path), SYSTEM_PATH))
    env = {name: value for part in parts for name, value in part.env.items()}
    return Toolchain(
        tuple(dict.fromkeys(mount for part in parts for mount in part.mounts)),
        env={**env, "PATH": path, **first_env(box)},
        hidden=tuple(path for part in parts for path in part.hidden),
    )


def first_env(box: Box) -> dict[str, str]:
    """What must be set before the first process starts: a starter's variables, and the settings for fetching."""
    own = {name: value for name, value in box.env.items() if box.starter and name != "PATH"}
    return {"LC_ALL": "C.UTF-8", **own, **(fetch_settings() if box.network else {})}


def fetch_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _FETCH_SETTINGS.fullmatch(name)}


def own_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def package_folders(prefix: Path) -> Iterable[Path]:
    """What is installed into a Python belongs to the user, and may be the program under test."""
    return prefix.glob("lib*/python3*/*-packages")


def python(version: str) -> Path:
    if version in ("", OWN_PYTHON):
        return own_python()
    homes = (
        (Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions"), f"{version}.*"),
        (Path(os.environ.get("UV_PYTHON_INSTALL_DIR", Path.home() / ".local/share/uv/python")), f"cpython-{version}.*"),
    )
    on_path = (Path(folder, f"python{version}") for folder in os.get_exec_path() if not folder.endswith("shims"))
    managed = (path for home, glob in homes for path in sorted(home.glob(f"{glob}/bin/python{version}")))
    if found := next((path for path in (*on_path, *managed) if path.is_file()), None):
        return found.resolve()
    raise MissingTool(f"Python {version} is not installed", f"Install it: uv python install {version}")


def _find(name: str) -> Toolchain:
    if name.startswith("python"):
        return _python(machine.require(str(python(name.removeprefix("python"))), "python3"))
    if name == "c":
        machine.require("gcc", "build-essential")
        return _rooted(*filter(None, map(shutil.which, ("gcc", "cmake"))))
    if name == "go":
        go = _ask(str(machine.require("go", "golang-go")), "env", "GOROOT")
        return _rooted(f"{go}/bin/go")._replace(env={"GOTOOLCHAIN": "local"})
    if name == "rust":
        cargo = f"{_ask(str(machine.require('rustc', 'rustc cargo')), '--print', 'sysroot')}/bin/cargo"
        return _rooted(machine.require(cargo, "cargo"))
    if name == "java":
        java = machine.require("java", "default-jdk-headless").resolve()
        tools = _rooted(java, *filter(None, map(shutil.which, ("mvn", "gradle"))))
        return tools._replace(env={"JAVA_HOME": str(java.parents[1])})
    return _rooted(machine.require("node", "nodejs npm"))


def _rooted(*programs: Path | str) -> Toolchain:
    """Show the installation that each program's `bin/` belongs to; of a home folder, only the program."""
    real = [Path(program).resolve() for program in programs]
    roots = [
        path if Path.home().is_relative_to(path.parents[1]) or path.parents[1].name == ".local" else path.parents[1]
        for path in real
    ]
    mounts = tuple(Mount(root, str(root)) for root in roots if not root.is_relative_to("/usr"))
    return Toolchain(mounts, tuple(str(path.parent) for path in real if str(path.parent) != "/usr/bin"))


@cache
def _python(executable: Path) -> Toolchain:
    names = machine.cache("toolchains") / records.digest(str(executable))[:16]
    with machine.locked(names.with_suffix(".lock")):
        if not (names / "pip3").exists():
            trees.remove(names)
            names.mkdir()
            for name in {"python", "python3", executable.name}:
                (names / name).symlink_to(executable)
            for name in ("pip", "pip3"):
                trees.write(names, name, '#!/bin/sh\nexec python3 -m pip "$@"\n', executable=True)
    prefix, inside = executable.parents[1], f"/.benchgraph/{executable.name}"
    hidden = (*package_folders(prefix), *(package_folders(Path("/usr/local")) if prefix == Path("/usr") else ()))
    mounts = (*_rooted(executable).mounts, Mount(names, inside))
    return Toolchain(mounts, (inside,), {"PYTHONDONTWRITEBYTECODE": "1"}, hidden)


@cache
def _ask(*argv: str) -> str:
    answer = processes.run(argv, cwd=Path("/"))
    if answer.returncode:
        raise MissingTool(f"{argv[0]} does not work: {answer.stderr.decode(errors='replace').strip()}", "Reinstall it.")
    return answer.stdout.decode().strip()
