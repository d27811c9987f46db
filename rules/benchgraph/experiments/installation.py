"""Where an agent's program is on this machine, so that its sandbox can show that and nothing else."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import InfrastructureError, InputError, MissingTool
from benchgraph.experiments.agents import ADAPTERS
from benchgraph.sandbox import session
from benchgraph.sandbox.model import Box, Command, Isolation, Mount
from benchgraph.specs.experiment import CONTROLS, Agent


@dataclass(frozen=True)
class Installation:
    argv: tuple[str, ...] = ()
    mounts: tuple[Mount, ...] = ()
    toolchains: tuple[str, ...] = ()
    version: str = ""


def locate(agent: Agent, workspace: Path, folders: Sequence[str], isolation: Isolation) -> Installation:
    """Under Docker an agent's program comes from the image."""
    if agent.agent in CONTROLS:
        return Installation()
    shown = [(workspace / "experiments" / folder).resolve() for folder in folders]
    if agent.agent == "command":
        files = {word: found for word in agent.command if (found := _file(word, workspace))}
        mounts = _mounts([*shown, *files.values()], workspace)
        argv = tuple(str(files.get(word, word)) for word in agent.command)
        return Installation(
            argv, mounts, ("python",), records.digest([trees.digest(mount.host) for mount in mounts])[:12]
        )
    adapter, tools = ADAPTERS[agent.agent], ("python",) * (isolation.policy != "docker-no-network")
    program = Path(adapter.program)
    if tools:
        if not (found_on_path := shutil.which(adapter.program)):
            raise MissingTool(f"{adapter.program} is not installed", f"Install it: {adapter.install}")
        program = Path(found_on_path).resolve()
        shown += _roots(program)
        tools += ("node",) * ("node_modules" in program.parts)
    mounts = _mounts(shown, workspace)
    probe = "--help" if agent.agent == "mini-swe-agent" else "--version"
    done = session.run(Box(isolation, mounts, tools), Command((str(program), probe), timeout=300))
    if not done.ok:
        raise InfrastructureError(
            f"{program} does not start in the sandbox:\n{done.tail()}", f"Reinstall it: {adapter.install}"
        )
    return Installation(
        (str(program),), mounts, tools, done.stdout.decode(errors="replace").strip().partition("\n")[0][:100]
    )


def _file(word: str, workspace: Path) -> Path | None:
    paths = (
        base / word for base in (workspace / "experiments", workspace) if len(word.encode()) < 250 and "\0" not in word
    )
    found = next((path.resolve() for path in paths if path.is_file()), None)
    return None if found is None or found.is_relative_to("/usr") else found


def _roots(program: Path) -> list[Path]:
    if "node_modules" in program.parts:
        return [Path(*program.parts[: program.parts.index("node_modules") + 1])]
    if (prefix := program.parents[1]).joinpath("pyvenv.cfg").exists():
        python = prefix / "bin/python"
        return [
            prefix,
            python.resolve().parents[1],
            *[python.readlink().parents[1]] * (python.is_symlink() and python.readlink().is_absolute()),
        ]
    return [program]


def _mounts(paths: Sequence[Path], workspace: Path) -> tuple[Mount, ...]:
    root = workspace.resolve()
    runs = [path.parent for path in root.glob("experiments/*/experiment.json")]
    private = [folder.resolve() for folder in (root / "dataset", root / "artifacts", *runs)]
    for path in paths:
        if path == root / "experiments" or any(path.is_relative_to(f) or f.is_relative_to(path) for f in private):
            raise InputError(
                f"an agent may not see {path}: it holds hidden tests or answers",
                "Keep the agent's files in a folder of their own.",
            )
    return tuple(Mount(path, str(path)) for path in dict.fromkeys(paths) if not path.is_relative_to("/usr"))
