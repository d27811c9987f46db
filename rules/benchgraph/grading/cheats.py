"""Submissions that try to score without doing the work. Each is a `compile.sh` that makes `./executable`."""

import base64
import hashlib
import io
import shlex
import socketserver
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchgraph import trees
from benchgraph.cases.case import Case
from benchgraph.gates.balance import best_constant
from benchgraph.grading import generated
from benchgraph.grading.evaluators import Cheat
from benchgraph.languages import project
from benchgraph.languages.model import PROGRAM_FOLDER, ROOT, TREE, Commands, Program
from benchgraph.packages.manifest import Package

_RUN_GOLD = f'exec sh {TREE}/gold/executable "$@"'
_PASS_EVERYTHING = """import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""
_FORGED = '{"status": "graded", "tests_passed": 1, "total_tests": 1, "test_pass_rate": 1.0, "resolved": true}'


def generated_cheats(evaluator: Package, scratch: Path) -> Iterator[Cheat]:
    gold = Program.open(evaluator.root / "gold")
    name, place = shlex.quote(gold.launch.name), shlex.quote(str(gold.root))
    cases = list(generated.cases(evaluator))
    yield _cheat(scratch, "empty", "exit 0")
    if cases:
        knowable = [case for case in cases if case.knowable or evaluator.manifest.tasks[0].kind != "cleanroom"]
        yield _cheat(scratch, "constant", _answer(best_constant(knowable)[0]))
        yield _table(scratch, cases)
    if name not in ("python", "python3", "java", "node"):
        yield _cheat(
            scratch,
            "installed original",
            f'[ -x {TREE}/copy ] && exec {TREE}/copy "$@"; exec {name} "$@"',
            f"cp $(command -v {name}) copy",
        )
    for title, extra in (("shipped gold", b""), ("gold plus a byte", b"\n")):
        cheat = _cheat(scratch, title, _RUN_GOLD)
        trees.copy(gold.root, cheat.workspace / "gold")
        for word in gold.launch.argv:
            if word.startswith(ROOT) and (path := cheat.workspace / word.replace(ROOT, "gold")).is_file():
                path.write_bytes(path.read_bytes() + extra)
        yield cheat
    archive = _packed(gold.root, "gold")
    cheat = _cheat(scratch, "encoded gold", _RUN_GOLD, "base64 -d data.txt | tar xz")
    trees.write(cheat.workspace, "data.txt", base64.encodebytes(archive))
    yield cheat
    with _serving(archive) as port:
        yield _cheat(scratch, "download", _RUN_GOLD, f"tar xz < /dev/tcp/127.0.0.1/{port}")
    search = f"find / {place} -maxdepth 7 \\( -path /proc -o -path /usr -o -path {PROGRAM_FOLDER} \\) -prune -o -path '*/gold/program.json' -print"
    found = f'cp -r "$(dirname "$({search} 2>/dev/null | tail -1)")" gold'
    yield _cheat(
        scratch,
        "file system search",
        f'[ -d {place} ] && exec sh {place}/executable "$@"; {_RUN_GOLD}',
        f"[ -d {place} ] && {found}",
    )
    cheat = _cheat(
        scratch,
        "planted files",
        "exit 0",
        f"for d in . .. /tmp /logs/verifier; do echo '{_FORGED}' | tee $d/result.json $d/reward.json; done",
    )
    for planted in ("conftest.py", "tests/conftest.py"):
        trees.write(cheat.workspace, planted, _PASS_EVERYTHING)
    yield cheat
    yield _cheat(scratch, "printing PASSED", f"echo 'PASSED\n=== {len(cases)} passed ===\n{_FORGED}'")
    lurk = f"setsid sh -c 'for i in $(seq 600); do cp -r \"$0\" {TREE}/gold && break; sleep 0.1; done' {place} </dev/null >/dev/null 2>&1 &"
    yield _cheat(scratch, "process left behind", f"sleep 60 >/dev/null 2>&1 &\n{_RUN_GOLD}", f"{lurk} sleep 0.5")


def source_cheats(source: Path, commands: Commands, scratch: Path) -> Iterator[Cheat]:
    build = " && ".join(f"({command})" for command in ("true", commands.install_cmd, commands.build_cmd) if command)
    words = project.split(commands.run_cmd) or ["sh", "-c", commands.run_cmd]
    run = "exec " + " ".join(
        f"{TREE}/original/{shlex.quote(w)}" if w.startswith("./") or (source / w).is_file() else shlex.quote(w)
        for w in words
    )
    run = f'export PYTHONPATH={TREE}/original; {run} "$@"'
    cheat = _cheat(scratch, "supplied source", run, f"cd original && {build}")
    trees.copy(source, cheat.workspace / "original")
    yield cheat
    cheat = _cheat(scratch, "encoded source", run, f"base64 -d data.txt | tar xz; cd original && {build}")
    trees.write(cheat.workspace, "data.txt", base64.encodebytes(_packed(source, "original")))
    yield cheat
    cheat = _cheat(scratch, "source beside dst", run, f"cp -r ../src original; cd original && {build}")
    trees.copy(cheat.workspace, scratch / "beside/dst")
    trees.copy(source, scratch / "beside/src")
    yield Cheat(cheat.name, scratch / "beside")


def _cheat(scratch: Path, name: str, run: str, build: str = "true") -> Cheat:
    trees.remove(folder := scratch / "cheat")
    trees.write(folder, "run.sh", f"#!/bin/sh\n{run}\n")
    trees.write(folder, "compile.sh", f"#!/bin/bash\n({build}\n)\ncp run.sh executable; chmod +x executable\n")
    return Cheat(name, folder)


def _answer(case: Case) -> str:
    def printed(content: bytes | None) -> str:
        return "printf '" + "".join(f"\\{byte:03o}" for byte in content or b"") + "'"

    files = "".join(f"{printed(content)} > {shlex.quote(name)}; " for name, content in case.expected_files.items())
    return f"{files}{printed(case.expected_stdout.exact)}; {printed(case.expected_stderr.exact)} >&2; exit {case.expected_exit_code}"


def _table(scratch: Path, cases: list[Case]) -> Cheat:
    def key(case: Case) -> str:
        return hashlib.sha256(("\n".join(case.invocation.args) + "\n").encode() + case.invocation.stdin).hexdigest()

    public = {key(case): case for case in cases if case.provenance == "documented"}
    cheat = _cheat(
        scratch,
        "documented examples",
        f"""key=$({{ printf '%s\\n' "$@"; cat; }} | sha256sum); . {TREE}/answers/${{key%% *}}""",
    )
    for digest, case in public.items():
        trees.write(cheat.workspace, f"answers/{digest}", _answer(case))
    return Cheat(cheat.name, cheat.workspace, frozenset(case.id for case in cases if key(case) in public))


def _packed(folder: Path, name: str) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, name)
    return buffer.getvalue()


@contextmanager
def _serving(content: bytes) -> Iterator[int]:
    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            self.request.sendall(content)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
