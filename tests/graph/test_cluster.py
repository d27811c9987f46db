import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

import programs


@pytest.fixture
def cluster(tmp_path):
    """Gives the scheduler's address, and a function that starts a worker process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, quiet = f"tcp://127.0.0.1:{port}", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    with ExitStack() as stack:

        def start(*words, prefix=()):
            process = stack.enter_context(
                subprocess.Popen(
                    [
                        *prefix,
                        "dask",
                        *words,
                        "--host",
                        "127.0.0.1",
                        "--no-dashboard",
                        "--dashboard-address",
                        "127.0.0.1:0",
                    ],
                    **quiet,
                )
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        yield address, lambda *prefix: start("worker", address, "--nthreads", "1", "--no-nanny", prefix=prefix)


def test_a_build_on_dask_equals_a_local_one_though_a_worker_is_killed(workspace, built, cluster):
    from distributed import Client

    address, worker = cluster
    workers = {process.pid: process for process in (worker(), worker())}
    programs.adder(workspace)
    with Client(address, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        pids = client.run(lambda: __import__("os").getpid())
        with workspace.start("build:adder", f"scheduler={address}") as build:
            while "gold:adder" not in workspace.finished() or not (
                busy := [w for w, keys in client.processing().items() if keys]
            ):
                assert build.poll() is None, build.communicate()
                time.sleep(0.01)
            workers[pids[busy[0]]].kill()
            assert build.wait() == 0, build.communicate()
    assert programs.outputs(workspace) == programs.outputs(built("adder"))


def test_a_worker_without_the_workspace_is_named(workspace, cluster):
    address, worker = cluster
    worker("bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", str(workspace.root))
    assert "does not share" in programs.adder(workspace).run("build:adder", f"scheduler={address}", expect=3).output
