"""`sandboxed-local`: Linux namespaces through bubblewrap."""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchgraph import machine, processes, records
from benchgraph.errors import InfrastructureError, MissingTool
from benchgraph.sandbox import toolchains
from benchgraph.sandbox.model import HELPERS, HOME, SCRATCH, Box, Channel, Isolation, Mount
from benchgraph.sandbox.pipes import Pipes

_SETTINGS = (
    *("ld.so.*", "alternatives", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "java*", "maven"),
    *("python3*", "perl", "fonts", "magic", "mime.types", "protocols", "services", "os-release", "debian_version"),
)
_NETWORK_SETTINGS = ("resolv.conf", "hosts", "nsswitch.conf")
_USERS_CODE = (Path("/usr/src"), Path("/usr/local/src"))
_REFUSAL = "Install bubblewrap (apt-get install bubblewrap), or set execution_policy: docker-no-network."


def python() -> tuple[str, ...]:
    return (str(toolchains.own_python()), "-I", "-S", "-B")


def launch(box: Box, argv: tuple[str, ...]) -> Channel:
    tools = toolchains.combined(box)
    prefix = Path(sys.base_prefix).resolve()
    system = [*_system(), *(_settings(_NETWORK_SETTINGS) if box.network else ()), *tools.mounts]
    if not prefix.is_relative_to("/usr"):
        system.append(Mount(prefix, str(prefix)))
    system = list(dict.fromkeys(system))
    words = [*_joining(box.loopback), _bwrap(), "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts"]
    words += ["--unshare-cgroup-try", "--as-pid-1", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000"]
    words += ["--hostname", box.hostname, "--proc", "/proc", "--dev", "/dev", "--mqueue", "/dev/mqueue", "--chdir", "/"]
    words += ["--unshare-net"] * (not box.network and not box.loopback)
    mounted = {mount.inside for mount in box.mounts}
    for folder in (folder for folder in SCRATCH if folder not in mounted):
        words += ["--size", str(box.limits.scratch_bytes), "--tmpfs", folder]
    for link in ("/bin", "/sbin", "/lib", "/lib32", "/lib64"):
        words += (
            ["--symlink", str(Path(link).readlink()), link]
            if Path(link).is_symlink()
            else ["--ro-bind-try", link, link]
        )
    words += _binds([mount for mount in box.mounts if mount.inside in SCRATCH]) + _binds(system)
    installed = () if prefix.is_relative_to("/usr") else toolchains.package_folders(prefix)
    words += _masks({*box.hidden, *tools.hidden, *installed, *_USERS_CODE, *_workspace(), machine.cache("")}, system)
    words += _binds([mount for mount in box.mounts if mount.inside not in SCRATCH])
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--clearenv"]
    words += [word for name, value in tools.env.items() for word in ("--setenv", name, value)]
    info, told = os.pipe()
    with open(info, "rb") as report:  # noqa: PTH123
        try:
            child = processes.start([*words, "--info-fd", str(told), "--", *argv], Path("/"), pass_fds=[told])
        finally:
            os.close(told)
        _favour(report.read())
    return Pipes(child)


@contextlib.contextmanager
def loopback(isolation: Isolation) -> Iterator[str]:
    words = [_bwrap(), "--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "sh", "-c", "echo $$; exec cat"]
    holder = Pipes(child := processes.start(words))
    try:
        assert child.stdout
        if not (pid := child.stdout.readline().decode().strip()):
            raise InfrastructureError(f"the sandbox did not start: {holder.close()}", _REFUSAL)
        yield pid
    finally:
        with contextlib.suppress(ValueError):
            holder.close()


def _bwrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise MissingTool("there is no sandbox: bwrap is not installed", _REFUSAL)


def _joining(holder: str | None) -> list[str]:
    if holder is None:
        return []
    return [str(machine.require("nsenter", "util-linux")), "-t", holder, "-U", "-n", "--preserve-credentials"]


def _favour(info: bytes) -> None:
    """Where we may, let the worker outrun the commands that it has to stop. They do not inherit that."""
    if os.nice(0) > 0:
        return
    with contextlib.suppress(OSError, ValueError, KeyError):
        pid = json.loads(info)["child-pid"]
        os.sched_setscheduler(pid, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
        os.setpriority(os.PRIO_PROCESS, pid, -15)


def _settings(globs: tuple[str, ...]) -> list[Mount]:
    return [Mount(path, str(path)) for glob in globs for path in sorted(Path("/etc").glob(glob)) if path.exists()]


@cache
def _fixed_system() -> list[Mount]:
    return [Mount(Path("/usr"), "/usr"), Mount(Path(__file__).with_name("inside"), HELPERS), *_settings(_SETTINGS)]


def _system() -> list[Mount]:
    own = {
        "passwd": f"root:x:0:0::/:/bin/sh\nuser:x:1000:1000::{HOME}:/bin/sh\n",
        "group": "root:x:0:\nuser:x:1000:\n",
        "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    }
    folder = machine.cache("etc")
    for name, content in own.items():
        if not (folder / name).exists():
            records.replace(folder / name, content.encode())
    return [*_fixed_system(), *(Mount(folder / name, f"/etc/{name}") for name in own)]


def _workspace() -> list[Path]:
    return [Path.cwd()] * Path("dataset").is_dir()


def _binds(mounts: list[Mount]) -> list[str]:
    return [
        word for m in mounts for word in ("--bind" if m.writable else "--ro-bind", str(m.host.absolute()), m.inside)
    ]


def _masks(paths: set[Path], shown: list[Mount]) -> list[str]:
    """Cover the paths that lie in a folder of the system. The rest were never visible."""
    roots = [mount.host for mount in shown if str(mount.host) == mount.inside]
    words: list[str] = []
    covered: list[Path] = []
    for path in sorted({path.resolve() for path in paths if path.exists()}):
        inside = any(path.is_relative_to(root) and path != root for root in roots)
        if inside and not any(map(path.is_relative_to, covered)):
            covered.append(path)
            name = str(path)
            words += ["--tmpfs", name, "--remount-ro", name] if path.is_dir() else ["--ro-bind", "/dev/null", name]
    return words
