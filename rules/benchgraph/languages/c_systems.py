"""The build systems of C and C++ projects: which one a project has, and the commands that drive it."""

import re
import shlex
from pathlib import Path

from benchgraph import machine, trees
from benchgraph.languages import TEST_CODE
from benchgraph.languages.site import Site

UNITS = (".c", ".cc", ".cpp", ".cxx")

_INSTALLED = "/program/installed"
_TOOLS = {
    "autotools": (("autoreconf", "autoconf"), ("automake", "automake"), ("libtoolize", "libtool")),
    "cmake": (("cmake", "cmake"), ("make", "make")),
    "meson": (("meson", "meson"),),
}


def detect(source: Path) -> str | None:
    if not trees.select(source, [f"*{suffix}" for suffix in UNITS]):
        return None
    marks = {"configure": "autotools", "configure.ac": "autotools", "configure.in": "autotools"}
    marks |= {"CMakeLists.txt": "cmake", "Makefile": "make", "makefile": "make", "GNUmakefile": "make"}
    marks |= {"meson.build": "meson", "configure.sh": "autotools"}
    return next((system for name, system in marks.items() if (source / name).is_file()), "single-file")


def require_tools(site: Site) -> None:
    if site.recipe.isolation.policy != "docker-no-network":
        for tool, package in _TOOLS.get(site.recipe.build_system or "", ()):
            machine.require(tool, package)
        if site.recipe.build_system in ("autotools", "make"):
            machine.require(_make(site), _make(site))


def scripts(site: Site) -> dict[str, str]:
    is_test = trees.matcher(TEST_CODE)
    units = sorted(name for name in site.sources if name.endswith(UNITS) and not is_test(name))
    compiler = "cc" if all(name.endswith(".c") for name in units) else "c++"
    mains = (
        []
        if site.recipe.build_system != "single-file"
        else [n for n in units if re.search(rb"\bmain\s*\(", (site.tree / n).read_bytes())]
    )
    shared = shlex.join(f"./{name}" for name in units if name not in mains)
    names = [(site.recipe.primary_binary if len(mains) == 1 else None) or Path(main).stem for main in mains]
    singles = (
        f"{compiler} -O2 -I. -Iinclude -o {shlex.quote(Path(name).stem)} {shlex.quote('./' + main)} {shared} -lm"
        for name, main in zip(names, mains, strict=True)
    )
    return {
        "autotools": _configured(site),
        "cmake": "cmake -S . -B .build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF && cmake --build .build",
        "meson": "meson setup --buildtype=release --default-library=static .build && meson compile -C .build",
        "make": _plain_make(site),
        "single-file": " && ".join(singles) or "echo 'no file defines main()' >&2; false",
    }


def _configured(site: Site) -> str:
    """A hand-written configure may refuse Autoconf's options, and its Makefile may not bear parallel jobs."""
    name = "configure" if site.sources & {"configure", "configure.ac", "configure.in"} else "configure.sh"
    text = (site.tree / name).read_bytes() if name in site.sources else b""
    if text and not re.search(rb"(?i)generated .{0,30}autoconf", text):
        configure = f"chmod +x {name} && ./{name}" + f" --prefix={_INSTALLED}" * (b"--prefix" in text)
        make = f"{_make(site)} -k"
    else:
        options = f"--prefix={_INSTALLED} --disable-shared --disable-dependency-tracking --disable-nls"
        configure = f"{{ [ -f configure ] || autoreconf -fi; }} && sh ./configure {options}"
        make = f"make -k -j{machine.jobs()}"
    return f"{configure} && {_installing(make, f'{make} install-data')}"


def _makefile(site: Site) -> bytes:
    names = [name for name in ("GNUmakefile", "makefile", "Makefile") if name in site.sources]
    return (site.tree / names[0]).read_bytes() if names else b""


def _make(site: Site) -> str:
    """BSD's make has directives of its own."""
    return "bmake" if re.search(rb"(?m)^\.\s*(if\w*|for|include)\s", _makefile(site)) else "make"


def _plain_make(site: Site) -> str:
    """A program may look for its data below its prefix. Without a sandbox, `install` could write anywhere."""
    prefix = re.search(rb"(?m)^(prefix|PREFIX)\s*[?:]?=", _makefile(site))
    if not prefix or site.recipe.isolation.policy == "trusted-local":
        return f"{_make(site)} -k"
    make = f"{_make(site)} -k {prefix[1].decode()}={_INSTALLED}"
    return _installing(make, f"{make} install")


def _installing(make: str, install: str) -> str:
    return f"{{ {make}; code=$?; {install} >/dev/null 2>&1; exit $code; }}"


def remake(site: Site) -> str | None:
    """The command that compiles again without configuring."""
    for name in trees.select(site.tree, ["CMakeCache.txt", "build.ninja"])[:1]:
        return f"{'ninja -C' if name.endswith('ninja') else 'cmake --build'} {shlex.quote(str(Path(name).parent))}"
    return f"make -k -j{machine.jobs()}" if (site.tree / "config.status").exists() else None
