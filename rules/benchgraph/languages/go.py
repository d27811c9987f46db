"""Go, with the toolchain's own `-cover`."""

import json
import re
import shlex
import struct
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from benchgraph import trees
from benchgraph.dependencies.go import shared_box
from benchgraph.errors import InfrastructureError
from benchgraph.languages.gold import script_for
from benchgraph.languages.model import DATA, ROOT, FileCoverage, Flavor, Launch, Program, Tracer, feature, plain_tracer
from benchgraph.languages.site import SHIMS, Site
from benchgraph.sandbox import session
from benchgraph.sandbox.model import Isolation, Mount

SUFFIXES = (".go",)
DEBRIS = ("*.go", "go.sum")
RUNS = 8_000

_NO_CODE = re.compile(r"\s*([})\]]*,?|\} else \{|//.*)\s*")
# Go reads the clock without the C library, so the twin's `time.Now` is moved by the same variable that moves others'.
_SHIFTED_NOW = """
func Now() Time {
	shift, _ := syscall.Getenv("FAKETIME")
	seconds, _ := atoi(shift)
	return unshiftedNow().Add(Duration(seconds) * Second)
}
"""


def detect(source: Path) -> str | None:
    return "go" if (source / "go.mod").is_file() or any(source.glob("*.go")) else None


def toolchains(source: Path) -> tuple[str, ...]:
    return ("go",)


def build(site: Site, flavor: Flavor) -> Launch:
    if site.built is None and not (site.tree / "go.mod").exists():
        site.sh(f"go mod init {shlex.quote(Path(site.recipe.primary_binary or 'program').name)}")
    flags = {"coverage": "-cover -covermode=count", "twin": f"-overlay={SHIMS}/overlay.json"}.get(flavor, "")
    if flavor == "twin":
        _shift_clock(site)
    for name in site.executables():
        (site.tree / name).unlink()
    own_folder = f"./cmd/{Path(site.recipe.primary_binary or '.').name}"
    packages = own_folder if any((site.tree / own_folder).glob("*.go")) else "./..."
    site.sh(
        f'export GOFLAGS="$GOFLAGS {flags}"; '
        + script_for(site, {"go": f"go build -o .build/ {shlex.quote(packages)}"})
    )
    binary = site.choose(site.executables())
    return Launch(Path(binary).name, (f"{ROOT}/tree/{binary}",), {"GOCOVERDIR": DATA} if flavor == "coverage" else {})


def _shift_clock(site: Site) -> None:
    shown = site.session.run(session.shell('f=$(go env GOROOT)/src/time/time.go; echo "$f"; cat "$f"', "/"))
    path, _, source = shown.stdout.decode().partition("\n")
    source = source.replace("\nfunc Now() Time {", "\nfunc unshiftedNow() Time {")
    trees.write(
        site.shims, "time.go", source.replace("\npackage time\n", '\npackage time\nimport "syscall"\n') + _SHIFTED_NOW
    )
    place = site.sh(f"echo {SHIMS}/time.go").stdout.decode().strip()
    trees.write(site.shims, "overlay.json", json.dumps({"Replace": {path: place}}))


def tracer(program: Program, isolation: Isolation, counts: Callable[[str], bool]) -> Tracer:
    return plain_tracer(program, isolation, features)


def features(collected: Mapping[str, bytes]) -> frozenset[int]:
    """A counter file has a header, two tables, and for each function that ran its ids and counters as varints."""
    found = []
    for name, content in collected.items():
        with suppress(struct.error, StopIteration):
            if name.startswith("covcounters"):
                functions, strings, arguments = struct.unpack_from("<Q2I", content, 32)
                varints = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", content[48 + (strings + arguments + 3) // 4 * 4 :])
                numbers = (v[0] if len(v) == 1 else sum((b & 127) << 7 * i for i, b in enumerate(v)) for v in varints)
                for _ in range(functions):
                    size, first = next(numbers), next(numbers) << 36 | next(numbers) << 18
                    for index in range(size):
                        if count := next(numbers):
                            found.append(feature(first | index, count))
    return frozenset(found)


def report(program: Program, isolation: Isolation, data: Path) -> Mapping[str, FileCoverage]:
    """A line counts if it holds code of a statement. Go has no branch coverage, so blocks stand in for branches."""
    box = shared_box(isolation).plus(Mount(data, "/data", True))
    if not (done := session.run(box, session.shell("go tool covdata textfmt -i=. -o=blocks.txt", "/data"))).ok:
        raise InfrastructureError(f"go tool covdata failed: {done.tail()}", "Install Go 1.20 or later.")
    tree = program.root / "tree"
    module = re.findall(r'module\s+"?([^\s"]+)', (tree / "go.mod").read_text(errors="replace"))[0]
    blocks = defaultdict(list)
    for name, *numbers in re.findall(r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", (data / "blocks.txt").read_text()):
        blocks[name.removeprefix(f"{module}/")].append(tuple(map(int, numbers)))
    result = {}
    for name, spans in blocks.items():
        if (tree / name).is_file():
            text = (tree / name).read_text(errors="replace").split("\n")
            code = {number for number, line in enumerate(text, 1) if not _NO_CODE.fullmatch(line)}
            lines = [(code.intersection(range(start, end + 1)), count) for start, end, count in spans]
            every, ran = (frozenset().union(*(s for s, count in lines if count >= least)) for least in (0, 1))
            result[name] = FileCoverage(every, ran, len(spans), sum(count > 0 for _, count in lines))
    return result
