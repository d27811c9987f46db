"""What a program shows in public: its docs, its help output, and the examples in both."""

import logging
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchgraph import languages, trees
from benchgraph.cases import store
from benchgraph.cases.case import Candidate, Invocation
from benchgraph.gates.dummies import crash
from benchgraph.generation import docs, examples, flags, splitting
from benchgraph.generation.flags import Flag
from benchgraph.generation.subject import Rules
from benchgraph.languages.model import Program
from benchgraph.sandbox import session
from benchgraph.sandbox.model import Completed, Isolation
from benchgraph.specs.profile import Rule

log = logging.getLogger(__name__)

_MISTAKE = ("--no-such-option",)
_PROBES = (("--help",), ("-h",), ("help",), (), ("--version",), _MISTAKE)
_NONSENSE = "nosuchcommand"
_MAX_SAMPLES = 300


@dataclass(frozen=True)
class Probe:
    args: tuple[str, ...]
    exit_code: int
    text: str
    on_stderr: bool


@dataclass(frozen=True)
class Surface:
    """`behavior_surface.yaml`."""

    program: str
    docs: tuple[str, ...]
    probes: tuple[Probe, ...]
    flags: tuple[Flag, ...]
    subcommands: tuple[str, ...]
    environment: tuple[str, ...]
    examples: int
    complains_on_stderr: bool

    @staticmethod
    def open(path: Path) -> "Surface":
        return msgspec.yaml.decode(path.read_bytes(), type=Surface)

    @property
    def help(self) -> str:
        return "\n".join(dict.fromkeys(probe.text for probe in self.probes))

    @property
    def transcript(self) -> str:
        """The probes, as a cleanroom solver gets them."""
        return "".join(f"$ {shlex.join((self.program, *probe.args))}\n{probe.text}\n" for probe in self.probes)

    def is_finding(self, run: Completed) -> bool:
        """Whether it could be a checker's report: on stdout, with a failing exit code."""
        return self.complains_on_stderr and bool(run.exit_code and run.stdout and not run.stderr)

    def documentation(self, source: Path) -> str:
        return "\n".join(docs.text(source / name) for name in self.docs)


def discover(
    source: Path,
    gold: Path,
    isolation: Isolation,
    rules: Rules,
    doc_globs: Sequence[str] | None,
    doc_examples: Sequence[Rule],
    out: Path,
    seeds: Path,
) -> None:
    program = Program.open(gold)
    name = program.launch.name
    names = sorted({*docs.select(source, doc_globs), *trees.select(source, [rule.files for rule in doc_examples])})
    texts = {path: docs.text(source / path) for path in names}
    probes = _probe(program, isolation, rules, _PROBES)
    listed_commands = flags.subcommands("\n".join(probe.text for probe in probes))
    commands = _known(program, isolation, rules, listed_commands) if listed_commands else []
    probes += _probe(program, isolation, rules, [(command, "--help") for command in commands])
    help_texts = {"help": "\n".join(dict.fromkeys(probe.text for probe in probes))}
    found = [Candidate(Invocation(probe.args), "documented", "help") for probe in probes]
    found += [Candidate(given, "documented", "manual", path) for path, given in splitting.split(source, doc_examples)]
    for path, text in (texts | help_texts).items():
        origin = "help" if path == "help" else "manual"
        found += (Candidate(given, "documented", origin, path) for given in examples.in_document(text, name, source))
    everything = "\n".join((help_texts["help"], *texts.values()))
    variables = re.findall(r"(?<![\w-])(?:[A-Z][A-Z0-9]*_[A-Z0-9_]+|(?<=\$)[A-Z]{2,}|TZ|COLUMNS)\b", everything)
    listed = flags.parse((help_texts["help"], *(text for path, text in texts.items() if name in text)))
    surface = Surface(
        name,
        tuple(names),
        tuple(probes),
        tuple(listed),
        tuple(commands),
        tuple(dict.fromkeys(variables))[:40],
        len(found),
        any(probe.args == _MISTAKE and probe.exit_code and probe.on_stderr for probe in probes),
    )
    out.write_bytes(msgspec.yaml.encode(surface))
    store.write_candidates(seeds, [*found, *_samples(source, texts)])
    log.info("%d docs, %d flags, %d subcommands, %d examples", len(names), len(listed), len(commands), len(found))


def _probe(program: Program, isolation: Isolation, rules: Rules, wanted: Sequence[tuple[str, ...]]) -> list[Probe]:
    given = [rules.complete(Invocation(args)) for args in wanted]
    given = [each for each in given if not rules.refusal(program.launch.name, each)]
    runs = session.run_fresh(program.box(isolation), [each.command(program.argv(), 5) for each in given * 2])
    runs = (run._replace(stdout=b"", stderr=b"") if crash(run) else run for run in runs)  # A trace shows the source.
    answers = [
        (run.exit_code, (run.stdout + run.stderr)[:100_000].decode(errors="replace"), bool(run.stderr)) for run in runs
    ]
    pairs = zip(given, answers, answers[len(given) :], strict=False)
    return [Probe(each.args, *first) for each, first, second in pairs if first == second and first[1].strip()]


def _known(program: Program, isolation: Isolation, rules: Rules, words: Sequence[str]) -> list[str]:
    """The words that the program treats otherwise than one that means nothing. The others were prose."""
    wanted = [(word, *more) for word in (_NONSENSE, *words) for more in ((), ("--help",))]
    said = {probe.args: (probe.exit_code, probe.text) for probe in _probe(program, isolation, rules, wanted)}

    def is_known(word: str, *more: str) -> bool:
        code, text = said.get((_NONSENSE, *more), (0, ""))
        return said.get((word, *more), (0, "")) != (code, text.replace(_NONSENSE, word))

    return [word for word in words if is_known(word) or is_known(word, "--help")]


def _samples(source: Path, texts: dict[str, str]) -> Iterator[Candidate]:
    """Example files and blocks of the docs may be data that the program reads. The docs do not say what it answers."""
    is_other = trees.matcher((*languages.NOT_FIRST_PARTY, "*.png", "*.gif", "*.jpg", "*.svg"))
    for name in trees.select(source, ("example*", "sample*", "demo*"))[:_MAX_SAMPLES]:
        if not is_other(name) and (source / name).stat().st_size < 16 << 10:
            yield Candidate(Invocation(stdin=(source / name).read_bytes()), "generated", "sample", name, optional=True)
    found = {block: path for path, text in texts.items() for block in docs.blocks(text) if len(block) < 1500}
    found |= {text[:1500]: path for path, text in list(texts.items())[:5]}
    for block in list(found)[:: 1 + len(found) // _MAX_SAMPLES]:
        yield Candidate(Invocation(stdin=f"{block}\n".encode()), "generated", "sample", found[block], optional=True)
