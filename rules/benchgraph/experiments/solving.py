"""One trial: an agent works on one task in its sandbox, and what it leaves is stored."""

import os
import shlex
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import machine, processes, records, sandbox, trees
from benchgraph.dependencies import pip
from benchgraph.errors import InfrastructureError, InputError
from benchgraph.experiments import agents, gateway
from benchgraph.experiments.installation import Installation
from benchgraph.experiments.oracle import oracle
from benchgraph.experiments.trial import Trial, Usage
from benchgraph.grading.evaluators import evaluator_for
from benchgraph.grading.submissions import hidden_for
from benchgraph.packages.manifest import Package, Task
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Command, Mount
from benchgraph.specs.experiment import CONTROLS, Agent, Experiment

_PORT = 18_080
_PACKAGES = "/deps/python"
_GATEWAY = "/.benchgraph/gateway"
_ORACLE_NOTE = (
    "\nThe command `oracle ARGS` runs the original program on its arguments, its stdin and the files that they name.\n"
)


@dataclass(frozen=True)
class Job:
    spec: Experiment
    agent: Agent
    installation: Installation
    template: str
    """The template's text."""
    packages: Path
    folder: Path
    trial: Trial
    """Without what only the run can tell."""
    previous: Path | None = None
    """The workspace of the checkpoint before."""

    @property
    def has_oracle(self) -> bool:
        return self.spec.oracle and self.trial.task.kind == "cleanroom"


def solve(job: Job) -> Trial:
    """Writing `trial.json` commits a trial. An attempt that did not get that far is set aside, never deleted."""
    folder = job.folder
    with machine.locked(folder / ".lock"):
        if (folder / "trial.json").exists():
            return Trial.open(folder / "trial.json")
        attempts = len(list(folder.glob("unfinished/*")))
        if left := [
            path
            for name in ("prompt.md", "agent_log.jsonl", "usage.json", "work", "workspace")
            if (path := folder / name).exists()
        ]:
            (aside := folder / "unfinished" / str(attempts := attempts + 1)).mkdir(parents=True)
            for path in left:
                path.rename(aside / path.name)
        trial = replace(_attempt(job, folder / "work"), unfinished_attempts=attempts)
        trees.open_up(folder / "work")
        processes.run(
            ["find", folder / "work", "-mindepth", str(trees.MAX_DEPTH + 1), "-delete"]
        )  # Or none could be stored.
        trees.copy(folder / "work", folder / "workspace")
        records.write(folder / "trial.json", trial)
        trees.remove(folder / "work")
        return trial


def _attempt(job: Job, work: Path) -> Trial:
    task, work = job.trial.task, work.absolute()
    solver, evaluator = (Package.open(job.packages / name) for name in ("solver", "evaluator"))
    work.mkdir()
    if job.previous:
        trees.copy(job.previous, work)
    kind = evaluator_for(task)
    prompt = _rendered(job.template, kind.prepare(solver, task, work) + _ORACLE_NOTE * job.has_oracle, task)
    trees.write(job.folder, "prompt.md", prompt)
    trees.write(job.folder, "agent_log.jsonl", b"")
    if job.agent.agent in CONTROLS:
        if job.agent.agent == "reference" and not kind.solve(evaluator, task, work):
            raise InputError(f"{task.address} has no reference solution", "Add reference/, or leave the agent out.")
        return replace(job.trial, usage=Usage(0, 0, 0.0))
    return _run_agent(job, solver, evaluator, work, prompt)


def _run_agent(job: Job, solver: Package, evaluator: Package, work: Path, prompt: str) -> Trial:
    adapter = agents.ADAPTERS[job.agent.agent]
    provider = agents.provider_of(adapter, job.agent.model)
    uses_model = bool(adapter.program or job.agent.model or job.agent.endpoint)
    endpoint = (job.agent.endpoint or os.environ.get(provider.url_variable) or provider.url) * uses_model
    key, url = os.environ.get(provider.key_variable, ""), f"http://127.0.0.1:{_PORT}"
    if endpoint == provider.url and not key and adapter.program:
        raise InputError(f"{job.agent.name} needs a key", f"Set {provider.key_variable}.")
    call, isolation = adapter.call(job.agent.model, url, prompt), solver.manifest.isolation.strict
    env = {"PATH": f"{_GATEWAY}:$PATH", "SHELL": "/bin/bash", **call.env}
    env |= {provider.key_variable: agents.STAND_IN_KEY, provider.url_variable: url} if uses_model else {}
    if job.spec.hosts:
        env |= {
            spelled: value
            for name, value in (("http_proxy", url), ("https_proxy", url), ("no_proxy", "127.0.0.1"))
            for spelled in (name, name.upper())
        }
    with ExitStack() as stack:
        scratch = stack.enter_context(trees.scratch())
        way_out = gateway.Gateway(
            endpoint, key, job.spec.hosts, stack.enter_context(oracle(evaluator)) if job.has_oracle else None
        )
        stack.enter_context(gateway.serving(way_out, scratch / "socket"))
        if job.has_oracle:
            script = shlex.join((*sandbox.helper(isolation, "oracle.py"), f"{_GATEWAY}/socket"))
            trees.write(scratch, "oracle", f'#!/bin/sh\nexec {script} "$@"\n', executable=True)
        mounts = (Mount(work, "/workspace", True), Mount(scratch, _GATEWAY), *job.installation.mounts)
        if needed := solver.manifest.requirements:
            packages = pip.packages(needed, solver.manifest.toolchains[0], isolation, trusted=True, exact=True)
            mounts += (Mount(packages, _PACKAGES),)
            if job.agent.agent != "mini-swe-agent":  # It is a Python program itself, with packages of its own.
                env["PYTHONPATH"] = _PACKAGES
            trees.write(
                scratch, "pytest", f'#!/bin/sh\nPYTHONPATH={_PACKAGES} exec python3 -m pytest "$@"\n', executable=True
            )
        tools = tuple(dict.fromkeys((*solver.manifest.toolchains, *job.installation.toolchains)))
        limits = BUILD_LIMITS._replace(output_bytes=64 << 20)
        box = Box(isolation, mounts, tools, env, hidden=hidden_for(evaluator), limits=limits)
        argv = (
            *sandbox.helper(isolation, "relay.py"),
            str(_PORT),
            f"{_GATEWAY}/socket",
            *job.installation.argv,
            *call.arguments,
        )
        started = time.monotonic()
        done = session.run(
            box, Command(argv, "/workspace", {}, prompt.encode(), {}, job.spec.timeout, agents.TRAJECTORY_FOLDER)
        )
        seconds = round(time.monotonic() - started, 2)
    trajectories = b"\n".join(content.replace(b"\n", b"") for content in done.collected.values())
    streams = ((done.stdout, "stdout"), (done.stderr, "stderr"), (trajectories, "trajectory"))
    logged = [each for output, name in streams for each in agents.events_in(output, name)]
    trees.write(job.folder, "agent_log.jsonl", b"".join(line + b"\n" for _, line in logged))
    events = [event for event, _ in logged]
    usage = Usage() if done.timed_out and adapter.program else _priced(agents.usage_of(adapter, events), job.spec)
    silent = bool(adapter.program) and not way_out.answers
    if (
        fault := way_out.outage
        or "it had no answer from its model" * silent
        or "it did not start" * done.stderr.startswith(b"cannot start")
    ):
        records.write(job.folder / "usage.json", usage)
        raise InfrastructureError(f"{job.agent.name} could not work: {fault}\n{done.tail(300)}")
    return replace(job.trial, seconds=seconds, timed_out=done.timed_out, usage=usage)


def _rendered(template: str, prompt: str, task: Task) -> str:
    import jinja2.sandbox

    environment = jinja2.sandbox.SandboxedEnvironment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    try:
        return environment.from_string(template).render(
            prompt=prompt, benchmark=task.benchmark, instance=task.instance, kind=task.kind
        )
    except jinja2.TemplateError as error:
        raise InputError(
            f"a prompt template is wrong: {error}", "It may use prompt, benchmark, instance and kind."
        ) from None


def _priced(usage: Usage, spec: Experiment) -> Usage:
    if (
        spec.usd_per_million_tokens is None
        or usage.cost_usd is not None
        or usage.input_tokens is None
        or usage.output_tokens is None
    ):
        return usage
    read, written = spec.usd_per_million_tokens
    return replace(usage, cost_usd=(read * usage.input_tokens + written * usage.output_tokens) / 1e6)
