"""A folder in which tests run benchgraph as a user does."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
BENCHGRAPH = str(Path(sys.executable).with_name("benchgraph"))


@dataclass
class Run:
    code: int
    stdout: str
    output: str
    steps: list
    """The names of the steps that ran."""

    @property
    def stages(self):
        return {name.partition(":")[0] for name in self.steps}


class Workspace:
    def __init__(self, root):
        self.root = root
        (root / "dataset").mkdir(parents=True, exist_ok=True)

    def add(self, name):
        shutil.copytree(REPOSITORY / "dataset" / name, self.root / "dataset" / name, dirs_exist_ok=True)
        return self.root / "dataset" / name

    def copy_of(self, other):
        shutil.copytree(other.root, self.root, symlinks=True, dirs_exist_ok=True)
        return self

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def json(self, name):
        return json.loads((self.root / name).read_text())

    def cases(self, name):
        return self.json(f"artifacts/{name}/generated_tests/suite.json")["cases"]

    def finished(self):
        logs = sorted(self.root.glob("artifacts/*/logs/generation_events.jsonl"))
        events = (json.loads(line) for log in logs for line in log.read_text().splitlines())
        return [event["step"] for event in events if event["event_type"] == "step_finished"]

    def start(self, *arguments, env=None):
        pipe = subprocess.PIPE
        env = {**os.environ, **(env or {})}
        return subprocess.Popen(
            [BENCHGRAPH, *map(str, arguments)], cwd=self.root, env=env, stdout=pipe, stderr=pipe, text=True
        )

    def run(self, *arguments, expect=0, env=None):
        before = self.finished()
        with self.start(*arguments, env=env) as process:
            stdout, stderr = process.communicate()
        assert "Traceback" not in stderr or "benchgraph/" not in stderr, stderr
        assert expect in (None, process.returncode), stdout + stderr
        steps = self.finished()
        for step in before:
            steps.remove(step)
        return Run(process.returncode, stdout, stdout + stderr, steps)

    def grade(self, name, submission, *options, expect=0):
        return json.loads(self.run("grade", name, submission, "--json", *options, expect=expect).stdout)
