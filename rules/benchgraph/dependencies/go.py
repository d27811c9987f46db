"""Go modules, and a shared cache of the compiled standard library."""

import re
from pathlib import Path

from benchgraph import machine, records
from benchgraph.dependencies.model import Dependencies, declarations, fetched, online
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Isolation, Mount

_FLAGS = "-trimpath -buildvcs=false -modcacherw"


def prefetch(project: Path, toolchain: str, isolation: Isolation, trusted: bool) -> Dependencies:
    vendored = (project / "vendor/modules.txt").is_file()
    files = {} if vendored else declarations(project, ["go.mod", "go.sum", "!vendor/", "!testdata/"])
    modules = [name for name in files if name.endswith("go.mod")]
    script = "; ".join(
        (
            f"export GOMODCACHE=/deps/modules GOFLAGS='{_FLAGS} -mod=mod' GOVCS='*:off'",
            'export GOPROXY="$(go env GOPROXY | sed "s/[,|]direct$//")"',
            "go mod download" if "go.mod" in files else "find . -name go.mod -execdir go mod download ';'",
        )
    )

    def fill(folder: Path) -> None:
        (folder / "modules").mkdir()
        if any(b"require" in files[name] for name in modules):
            online(script, files, folder, toolchain, isolation)

    folder = fetched("go", files, fill)
    mount = Mount(folder / "modules", "/deps/go")
    env = {"GOMODCACHE": mount.inside, "GOPROXY": "off", "GOSUMDB": "off", "GOCACHE": "/tmp/go-build"}
    env["GOFLAGS"] = _FLAGS + " -mod=mod" * (not vendored)
    archives = (folder / "modules/cache/download").rglob("*.zip")
    names = {str(path.parents[1].relative_to(folder / "modules/cache/download")) for path in archives}
    if vendored:
        names = set(re.findall(r"^# (\S+)", (project / "vendor/modules.txt").read_text(errors="replace"), re.MULTILINE))
    compiled = _standard_library(project, Box(isolation, (mount,), (toolchain,), env, limits=BUILD_LIMITS))
    return Dependencies(
        (mount, Mount(compiled, "/deps/go-std")),
        env,
        "cp -rs /deps/go-std /tmp/go-build 2>/dev/null; rm -f /tmp/go-build/{trim.txt,README}",
        tuple(sorted(re.sub(r"!(\w)", lambda letter: letter[1].upper(), name) for name in names)),
        (folder / "modules",),
    )


def shared_box(isolation: Isolation) -> Box:
    """For the toolchain's own code only: no project may write to this cache."""
    cache = Mount(machine.cache(f"go-build/{records.digest(isolation)[:8]}"), "/deps/go-std", True)
    env = {"GOCACHE": cache.inside, "GOFLAGS": _FLAGS, "GOPROXY": "off"}
    return Box(isolation, (cache,), ("go",), env, limits=BUILD_LIMITS)


def _standard_library(project: Path, box: Box) -> Path:
    listing = "cp -r /project /tmp/p; cd /tmp/p; go list -e -deps -f '{{if .Standard}}{{.ImportPath}}{{end}}' ./..."
    used = session.run(box.plus(Mount(project, "/project")), session.shell(listing, "/tmp", 120)).stdout.decode(
        errors="replace"
    )
    packages = sorted(set(re.findall(r"^[a-z][a-z0-9/]*$", used, re.MULTILINE)) | {"runtime"})
    shared = shared_box(box.isolation)
    session.run(shared, session.shell(f"go build {' '.join(packages)}", "/tmp"))
    return shared.mounts[0].host
