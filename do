#!/usr/bin/env python3
"""Set up this checkout, then run doit with the arguments. `./do test [PYTEST_ARGS]` runs the tests instead."""

import fcntl
import glob
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"

# Each Debian package, with a program or a path that shows that it is there.
FOR_BUILDS = {
    "bubblewrap": "bwrap",
    "build-essential": "g++",
    "make": "make",
    "git": "git",
    "autoconf": "autoreconf",
    "automake": "automake",
    "libtool": "libtoolize",
    "libonig-dev": "/usr/include/oniguruma.h",
    "libfaketime": "/usr/lib*/*/faketime",
    "cmake": "cmake",
}
FOR_LANGUAGES = {
    "go": {"golang-go": "go"},
    "java": {"default-jdk-headless": "javac", "maven": "mvn"},
    "rust": {"cargo": "cargo"},
}
FOR_TESTS = {
    "docker.io": "dockerd",
    "containerd": "containerd",
    "runc": "runc",
    "chromium": "chromium",
    "procps": "pgrep",
    "curl": "curl",
    "bmake": "bmake",
}


def say(text: str) -> None:
    print(f"./do: {text}", file=sys.stderr, flush=True)


def present(sign: str) -> bool:
    return bool(glob.glob(sign) or shutil.which(sign, path=f"{os.environ['PATH']}:/usr/sbin"))  # noqa: PTH207


def install(wanted: dict[str, str]) -> None:
    if not (missing := [package for package, sign in wanted.items() if not present(sign)]):
        return
    line = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    allowed = not sudo or (present("sudo") and subprocess.run([*sudo, "true"], capture_output=True).returncode == 0)
    if not (allowed and present("apt-get")):
        sys.exit(f"./do: system packages are missing. Install them, then run this again:\n  sudo {' '.join(line)}")
    say(f"installing {', '.join(missing)}")
    subprocess.run([*sudo, "apt-get", "update", "-qq"], stdout=sys.stderr)
    quiet = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive"]
    subprocess.run([*quiet, *line], stdout=subprocess.DEVNULL, check=True)


def llvm_tools() -> dict[str, str]:
    """Rust's coverage needs the LLVM tools of the compiler's own version."""
    said = subprocess.run(["rustc", "-vV"], capture_output=True, text=True).stdout
    root = subprocess.run(["rustc", "--print=sysroot"], capture_output=True, text=True).stdout.strip()
    major = re.search(r"LLVM version: (\d+)", said)
    if not major or present(f"{root}/lib/rustlib/*/bin/llvm-cov"):
        return {}
    return {f"llvm-{major[1]}": f"/usr/lib/llvm-{major[1]}/bin/llvm-cov"}


def make_venv() -> None:
    inputs = b"".join((ROOT / name).read_bytes() for name in ("requirements.lock", "pyproject.toml"))
    stamp, wanted = VENV / "stamp", hashlib.sha256(inputs + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if subprocess.run([sys.executable, "-c", "import ensurepip"], capture_output=True).returncode:
        install({"python3-venv": "ensurepip"})
    say("installing the Python packages into .venv")
    subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True)
    pip = [VENV / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    subprocess.run([*pip, "--require-hashes", "-r", ROOT / "requirements.lock"], check=True)
    subprocess.run([*pip, "--no-build-isolation", "--editable", ROOT], check=True)
    stamp.write_text(wanted)


def languages(arguments: list[str]) -> list[str]:
    """Those of the benchmarks that the arguments build."""
    if arguments[:1] == ["test"]:
        return list(FOR_LANGUAGES)
    names = [word.split(":")[1].partition("@")[0] for word in arguments if ":" in word]
    names += arguments[1:2] if arguments[:1] in (["grade"], ["export"]) else []
    if not names and set(arguments) - {"build", "check", "verify", "audit"}:
        return []
    specs = (
        path for name in names or ["*"] for path in ROOT.glob("dataset/*/*.y*ml") if name in ("*", path.parent.name)
    )
    text = "".join(path.read_text(errors="replace") for path in specs)
    return [language for language in FOR_LANGUAGES if f"language: {language}" in text]


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("./do: Python 3.11 or later is needed.")
    testing = arguments[:1] == ["test"]
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install(FOR_BUILDS | (FOR_TESTS if testing else {}))
        wanted = languages(arguments)
        install({package: sign for language in wanted for package, sign in FOR_LANGUAGES[language].items()})
        if "rust" in wanted:
            install(llvm_tools())
        make_venv()
    os.chdir(ROOT)
    command = ["pytest", "-n", "auto", "--dist", "loadfile", *arguments[1:]] if testing else ["doit", *arguments]
    os.execv(VENV / "bin" / command[0], [VENV / "bin" / command[0], *command[1:]])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"./do: this failed: {' '.join(map(str, error.cmd))}")
    except KeyboardInterrupt:
        sys.exit(130)
