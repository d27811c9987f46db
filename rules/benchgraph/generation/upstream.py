"""Inputs from the program's own tests. Their expectations are not used."""

import logging
import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchgraph import languages, records, trees
from benchgraph.cases import store
from benchgraph.cases.case import Candidate, Invocation
from benchgraph.generation import docs, recording, splitting, vocabulary
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import Program
from benchgraph.packages import leaks
from benchgraph.sandbox.model import Isolation
from benchgraph.specs.profile import Rule

log = logging.getLogger(__name__)

_MAX_SAMPLE_BYTES = 32 << 10
_MAX_SAMPLES = 1500
_MAX_SCRIPTS = 100
_AS_AUTOMAKE = 'set -- {}; export top_srcdir=$PWD srcdir=.; cd "${{1%/*}}" && bash "${{1##*/}}"'
_BUILD_FILES = (
    "CMakeLists.txt",
    "Makefile*",
    "*.cmake",
    "*.mk",
    "meson.build",
    "__init__.py",
    ".*",
    "README*",
    "LICENSE*",
)


def harvest(
    source: Path,
    gold: Path,
    surface: Path,
    isolation: Isolation,
    rules: Sequence[Rule] | None,
    recorded: Sequence[str] | None,
    out: Path,
    harvested: Path,
) -> None:
    """`harvested` lists the files that inputs came from, which a solver must not get."""
    public = Surface.open(surface)
    tests = [name for name in trees.select(source, languages.TEST_CODE) if name not in public.docs]
    found = [Candidate(given, "upstream", "upstream", name) for name, given in splitting.split(source, rules or ())]
    if rules is None:
        found += _samples(source, gold, tests)
    for script in _scripts(source, tests, public.program) if recorded is None else recorded:
        path = next((word for word in re.findall(r"[\w./-]+", script) if word.removeprefix("./") in tests), "")
        calls = list(recording.record(source, gold, isolation, script))
        log.log(logging.DEBUG if calls or not recorded else logging.WARNING, "`%s` made %d calls", script, len(calls))
        found += (Candidate(given, "upstream", "recorded", path.removeprefix("./"), optional=True) for given in calls)
    store.write_candidates(out, found)
    used = {each.source_path for each in found} - {""}
    # A golden file beside an input holds that input's answer.
    stems = {_stem(name) for name in used}
    used |= {name for name in tests if _stem(name) in stems or re.search(r"(?i)expected|golden|\.out$|\.snap$", name)}
    # A file that a rule names must stay hidden. One that we picked ourselves may be an example that is public anyway.
    picked = used - {each.source_path for each in found if each.source == "upstream"}
    needles = {name: leaks.squeezed(content) for name, content in leaks.contents(source, picked)}
    used -= {name for name, *_ in leaks.occurrences(source, set(trees.files(source)) - used, needles)}
    records.write(harvested, sorted(used - set(public.docs)) if found else [])
    log.info("%d inputs from %d files", len(found), len(used))


def _stem(name: str) -> str:
    return re.sub(r"\.[^/]*$", "", name)


def _scripts(source: Path, tests: Sequence[str], program: str) -> list[str]:
    named = re.compile(rf"(?i)\b{re.escape(program)}\b")
    texts = ((name, docs.read(source / name)) for name in tests if (source / name).stat().st_size < 1 << 20)
    found = [(name, text) for name, text in texts if re.match(r"#!.*\b(ba)?sh\b", text) and named.search(text)]
    return [
        (_AS_AUTOMAKE if "srcdir" in text else "bash {}").format(shlex.quote(name))
        for name, text in found[:_MAX_SCRIPTS]
    ]


def _samples(source: Path, gold: Path, tests: Sequence[str]) -> Iterator[Candidate]:
    """Data files, and the longer literals of test code. A file that the source also has elsewhere is public."""
    suffixes = languages.language(Program.open(gold).launch.language).SUFFIXES
    sized = [name for name in trees.files(source) if 0 < (source / name).stat().st_size <= 1 << 20]
    elsewhere = Counter(trees.file_digest(source / name) for name in set(sized) - set(tests))
    is_build_file = trees.matcher(_BUILD_FILES)
    found: dict[bytes, str] = {}
    for name in sorted(set(tests).intersection(sized)):
        content = (source / name).read_bytes()
        if is_build_file(name) or elsewhere[trees.file_digest(source / name)] or content.startswith(b"#!"):
            continue
        if name.endswith(suffixes):
            texts = (text for text in vocabulary.literals(content, name) if len(text) >= 8 and len(text.split()) > 1)
            found |= {textwrap.dedent(text.decode("latin-1")).encode("latin-1"): name for text in texts}
        else:
            found[content if len(content) <= _MAX_SAMPLE_BYTES else content[:4096].rpartition(b"\n")[0]] = name
    for text in list(found)[:: 1 + len(found) // _MAX_SAMPLES]:
        yield Candidate(Invocation(stdin=text), "upstream", "sample", found[text], optional=True)
