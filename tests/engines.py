"""A Docker engine of the tests' own, and an image made of this machine's programs: no registry is needed."""

import contextlib
import re
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import time
from pathlib import Path

import docker

from benchgraph.sandbox.toolchains import own_python

IMAGE = "benchgraph-test-base:1"
PROGRAMS = """sh bash cat chmod cp cut date dirname env find grep head ipcmk ln ls mkdir mv readlink rm sed seq sleep sort stat
tail tee touch tr true wc yes"""


@contextlib.contextmanager
def private_engine():
    """Gives its address. It has its own containerd, folders and socket, and leaves the machine's network alone."""
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engine-", ignore_cleanup_errors=True)))
        log = stack.enter_context((root / "log").open("wb"))
        (root / "daemon.json").write_text("{}")
        (root / "containerd.toml").write_text(
            'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'
        )
        commands = (
            f"containerd -c {root}/containerd.toml -a {root}/c.sock --root {root}/c --state {root}/cs",
            f"dockerd --config-file {root}/daemon.json -H unix://{root}/d.sock --containerd {root}/c.sock"
            f" --data-root {root}/d --exec-root {root}/e --pidfile {root}/pid"
            " --bridge=none --iptables=false --ip-forward=false --ip-masq=false",
        )
        for command, socket in zip(commands, ("c.sock", "d.sock"), strict=True):
            name, *words = command.split()
            daemon = subprocess.Popen([shutil.which(name) or f"/usr/sbin/{name}", *words], stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
            while not (root / socket).exists():
                assert daemon.poll() is None, (root / "log").read_text()[-3000:]
                time.sleep(0.05)
        address = f"unix://{root}/d.sock"
        try:
            with contextlib.closing(docker.APIClient(address, timeout=300)) as client:
                import_image(client, root / "image.tar")
        except (docker.errors.DockerException, OSError) as error:
            raise AssertionError((root / "log").read_text()[-3000:]) from error
        yield address


def import_image(client, archive):
    library = Path(sysconfig.get_path("stdlib"))
    programs = {f"usr/bin/{name}": Path(shutil.which(name, path="/usr/bin:/bin")) for name in PROGRAMS.split()}
    programs["usr/bin/python3"] = own_python()
    listing = subprocess.run(
        ["ldd", *programs.values(), *library.glob("lib-dynload/*.so")], capture_output=True, text=True
    )
    libraries = {Path(path) for path in re.findall(r"\s(/\S+) \(0x", listing.stdout)}
    unused = re.compile(r"/(test|idlelib|tkinter|ensurepip|\w+-packages|config-3[^/]*)(/|$)|\.opt-\d\.pyc$")
    with tarfile.open(archive, "w", dereference=True) as tar:
        for name, path in programs.items():
            tar.add(path, name)
        tar.add("/usr/lib/locale/C.utf8")
        for path in sorted(libraries):
            tar.add(
                path,
                re.sub(r"^(/usr)?/(lib\w*)/", r"usr/\2/", str(path))
                if "libpython" not in path.name
                else f"usr/lib/{path.name}",
            )
        tar.add(
            library, f"usr/lib/{library.name}", filter=lambda member: None if unused.search(member.name) else member
        )
        for name, target in {
            "bin": "usr/bin",
            "lib": "usr/lib",
            "lib64": "usr/lib64",
            "usr/bin/python": "python3",
        }.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
    client.import_image_from_file(str(archive), *IMAGE.split(":"))
    archive.unlink()
