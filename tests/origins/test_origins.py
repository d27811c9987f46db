import hashlib
import io
import random
import shutil
import socketserver
import tarfile
import threading
import zipfile
from pathlib import Path

import pytest

from benchgraph import trees
from benchgraph.errors import InfrastructureError, InputError
from benchgraph.origins import archives, downloads
from benchgraph.origins.source import fetch
from benchgraph.specs.origin import Origin


def tar(path, *members):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
            else:
                info.size = len(content)
            archive.addfile(info, None if isinstance(content, str) else io.BytesIO(content))
    return path


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "/tmp/escaped"])
def test_a_member_outside_the_folder_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(name, "x")
    for path in (tar(tmp_path / "a.tgz", (name, b"x")), tmp_path / "a.zip"):
        with pytest.raises(InputError, match="outside"):
            archives.unpack(path, tmp_path / "out")


def test_nothing_is_written_or_read_through_a_link(tmp_path):
    (tmp_path / "outside").mkdir()
    members = [
        ("top/link", str(tmp_path / "outside")),
        ("top/link/file", b"x"),
        ("top/up", "../.."),
        ("top/near", "link/file"),
    ]
    archives.unpack(tar(tmp_path / "a.tgz", *members), tmp_path / "out")
    assert not list((tmp_path / "outside").iterdir())
    assert [name for name, _ in trees.walk(tmp_path / "out")] == ["link", "link/file", "near"]


def test_size_depth_and_count_have_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    for members in ([("big", b"x" * 11)], [("d/" * 200 + "deep", b"")], [(name, b"") for name in "abc"]):
        with pytest.raises(InputError, match="unpacks to more"):
            archives.unpack(tar(tmp_path / "a.tgz", *members), tmp_path / "out", 10)


def test_an_archive_past_the_limit_is_refused_by_its_headers(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "copyfileobj", lambda *_: pytest.fail("a member was written"))
    header = tarfile.TarInfo("big")
    header.size = archives.MAX_BYTES + 1
    (tmp_path / "a.tar").write_bytes(header.tobuf())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "ab":
            archive.writestr(name, "x")
            archive.getinfo(name).file_size = archives.MAX_BYTES // 2 + 1
    for name in ("a.tar", "a.zip"):
        with pytest.raises(InputError, match="more than 4 GiB"):
            archives.unpack(tmp_path / name, tmp_path / "out")


def test_hard_links_and_the_backslashes_of_windows_are_followed(tmp_path):
    trees.write(tmp_path, "top/a/b", "x")
    (tmp_path / "top/c").hardlink_to(tmp_path / "top/a/b")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("top\\a\\", "top\\a\\b", "top\\c"):
            archive.writestr(name, "x")
            archive.getinfo(name).create_system = 0
    for path in (Path(shutil.make_archive(tmp_path / "a", "tar", tmp_path, "./top")), tmp_path / "a.zip"):
        archives.unpack(path, out := tmp_path / path.suffix)
        assert {name: (out / name).read_text() for name in trees.files(out)} == {"a/b": "x", "c": "x"}


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_a_damaged_archive_is_bad_input_and_no_fault_of_the_machine(tmp_path, form):
    chance = random.Random(0)
    for name in ("a", "é/b"):
        trees.write(tmp_path / "top", name, chance.randbytes(100) * 3)
    path = Path(shutil.make_archive(tmp_path / "a", form, tmp_path / "top"))
    whole, refused = path.read_bytes(), 0
    for _ in range(50):
        at = chance.randrange(min(len(whole), 3000))
        path.write_bytes(whole[:at] + chance.choice((b"", chance.randbytes(2) + whole[at + 2 :])))
        try:
            archives.unpack(path, tmp_path / "out")
        except InputError:
            refused += 1
    assert refused > 8
    with pytest.raises(InputError, match="name too long"):
        archives.unpack(tar(path, ("x" * 300, b"")), tmp_path / "out")


def test_a_download_that_breaks_off_is_an_outage(tmp_path):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 10\r\n\r\nhalf")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(InfrastructureError, match="6 bytes did not come"):
            downloads.from_url(f"http://127.0.0.1:{server.server_address[1]}/a.tgz", tmp_path)


def test_a_download_is_checked_and_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHGRAPH_CACHE", str(tmp_path / "cache"))
    archive = tar(tmp_path / "a.tgz", ("top/a.c", b"code"))
    with pytest.raises(InputError, match="has the sha256"):
        fetch(Origin(url=archive.as_uri(), sha256="0" * 64), None, tmp_path / "wrong")
    origin = Origin(url=archive.as_uri(), sha256=hashlib.sha256(archive.read_bytes()).hexdigest())
    for out in ("first", "from the cache"):
        fetch(origin, None, tmp_path / out)
        archive.unlink(missing_ok=True)
        assert (tmp_path / out / "a.c").read_bytes() == b"code"


def test_a_source_that_holds_the_workspace_leaves_it_out(workspace):
    workspace.write("main.c", "int main() {}")
    workspace.write("dataset/a/pbgen_task.yaml", "local_path: ../..\n")
    workspace.run("source:a")
    assert trees.files(workspace.root / "artifacts/a/source") == ["main.c"]
    assert workspace.run("source:a").steps == []
