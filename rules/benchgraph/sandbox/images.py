"""Dockerfiles that provide the toolchains which bubblewrap takes from the machine."""

from collections.abc import Iterable, Sequence

from benchgraph.sandbox.toolchains import OWN_PYTHON

PACKAGES = {
    "c": "build-essential cmake autoconf automake libtool pkg-config",
    "go": "golang-go",
    "rust": "rustc cargo build-essential",
    "java": "default-jdk-headless maven",
    "node": "nodejs npm",
    "ruby": "ruby-full bundler",
    "php": "php-cli composer",
    "haskell": "ghc cabal-install",
    "ocaml": "ocaml ocaml-dune",
    "lua": "lua5.4",
    "perl": "perl",
}
"""Debian's packages for each toolchain, and for languages that have none."""


def dockerfile(toolchains: Sequence[str]) -> str:
    """It always has Python, which authored suites need."""
    versions = (name.removeprefix("python") for name in toolchains if name.startswith("python3."))
    wanted = (word for name in toolchains for word in PACKAGES.get(name, "").split())
    return f"FROM python:{next(versions, OWN_PYTHON)}-slim\n\n{installing(('git', *wanted))}"


def installing(packages: Iterable[str]) -> str:
    return (
        "RUN apt-get update \\\n"
        " && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \\\n"
        f"    {' '.join(dict.fromkeys(packages))} \\\n"
        " && rm -rf /var/lib/apt/lists/*\n"
    )
