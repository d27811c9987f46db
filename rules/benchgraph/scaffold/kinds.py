"""The first files of a cleanroom, checkpoint or mined benchmark."""

import sys
from dataclasses import replace
from pathlib import Path

import yaml

from benchgraph import languages
from benchgraph.errors import BenchgraphError, InputError
from benchgraph.languages import gold
from benchgraph.languages.model import Recipe


def as_yaml(data: dict[str, object]) -> str:
    """Keys without a value are left out."""
    given = {key: value for key, value in data.items() if value not in (None, "")}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=120)


def template(name: str) -> str:
    return (Path(__file__).with_name("templates") / name).read_text(encoding="utf-8")


def profile(name: str, source: Path | None, origin: str, notes: str) -> dict[str, str]:
    fields: dict[str, object] = {"task_id": name, "notes": notes, "local_path": origin}
    if source:
        language = languages.detect(source)
        fields |= {"expected_language": language, "build_system": languages.language(language).detect(source)}
        fields["primary_binary"] = _binary(source, (name, source.name, source.name.rpartition("-")[0]))
    return {"pbgen_task.yaml": as_yaml(fields)}


def _binary(source: Path, likely: tuple[str, ...]) -> str | None:
    """The build's only program, or the one with the project's name."""
    print("Building the source once, in the sandbox, to find its program.", file=sys.stderr)
    faults: list[BenchgraphError] = []
    try:
        with gold.site_for(Recipe(), source) as site:
            for wanted in dict.fromkeys((None, *filter(None, likely))):
                site.recipe = replace(site.recipe, primary_binary=wanted)
                try:
                    program = gold.build_in(site, "gold")
                    return wanted or (program.launch.name if program else None)
                except InputError as error:
                    faults.append(error)
    except BenchgraphError as error:
        faults.append(error)
    print(f"primary_binary is left out: {faults[0]}", file=sys.stderr)
    return None


def problem(name: str, description: str) -> dict[str, str]:
    first = {"checkpoint_1": {"version": 1, "order": 1, "state": "Core Tests"}}
    config = {"version": 1, "name": name, "description": description, "entry_file": "main.py", "python_version": "3"}
    return {
        "config.yaml": as_yaml({**config, "checkpoints": first}),
        "checkpoint_1.md": "# Greeting\n\n`%%%ENTRYPOINT:entry_command%%% NAME` prints `Hello, NAME!` and a newline.\n",
        "tests/conftest.py": template("problem_conftest.txt"),
        "tests/test_checkpoint_1.py": template("problem_test.txt"),
        "solutions/checkpoint_1/main.py": 'import sys\n\nprint(f"Hello, {sys.argv[1]}!")\n',
    }


def mining(name: str, origin: str, kind: str) -> dict[str, str]:
    return {"mining.yml": as_yaml({"name": name, "origin": {"path": origin}, kind.replace("-", "_"): {}})}
