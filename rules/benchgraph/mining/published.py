"""A published DomainEval dataset. Its tests are scripts that run after the completion, in one namespace."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from benchgraph import processes, records
from benchgraph.errors import CheckFailed
from benchgraph.mining import building, domaineval, selection
from benchgraph.mining.bench import Benches, Request, Run
from benchgraph.mining.domaineval import Subject
from benchgraph.mining.environment import Environment

log = logging.getLogger(__name__)


def prepare(asked: Environment, out: Path) -> None:
    from benchgraph.dependencies import pip

    site = pip.packages(["pytest", *asked.requirements], asked.toolchain, asked.isolation, trusted=True)
    records.write(out / "environment.json", replace(asked, requirements=building.pins(site)))


def read(root: Path, top_domain: str) -> Iterator[Subject]:
    """A subject's domain is its folder's name, or `top_domain` for a file at the top."""
    seen: set[str] = set()
    for file in domaineval.files(root):
        for given in domaineval.read_lines(file, Subject):
            domain = top_domain if root in (file, file.parent) else file.parent.name
            name = stem = re.sub(r"[^\w.-]", "_", f"{file.stem}.{given.full_method_name}")[:200]
            while name in seen:
                name = f"{stem}-{len(seen)}"
            seen.add(name)
            yield replace(given, id=name, repository=file.stem, domain=domain, test_ids=(), signs=())


def check(source: Path, domain: str, ready: Path, out: Path, summary: Path) -> None:
    """Keep the subjects whose reference passes here, and flag those that an empty body passes."""

    def tried(subject: Subject) -> tuple[Subject, str]:
        reference = run(benches, subject, subject.method_code)
        if not subject.test_code_list or not reference.passes(tests_of(subject)):
            return subject, f"the reference fails: {reference.fault.error} {reference.fault.log[:200]}"
        empty = run(benches, subject, subject.filled("pass")).passes(tests_of(subject))
        return replace(subject, signs=reference.signs, empty_body_passes=empty), ""

    with Benches(ready) as benches:
        outcomes = list(processes.parallel(tried, read(source, domain)))
    kept, rejected = (
        [each for each, fault in outcomes if not fault],
        {each.id: fault for each, fault in outcomes if fault},
    )
    first = "; ".join(f"{name}: {fault}" for name, fault in list(rejected.items())[:3])
    remedy = "Set requirements and python_version to those that the dataset was made with."
    if not kept:
        raise CheckFailed(f"no subject's reference passes. {first}", remedy)
    if rejected:
        log.warning("%d subjects are left out. %s\n%s", len(rejected), first, remedy)
    flagged = tuple(each.id for each in kept if each.empty_body_passes)
    domaineval.write_lines(out, kept)
    selection.report(summary, f"subjects, of which an empty body passes {len(flagged)}", len(kept), rejected, flagged)


def tests_of(subject: Subject) -> tuple[str, ...]:
    return tuple(f"test_{at}" for at in range(len(subject.test_code_list)))


def module_of(subject: Subject) -> str:
    """A guess at the original's module: the last folder and the file."""
    return ".".join(PurePosixPath(subject.method_path).with_suffix("").parts[-2:]).removesuffix(".__init__")


def run(benches: Benches, subject: Subject, code: str) -> Run:
    """As in DomainEval, a completion may leave out the imports that the mask shows."""
    imports = "".join(re.findall(r"(?m)^(?:import|from) [^\n(\\]*\n", subject.method_code_mask))
    future = re.compile(r"(?m)^from __future__ import [\w, ]*$")
    checks, signs, path = {}, set[str](), "/" + subject.method_path.lstrip("./")
    for name, test in zip(tests_of(subject), subject.test_code_list, strict=True):
        start = "\n".join(future.findall(f"{test.code_start}\n{imports}{code}\n{test.test_code}"))
        parts = (future.sub("", f"{test.code_start}\n{imports}{code}"), future.sub("", test.test_code))
        done = benches.run({}, Request(script=(start, *parts, subject.method_name, path), watch=True))
        checks[name] = done.checks.get("script", done.fault) if not done.broken else done.broken
        signs.update(done.signs)
        if checks[name].verdict != "passed":
            break
    return Run(checks, signs=tuple(sorted(signs)))
