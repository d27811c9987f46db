import hashlib
import io
import tarfile
import zipfile

import pytest

from benchgraph import trees
from benchgraph.errors import InputError
from benchgraph.origins import archives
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


def test_size_and_depth_have_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10)
    for member in (("big", b"x" * 11), ("d/" * 200 + "deep", b"")):
        with pytest.raises(InputError, match="unpacks to more"):
            archives.unpack(tar(tmp_path / "a.tgz", member), tmp_path / "out")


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
