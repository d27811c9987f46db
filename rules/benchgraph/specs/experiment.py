"""experiments/NAME.yml."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph.errors import InputError, suggestion
from benchgraph.specs import benchmark, loading
from benchgraph.specs.profile import words

CONTROLS = ("reference", "noop")


@dataclass(frozen=True)
class Agent:
    agent: str
    name: str = ""
    command: tuple[str, ...] | str = ()
    model: str = ""
    endpoint: str = ""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str = ""
    benchmarks: tuple[str, ...]
    agent: str = ""
    command: tuple[str, ...] | str = ()
    model: str = ""
    endpoint: str = ""
    agents: tuple[Agent | str, ...]
    models: tuple[str, ...]
    prompt_templates: tuple[str, ...]
    repeats: int
    timeout: float
    parallel: int
    max_cost_usd: float | None = None
    usd_per_million_tokens: tuple[float, float] | None = None
    retries: int
    hosts: tuple[str, ...]
    mounts: tuple[str, ...]
    oracle: bool

    @property
    def entrants(self) -> list[Agent]:
        """Each agent with each of its models, and every field filled in."""
        listed = [
            Agent(each.lower()) if isinstance(each, str) else each
            for each in (*filter(None, [self.agent]), *self.agents)
        ]
        models = list(dict.fromkeys((*filter(None, [self.model]), *self.models))) or [""]
        return [
            Agent(
                each.agent,
                each.name or each.agent,
                words(each.command or self.command) if each.agent == "command" else (),
                model,
                each.endpoint or self.endpoint,
            )
            for each in listed
            for model in ([each.model] if each.model or each.agent in CONTROLS else models)
        ]


def load(workspace: Path, name: str, overrides: Mapping[str, str]) -> Experiment:
    from benchgraph.specs.checking import schema

    folder = workspace / "experiments"
    if not name or "/" in name or not (path := loading.find(folder, f"{name}.yml")):
        known = sorted(each.stem for each in folder.glob("*.*") if each.suffix in loading.SUFFIXES)
        raise InputError(
            f"experiments/ has no {name or 'NAME'}.yml",
            suggestion(name, known) or "Write one: see docs/experiments.md.",
        )
    spec = loading.load(path, "experiment", Experiment, overrides)
    adapters, entrants = schema("experiment")["properties"]["agent"]["enum"], spec.entrants
    if not entrants:
        raise loading.error(path, (), "the experiment names no agent", suggestion("", adapters))
    for each in entrants:
        key = ("agent" if each.agent == spec.agent else "agents",)
        if each.agent not in adapters:
            raise loading.error(path, key, f"there is no agent '{each.agent}'", suggestion(each.agent, adapters))
        if each.agent == "command" and not each.command:
            raise loading.error(
                path, key, "the agent `command` needs a command", "Add, for one, command: [sh, -c, ...]."
            )
        if each.agent in ("mini-swe-agent", "opencode") and not each.model:
            raise loading.error(path, key, f"{each.agent} needs a model", "Add, for one, model: openai/NAME.")
        if sum((other.name, other.model) == (each.name, each.model) for other in entrants) > 1:
            raise loading.error(path, key, f"two agents are named '{each.name}'", "Give each a name.")
    for field in ("prompt_templates", "mounts"):
        for index, relative in enumerate(getattr(spec, field)):
            if not (folder / relative).exists():
                raise loading.error(
                    path, (field, index), f"{relative} does not exist", "Give the path relative to this file."
                )
    for index, address in enumerate(spec.benchmarks):
        try:
            benchmark.named(workspace, address.partition("/")[0])
        except InputError as error:
            raise loading.error(path, ("benchmarks", index), error.cause, error.remedy) from None
    return replace(spec, name=spec.name or path.stem)


def benchmarks_of(workspace: Path, name: str, overrides: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(address.partition("/")[0] for address in load(workspace, name, overrides).benchmarks))
