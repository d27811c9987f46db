"""Python packages, installed with uv into folders that sandboxes mount."""

import configparser
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from benchgraph import machine, processes, trees
from benchgraph.dependencies.model import Dependencies, failure, fetched, online, refusal
from benchgraph.errors import BuildFailed, InfrastructureError
from benchgraph.sandbox import session, toolchains
from benchgraph.sandbox.model import Box, Command, Isolation, Mount

USER_BASE = ".python"
"""The folder of a program that holds its packages, as `PYTHONUSERBASE`."""


def prefetch(project: Path, toolchain: str, isolation: Isolation, trusted: bool) -> Dependencies:
    """The declared packages are copied into the user's site, where an offline `pip install` finds them satisfied."""
    if not any((project / name).is_file() for name in ("requirements.txt", "pyproject.toml", "setup.py")):
        return Dependencies()
    site = packages(declared(project), toolchain, isolation, trusted=trusted)
    backend = pyproject(project).get("build-system", {}).get("requires", []) + _setup_list(project, "setup_requires")
    tools = packages(["pip", "setuptools", "wheel", *backend], toolchain, isolation, trusted=trusted)
    settings = {"USER": "1", "NO_INDEX": "1", "NO_BUILD_ISOLATION": "0", "BREAK_SYSTEM_PACKAGES": "1"}
    settings |= {"DISABLE_PIP_VERSION_CHECK": "1", "NO_WARN_SCRIPT_LOCATION": "1", "NO_CACHE_DIR": "1"}
    env = {f"PIP_{name}": value for name, value in settings.items()}
    target = f'"$PYTHONUSERBASE/lib/python{version(toolchain, isolation)}/site-packages"'
    return Dependencies(
        (Mount(site, "/deps/python"), Mount(tools, "/deps/python-tools")),
        {**env, "PYTHONPATH": "/deps/python-tools"},
        f'mkdir -p {target}; cp -a /deps/python/. {target}; [ ! -d {target}/bin ] || mv {target}/bin "$PYTHONUSERBASE"',
        tuple(sorted(path.name.partition("-")[0] for path in site.glob("*.dist-info"))),
        (site,),
    )


def packages(
    requirements: Iterable[str], toolchain: str, isolation: Isolation, *, trusted: bool, exact: bool = False
) -> Path:
    """A folder with these packages and, unless `exact`, those that they need. Wheels need no code to run; a trusted
    sdist is built in a sandbox."""
    from packaging.requirements import InvalidRequirement, Requirement
    from uv import find_uv_bin

    lines = sorted(set(requirements))
    for line in lines:
        try:
            address = Requirement(line).url or re.fullmatch(r"\S+\.(whl|zip|tar\.gz)", line)
        except InvalidRequirement:
            raise BuildFailed(f"'{line}' is not a requirement", "Write a package's name and version.") from None
        if address and not trusted:
            raise refusal(line)
    wanted, text = version(toolchain, isolation), "\n".join(lines).encode()
    install = ["pip", "install", "--quiet", "--no-config", "--link-mode=copy", "--python-version", wanted]
    install += ["--no-deps"] * exact

    def fill(folder: Path) -> None:
        (folder / "site").mkdir()
        if not lines:
            return
        python = toolchains.own_python() if isolation.policy == "docker-no-network" else toolchains.python(wanted)
        settings = toolchains.fetch_settings()
        if "PIP_INDEX_URL" in settings:
            settings.setdefault("UV_DEFAULT_INDEX", settings["PIP_INDEX_URL"])
        settings |= {"UV_CACHE_DIR": str(machine.cache("uv")), "UV_NATIVE_TLS": "1", "UV_COMPILE_BYTECODE": "1"}
        words = [*install, "--python", str(python), "--only-binary=:all:", "--target", str(folder / "site"), "-r", "-"]
        done = processes.run([find_uv_bin(), *words], folder, settings, text)
        if done.returncode:
            error = failure(done.stderr.decode(errors="replace")[-2000:])
            if not trusted or isinstance(error, InfrastructureError):
                raise error
            script = f"UV_NATIVE_TLS=1 /uv {' '.join(install)} --python python3 --target /deps/site -r wanted.txt"
            online(script, {"wanted.txt": text}, folder, toolchain, isolation, Mount(Path(find_uv_bin()), "/uv"))
        for script_file in trees.files(folder / "site/bin"):
            path = folder / "site/bin" / script_file
            path.write_bytes(portable(path.read_bytes()))
        for record in folder.glob("site/*.dist-info/RECORD"):
            record.write_bytes(re.sub(rb"(?m)^bin/.*\n", b"", record.read_bytes()))
        (folder / "site/.lock").unlink(missing_ok=True)

    return fetched("python", (lines, wanted, trusted, *["exact"] * exact), fill) / "site"


def portable(script: bytes) -> bytes:
    """An installed script that runs under whichever Python is on PATH."""
    return re.sub(rb"\A#![^\n]*python[^\n]*", b"#!/usr/bin/env python3", script)


def version(toolchain: str, isolation: Isolation) -> str:
    if isolation.policy == "docker-no-network":
        return _image_version(isolation)
    return toolchain.removeprefix("python") or toolchains.OWN_PYTHON


@cache
def _image_version(isolation: Isolation) -> str:
    done = session.run(Box(isolation), Command(("python3", "-V")))
    if found := re.match(r"Python (\d+\.\d+)", done.stdout.decode()):
        return found[1]
    raise InfrastructureError(f"the image {isolation.docker_image} has no python3", "Install it in the image.")


def declared(project: Path) -> list[str]:
    """What a project needs in order to run."""
    settings = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error, UnicodeDecodeError):
        settings.read(project / "setup.cfg", encoding="utf-8-sig")
    return [
        *requirement_file(project / "requirements.txt", project),
        *pyproject(project).get("project", {}).get("dependencies", []),
        *_lines(settings.get("options", "install_requires", fallback="")),
        *_setup_list(project, "install_requires"),
    ]


def requirement_file(path: Path, root: Path) -> Iterator[str]:
    """With the files below `root` that it includes, each once."""
    waiting, seen = [path], set[str]()
    for file in waiting:
        real = os.path.realpath(file)
        if real in seen or not Path(real).is_relative_to(root.resolve()) or not os.path.isfile(real):  # noqa: PTH113
            continue
        seen.add(real)
        for line in _lines(file.read_text(encoding="utf-8-sig", errors="replace")):
            if included := re.fullmatch(r"(?:-r|--requirement)[ =]*([^\s\0]+)", line):
                waiting.append(file.parent / included[1])
            elif not line.startswith(("-", ".")):
                yield line.partition(" --")[0].strip()


class _Table(TypedDict, total=False):
    requires: list[str]
    dependencies: list[str] | dict[str, Any]


_Tables = TypedDict("_Tables", {"project": _Table, "build-system": _Table}, total=False)


def pyproject(project: Path) -> dict[str, Any]:
    """Its lists of requirements are checked to be such."""
    if not (path := project / "pyproject.toml").is_file():
        return {}
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
        msgspec.convert(settings, _Tables)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise BuildFailed(f"not valid: {error}", "Correct it.", "pyproject.toml") from None
    return settings


def _lines(text: str) -> list[str]:
    return [line for raw in text.replace("\\\n", " ").splitlines() if (line := re.sub(r"(^|\s)#.*", "", raw).strip())]


def _setup_list(project: Path, keyword: str) -> list[str]:
    """A literal list in `setup.py`."""
    import ast

    with suppress(OSError, SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        for node in ast.walk(ast.parse((project / "setup.py").read_bytes())):
            if isinstance(node, ast.keyword) and node.arg == keyword and isinstance(node.value, ast.List | ast.Tuple):
                return [str(item) for item in ast.literal_eval(node.value)]
    return []
