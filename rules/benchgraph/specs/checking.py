"""A document checked against its schema, with overrides applied and defaults filled in."""

import copy
import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jsonschema

from benchgraph.errors import InputError, suggestion
from benchgraph.specs.documents import AS_WRITTEN, Document, Key, missing_space, parse

Schema = dict[str, Any]

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping of keys to values",
    "null": "empty",
}


@cache
def schema(name: str) -> Schema:
    """A schema with every `$ref` written out."""
    root = json.loads((files("benchgraph.schemas") / f"{name}.schema.json").read_bytes())

    def expand(part: Any) -> Any:
        if isinstance(part, list):
            return [expand(item) for item in part]
        if not isinstance(part, dict):
            return part
        expanded = {key: expand(value) for key, value in part.items() if key not in ("$ref", "$defs", "$schema")}
        if not (reference := part.get("$ref")):
            return expanded
        if reference.startswith("#/$defs/"):
            return expand(root["$defs"][reference.rpartition("/")[2]]) | expanded
        file, _, field = reference.partition("#/properties/")
        other = schema(file.removesuffix(".schema.json"))
        return (other["properties"][field] if field else other) | expanded

    return dict(expand(root))


@cache
def _validator(name: str) -> jsonschema.Draft202012Validator:
    return jsonschema.Draft202012Validator(schema(name))


def check(content: bytes, file: Path | str, name: str, overrides: Mapping[str, str]) -> Any:
    document = parse(content, file)
    data = {} if document.data is None else document.data
    overridden = {}
    if isinstance(data, dict):
        for dotted, text in overrides.items():
            overridden[_override(data, schema(name), dotted, text)] = f"{dotted}={text}"
    data = _complete(data, schema(name))
    faults: list[tuple[bool, int, int, InputError]] = []
    for error in _validator(name).iter_errors(data):
        key, cause, remedy = _explain(error, document)
        typed = next((text for path, text in overridden.items() if key[: len(path)] == path), None)
        fault = InputError(cause, remedy, typed) if typed else InputError(cause, remedy, file, document.line(key))
        faults.append((error.validator != "additionalProperties", document.line(key), len(faults), fault))
    if faults:
        raise min(faults)[-1]
    return data


def _override(data: dict[str, Any], part: Schema, dotted: str, text: str) -> Key:
    *parents, last = key = tuple(dotted.split("."))
    for name in parents:
        part = _child(part, name)
        if not isinstance(data.get(name), dict):
            data[name] = {}
        data = data[name]
    types = _types(_child(part, last))
    as_written = "string" in types and not ("array" in types and text.startswith("["))
    data[last] = text if as_written else parse(text.encode(errors="surrogateescape"), f"{dotted}={text}").data
    return key


def _types(part: Schema) -> list[str]:
    declared = part.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def _child(part: Schema, name: str) -> Schema:
    child = part.get("properties", {}).get(name, part.get("additionalProperties"))
    return child if isinstance(child, dict) else {}


def _complete(value: Any, part: Schema) -> Any:
    """Fill in defaults. A key left empty counts as left out, and a choice may be in any letter case."""
    if isinstance(value, str) and "enum" in part:
        return next((choice for choice in part["enum"] if str(choice).casefold() == value.strip().casefold()), value)
    if isinstance(value, float) and (not math.isfinite(value) or (value.is_integer() and "integer" in _types(part))):
        return int(value) if math.isfinite(value) else str(value)
    if isinstance(value, list):
        return [_complete(item, part.get("items", {})) for item in value]
    if value is None and _types(part) == ["object"]:
        value = {}
    if not isinstance(value, dict):
        return value
    known = part.get("properties", {})
    defaults = {name: copy.deepcopy(field["default"]) for name, field in known.items() if "default" in field}
    given = {
        name: item
        for name, item in value.items()
        if item is not None or name not in known or _types(known[name]) == ["object"]
    }
    return {name: _complete(item, _child(part, name)) for name, item in (defaults | given).items()}


def _explain(error: jsonschema.ValidationError, document: Document) -> tuple[Key, str, str]:
    key: Key = tuple(error.absolute_path)
    part: Any = error.schema
    value: Any = error.instance
    name = ".".join(map(str, key)) or "the file"
    known = part.get("properties", {})
    if error.validator == "additionalProperties":
        unknown = next(field for field in value if field not in known)
        if fault := missing_space(unknown):
            return (*key, unknown), *fault
        return (*key, unknown), f"unknown key '{unknown}'" + f" in {name}" * bool(key), suggestion(unknown, list(known))
    if error.validator == "required":
        missing = next(field for field in part["required"] if field not in value)
        return key, f"{name} lacks the key '{missing}'", f"Add it. {known[missing].get('description', '')}".strip()
    if error.validator == "enum":
        choices = [str(choice) for choice in part["enum"] if choice is not None]
        return key, f"{name} cannot be '{value}'", suggestion(str(value), choices)
    if error.validator == "type":
        types = [kind for kind in _types(part) if kind != "null"]
        if "object" in types and (fault := missing_space(value)):
            return (*key, AS_WRITTEN), *fault
        if "string" in types and isinstance(value, int | float):
            written = document.spellings.get(key, value)
            kind = _TYPES["boolean" if isinstance(value, bool) else "number"]
            return key, f"{name} must be text, but YAML reads {written} as {kind}", f'Write it in quotes: "{written}"'
        if isinstance(value, str) and {"integer", "number"} & set(types) and value.replace(".", "", 1).isdecimal():
            return key, f"{name} must be a number, not text", f"Remove the quotes around {value}."
        cause = f"{name} must be {' or '.join(_TYPES[kind] for kind in types)}, not {json.dumps(value)[:60]}"
        return key, cause, part.get("description", "Change the value.")
    return key, f"{name}: {error.message[:200]}", part.get("description", "Change the value.")
