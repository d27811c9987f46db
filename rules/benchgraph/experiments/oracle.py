"""Gold as a service for a cleanroom agent, which may watch it but not have it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from benchgraph import records, trees
from benchgraph.cases.case import Invocation
from benchgraph.generation.subject import Rules
from benchgraph.grading import copies
from benchgraph.grading.submissions import GUARDS, Guards
from benchgraph.languages.model import Program
from benchgraph.languages.site import is_native
from benchgraph.packages.manifest import Package
from benchgraph.sandbox.model import Completed
from benchgraph.sandbox.session import Pool

_REACHES_OUT = re.compile(rb"/program\b|/proc/|\.\./")


@contextmanager
def oracle(evaluator: Package) -> Iterator[Callable[[bytes], bytes]]:
    guards = records.read(evaluator.root / GUARDS, Guards)
    with trees.scratch() as scratch:
        trees.copy(evaluator.root / "gold", scratch / "gold", bytecode=True)
        gold = Program.open(scratch / "gold")
        for path in (gold.root / name for name in trees.files(gold.root)):
            if is_native(path) and ".so" not in path.name:
                path.chmod(0o111)  # It can run, but not read itself.

        def run(request: bytes) -> Completed:
            args, stdin, files = msgspec.json.decode(request, type=tuple[tuple[str, ...], str, dict[str, str]])
            given = Invocation(
                args, bytes.fromhex(stdin), {}, {name: bytes.fromhex(text) for name, text in files.items()}
            )
            texts = (" ".join(args).encode(), given.stdin, *given.fixture_files.values())
            if refusal := Rules({}, {}, (), ()).refusal("", given) or "names a path outside its folder" * any(
                map(_REACHES_OUT.search, texts)
            ):
                raise ValueError(refusal)
            with pool.session() as session:
                done = session.run_fresh([given.command(gold.argv())])[0]
            with trees.scratch() as answer:
                trees.write(answer, "answer", b"\n".join((done.stdout, done.stderr, *done.files.values())))
                if copies.evidence([answer], guards.marks, 0.1):
                    raise ValueError("the answer holds the program's own code")
            return done

        def answer(request: bytes) -> bytes:
            try:
                done = run(request)
            except ValueError as refusal:
                done = Completed(125, b"", f"oracle: refused: {refusal}\n".encode())
            written = {name: content.hex() for name, content in done.files.items()}
            return json.dumps([done.exit_code & 255, done.stdout.hex(), done.stderr.hex(), written]).encode()

        with Pool(gold.box(evaluator.manifest.isolation.strict)) as pool:
            yield answer
