"""The reference of all fields, from the schemas: `python -m benchgraph.specs.reference > docs/fields.md`."""

import json
from collections.abc import Iterator
from importlib.resources import files

from benchgraph.reports import tables
from benchgraph.specs.checking import Schema, schema

_HEAD = """# Fields

This page is made from `schemas/` by `python -m benchgraph.specs.reference`. An editor can use the same schemas: start a
file with `# yaml-language-server: $schema=PATH/schemas/profile.schema.json`.
"""


def page() -> str:
    names = sorted(
        each.name.partition(".")[0]
        for each in files("benchgraph.schemas").iterdir()
        if each.name.endswith(".schema.json")
    )
    sections = (
        f"## {tables.escaped(each['title'])}\n\n{tables.escaped(each['description'])}\n\n"
        + tables.markdown(("Field", "Value", "Default", "Meaning"), _rows(each, ""))
        for each in map(schema, names)
    )
    return "\n".join((_HEAD, *sections))


def _rows(part: Schema, prefix: str) -> Iterator[tuple[str, ...]]:
    for name, field in part.get("properties", {}).items():
        allowed = field.get("enum") or field.get("type", [])
        values = (
            [allowed] if isinstance(allowed, str) else [str(each) for each in allowed if each not in (None, "null")]
        )
        default = (
            "required"
            if name in part.get("required", ())
            else json.dumps(field["default"])
            if "default" in field
            else ""
        )
        yield prefix + name, ", ".join(values), default, field.get("description", "")
        if field.get("title") != "origin":
            inner = {".": field, "[].": field.get("items"), ".*.": field.get("additionalProperties")}
            yield from (
                row
                for joint, each in inner.items()
                if isinstance(each, dict)
                for row in _rows(each, prefix + name + joint)
            )


if __name__ == "__main__":
    print(page(), end="")
