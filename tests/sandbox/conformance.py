"""What every isolating backend must do. A subclass provides the `box` fixture."""

import socket
import threading
from dataclasses import replace

import pytest

from benchgraph import sandbox
from benchgraph.sandbox.model import Command, Limits, Mount
from benchgraph.sandbox.session import Session, run, run_fresh, shell


def sh(script, **fields):
    return Command(("sh", "-c", script), **fields)


class Conformance:
    def test_streams_files_and_exit_code_come_back_as_bytes(self, box):
        command = sh("cat; cat in/a >&2; printf '\\377' > out; exit 3", stdin=b"\xfe" * 200_000, files={"in/a": b"\0"})
        [done] = run_fresh(box, [command])
        assert (done.exit_code, done.stdout, done.stderr, done.files) == (3, b"\xfe" * 200_000, b"\0", {"out": b"\xff"})

    def test_the_environment_is_fixed(self, box, monkeypatch):
        monkeypatch.setenv("SECRET", "1")
        assert run(box, sh('echo "$SECRET|$TZ|$LC_ALL|$HOME|$PWD"')).stdout == b"|UTC|C.UTF-8|/home/user|/case\n"

    def test_user_files_are_absent_and_mounts_read_only(self, box, tmp_path):
        (tmp_path / "shown").mkdir()
        (tmp_path / "secret").write_text("x")
        box = box.plus(Mount(tmp_path / "shown", "/shown"))
        done = run(
            box, sh(f"for f in /shown/a /usr/a /a; do touch $f && echo $f; done; cat {tmp_path}/secret; ls -d /shown")
        )
        assert done.stdout == b"/shown\n"

    def test_a_server_of_the_host_is_out_of_reach(self, box):
        with socket.create_server(("127.0.0.1", 0)) as server:
            done = run(box, shell(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}", "/"))
        assert b"refused" in done.stderr

    def test_a_case_sees_nothing_of_the_one_before(self, box):
        leave = "echo x | tee a /tmp/a ~/a /dev/shm/a; mkdir -p d/e; chmod 0 d; ipcmk -Q; chmod 777 /tmp; sleep 99 &"
        look = (
            "ls -A . /tmp ~ /dev/shm; stat -c %a /tmp; wc -l < /proc/sysvipc/msg; cat /proc/[0-9]*/comm | grep -c sleep"
        )
        with Session(box) as session:
            before, _, after = session.run_fresh([sh(look), sh(leave), sh(look)])
        assert before.stdout.endswith(b"1\n0\n")
        assert after.stdout == before.stdout

    @pytest.mark.parametrize(
        "script",
        [
            "yes",
            "i=0; while [ $i -lt 600 ]; do sleep 30 & i=$((i+1)); done; wait",
            "head -c 900000000 /dev/zero | tail",
            "head -c 90000000 /dev/zero > big",
            "kill -9 1; kill -INT 1; kill -9 0",
        ],
    )
    def test_a_runaway_fails_its_own_case_only(self, box, script):
        box = replace(box, limits=Limits(memory_bytes=200 << 20, processes=50, scratch_bytes=8 << 20))
        with Session(box) as session:
            bad, good = session.run_fresh([sh(script, timeout=20), sh("echo fine")])
        assert not bad.ok and not bad.timed_out and len(bad.stdout) <= box.limits.output_bytes
        assert (good.exit_code, good.stdout) == (0, b"fine\n")

    def test_time_limits_end_busy_and_idle_commands(self, box):
        results = run_fresh(box, [sh("while :; do :; done", timeout=0.1), sh("sleep 60", timeout=0.1), sh("true")])
        assert [done.timed_out for done in results] == [True, True, False]

    def test_a_started_command_can_be_stopped(self, box):
        with Session(box) as session:
            session.start(sh("sleep 600"))
            session.stop()
            assert session.wait().exit_code == -9
            assert session.run(sh("echo next")).stdout == b"next\n"

    def test_a_loopback_is_shared_only_where_asked(self, box):
        serve = "import socket; socket.create_server(('127.0.0.1', 3000)).accept()[0].send(b'hello')"
        call = "for i in $(seq {}); do cat < /dev/tcp/127.0.0.1/3000 && break; sleep 0.1; done"
        with sandbox.loopback(box.isolation) as shared:
            command = Command((*sandbox.backend(box.isolation).python(), "-c", serve), timeout=60)
            server = threading.Thread(target=run, args=(replace(box, loopback=shared), command))
            server.start()
            assert run(box, shell(call.format(5), "/")).stdout == b""
            assert run(replace(box, loopback=shared), shell(call.format(300), "/")).stdout == b"hello"
            server.join()
