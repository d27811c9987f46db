import contextlib
import subprocess
import sys
import time

import docker
import pytest

from benchgraph.errors import InfrastructureError
from benchgraph.sandbox.model import Box, Isolation
from benchgraph.sandbox.session import run
from engines import IMAGE
from sandbox.conformance import Conformance, sh

DOCKER = Isolation("docker-no-network", IMAGE)


class TestContainers(Conformance):
    @pytest.fixture
    def box(self, engine):
        return Box(DOCKER)


def test_without_a_daemon_nothing_runs():
    with pytest.raises(InfrastructureError, match="Docker does not answer"):
        run(Box(DOCKER), sh("true"))


def test_a_missing_image_is_an_error(engine):
    with pytest.raises(InfrastructureError, match="no such image"):
        run(Box(Isolation("docker-no-network", "absent:1")), sh("true"))


def test_a_dockerfile_is_built_when_first_needed(engine):
    isolation = Isolation("docker-no-network", dockerfile=f"FROM {IMAGE}\nENV MADE_BY=recipe\n")
    assert run(Box(isolation), sh("echo $MADE_BY")).stdout == b"recipe\n"
    with pytest.raises(InfrastructureError, match="the image did not build"):
        run(Box(Isolation("docker-no-network", dockerfile=f"FROM {IMAGE}\nCOPY tests /tests\n")), sh("true"))


def test_containers_are_removed_after_a_crash(engine):
    script = f"""
from benchgraph.sandbox.model import *
from benchgraph.sandbox.session import *
session = Session(Box({DOCKER!r}))
session.start(shell("sleep 600", "/"))
print(flush=True)
session.wait()"""
    with contextlib.closing(docker.APIClient(engine)) as client:

        def ours():
            return client.containers(all=True, filters={"label": "benchgraph"})

        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            during = ours()
            process.kill()
        deadline = time.monotonic() + 60
        while ours() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert (len(during), ours()) == (1, [])
