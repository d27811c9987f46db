"""The packages of a cleanroom benchmark."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from benchgraph import languages, records, trees
from benchgraph.errors import InputError
from benchgraph.generation.surface import Surface
from benchgraph.grading import submissions
from benchgraph.grading.generated import FOLDER
from benchgraph.languages.model import Program
from benchgraph.packages import generated, programs
from benchgraph.packages.manifest import Manifest, Task
from benchgraph.packages.prompts import render
from benchgraph.sandbox.model import Isolation


def write(
    name: str,
    isolation: Isolation,
    source: Path,
    gold: Path,
    parts: generated.Generated,
    data_files: Sequence[str],
    forbidden: tuple[str, ...],
    min_pass_rate: float,
    reference: Path,
    solver: Path,
    evaluator: Path,
) -> None:
    program, surface = Program.open(gold), Surface.open(parts.surface)
    assets = trees.select(source, data_files)
    if data_files and not assets:
        raise InputError(f"data_files matches nothing in the source: {', '.join(data_files)}", "Correct the globs.")
    for folder, names in (("docs", surface.docs), ("assets", assets)):
        for each in names:
            trees.copy(source / each, solver / folder / each)
    trees.write(solver, "help.txt", surface.transcript)
    values = {"program": surface.program, "assets": assets, "forbidden": forbidden}
    trees.write(solver, "TASK.md", render("cleanroom_task.md.jinja", **values))
    trees.write(solver, "SUBMISSION.md", render("cleanroom_submission.md.jinja", **values))
    trees.write(
        solver,
        "task_spec.yaml",
        msgspec.yaml.encode({"task_id": name, "program": surface.program, "docs": surface.docs, "assets": assets}),
    )

    suffixes = languages.language(program.launch.language).SUFFIXES
    is_example = trees.matcher(("/doc/", "/docs/", "example*/"))
    code = [
        each
        for each in trees.files(source)
        if each.endswith(suffixes) and not is_example(each) and (source / each).stat().st_size > 100
    ]
    scripts = [each for word in program.launch.argv if (source / (each := word.partition("/tree/")[2])).is_file()]
    withheld = {*code, *scripts, *records.read(parts.harvested, list[str])} - (set(assets) - {*code, *scripts})
    generated.refuse_leaks(solver, source, sorted(withheld), gold, parts.suite)

    counts = [generated.add(parts, evaluator, cleanroom=True)]
    tools = tuple(dict.fromkeys(("c", "python", program.launch.language)))
    manifest = Manifest(name, (Task(name, "cleanroom"),), tools, isolation, min_pass_rate=min_pass_rate)
    guards = submissions.guards_for(source, program, forbidden, None)
    programs.finish(manifest, counts, gold, reference, guards, [FOLDER], solver, evaluator)
