"""What the scripts here share. They run in a checkout, and print ratios within one run."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Of the process and all below it."""
    megabytes: float
    """The peak of the process itself, sampled."""


def cost(command: Sequence[object], cwd: Path, repeats: int = 1) -> Cost:
    """The least of each figure."""
    return Cost(*map(min, zip(*(_once(command, cwd) for _ in range(repeats)), strict=True)))


def _once(command: Sequence[object], cwd: Path) -> Cost:
    peak, ended = [0], threading.Event()

    def sample(status: Path) -> None:
        while not ended.wait(0.02):
            try:
                peak.append(int(status.read_text().partition("VmHWM:")[2].split()[0]))
            except (OSError, IndexError):
                return

    with tempfile.TemporaryFile() as log:
        started = time.monotonic()
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=log, stderr=log)
        threading.Thread(target=sample, args=(Path(f"/proc/{child.pid}/status"),), daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall, child.returncode = time.monotonic() - started, status
        ended.set()
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode(errors='replace')[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(peak) / 1024)


@contextmanager
def workspace(*names: str) -> Iterator[Path]:
    """A new workspace with these bundled benchmarks, and a dodo.py."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "dataset").mkdir()
        shutil.copy(REPOSITORY / "dodo.py", folder)
        for name in names:
            shutil.copytree(REPOSITORY / "dataset" / name, Path(folder) / "dataset" / name)
        yield Path(folder)
