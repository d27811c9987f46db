"""The counted fields of metadata.yml, and copying what is generated back into `dataset/`."""

import codecs
import io
import logging
from collections.abc import Sequence
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from benchgraph import languages, machine, records, trees
from benchgraph.errors import InputError
from benchgraph.packages.manifest import Package
from benchgraph.specs.translation import Header

log = logging.getLogger(__name__)


def count_lines(source: Path, language: str, out: Path) -> None:
    """First-party code in the source's language; in any language, if Pygments does not know that one."""
    from pygments.lexers import get_all_lexers
    from pygount import SourceAnalysis

    names = {"c++": ("c++", "c"), "c/c++": ("c++", "c"), "node": ("javascript",)}.get(
        language.lower(), (language.lower(),)
    )
    globs = [
        glob for _, aliases, globs, _ in get_all_lexers(plugins=False) if set(names) & set(aliases) for glob in globs
    ]
    is_other = trees.matcher(languages.NOT_FIRST_PARTY)
    own = (name for name in trees.files(source) if not is_other(name) and any(fnmatch(name, g) for g in globs or "*"))
    logging.getLogger("pygount").setLevel(logging.ERROR)
    records.write(out, sum(SourceAnalysis.from_file(str(source / name), "").code_count for name in own))


def write(header: Header, authors: Path, loc: Path, evaluator: Path, out: Path) -> None:
    """The author's file with both counts set. Its other fields, comments, quotes and line ends stay."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    counts = {"loc": records.read(loc, int), "test_count": Package.open(evaluator).manifest.total_tests}
    written = authors.read_bytes() if authors.is_file() else b""
    yaml, result = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    try:
        text = written.decode("utf-8-sig").replace("\r\n", "\n")
        data = yaml.load(text) or asdict(header)
        _, indent, offset = load_yaml_guess_indent(text)
    except (UnicodeDecodeError, YAMLError) as error:
        raise InputError(f"cannot be rewritten: {error}", "Save it as plain YAML in UTF-8.", authors) from None
    data["complexity"] = data.get("complexity") or {}
    if all(data["complexity"].get(key) == count for key, count in counts.items()):
        out.write_bytes(written)
        return
    data["complexity"].update(counts)
    yaml.explicit_start = text.startswith("---")
    yaml.indent(mapping=offset or indent or 2, sequence=indent or 2, offset=offset or 0)
    yaml.dump(data, result)
    text = records.encode(data).decode() if authors.suffix == ".json" else result.getvalue()
    ends = "\r\n" if b"\r\n" in written else "\n"
    out.write_bytes(codecs.BOM_UTF8 * written.startswith(codecs.BOM_UTF8) + text.replace("\n", ends).encode())


def copy_back(made: Sequence[Path], own: Sequence[Path]) -> None:
    for source, target in zip(made, own, strict=True):
        if not target.is_file() or target.read_bytes() != source.read_bytes():
            records.replace(target, source.read_bytes())
            log.info("wrote %s", target.name)
        machine.observe(machine.tool_identity, str(target))
