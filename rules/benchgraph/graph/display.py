"""Progress on stderr: live on a terminal, plain lines otherwise."""

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from benchgraph.graph import journal

if TYPE_CHECKING:
    from rich.progress import Progress


class Display:
    def __init__(self) -> None:
        self._live: Progress | None = None
        self._lock = threading.Lock()

    def say(self, text: str) -> None:
        with self._lock:
            if self._live:
                self._live.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
            else:
                print(text, file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def running(self, name: str) -> Iterator[None]:
        """Show a step, and what it logs, while it runs."""
        started, live = time.monotonic(), self._started()
        row = live.add_task(name) if live else None
        if not live:
            self.say(f"start  {name}")

        def show(record: logging.LogRecord) -> None:
            if record.levelno >= logging.WARNING or (record.levelno == logging.INFO and not live):
                self.say(f"       {name}: {record.getMessage()}")
            elif record.levelno == logging.INFO and live and row is not None:
                live.update(row, description=f"{name}  {record.getMessage()}")

        try:
            with journal.listening(show):
                yield
        finally:
            if live and row is not None:
                live.remove_task(row)
        self.say(f"done   {name}  {time.monotonic() - started:.1f} s")

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _started(self) -> "Progress | None":
        with self._lock:
            if self._live is None and sys.stderr.isatty():
                from rich import console, progress

                text = progress.TextColumn("{task.description}", markup=False)
                columns = (progress.SpinnerColumn(), progress.TimeElapsedColumn(), text)
                self._live = progress.Progress(
                    *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
                )
                self._live.start()
            return self._live
