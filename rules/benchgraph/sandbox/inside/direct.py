"""A `subprocess.run` for the pytest process that does the shim's work itself, which saves a Python start for each call.

`run` never shows its child, so a test cannot tell. Any call that asks for more than streams goes through the shim.
"""

from __future__ import annotations

import os
import select
import shutil
import subprocess
import sys
import types
from typing import Any

import shim  # type: ignore[import-not-found]

PLAIN = {"input", "stdin", "stdout", "stderr", "capture_output", "cwd", "env", "timeout", "check"}
PLAIN |= {"text", "encoding", "errors", "universal_newlines", "bufsize"}


class Call(subprocess.Popen):  # type: ignore[type-arg]
    def _execute_child(self, args: Any, *given: Any) -> None:
        (cwd, env), pipes = given[4:6], given[9:15]
        sys.audit("subprocess.Popen", args[0], args, cwd, env)
        ends = (pipes[0], pipes[3], pipes[5])
        streams = {number: number if end == -1 else end for number, end in enumerate(ends)}
        variables = {os.fsencode(k): os.fsencode(v) for k, v in (os.environ if env is None else env).items()}
        with open("/proc/self/status") as status:
            umask = int(status.read().partition("Umask:")[2].split()[0], 8)
        folder = os.path.realpath(os.fsencode(cwd or "."))
        self.link = shim.call(list(map(os.fsdecode, args)), folder, variables, streams, umask, False)
        self._close_pipe_fds(*pipes)  # type: ignore[attr-defined]

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            answered = select.poll()
            answered.register(self.link, select.POLLIN)
            if not answered.poll(None if timeout is None else max(0, 1000 * timeout)):
                raise subprocess.TimeoutExpired(self.args, timeout or 0)
            self.returncode = shim.exit_code(self.link)
            self.link.close()
        return self.returncode

    def poll(self) -> int | None:
        """`run` asks only once it has waited."""
        return self.returncode

    def kill(self) -> None:
        if self.returncode is None:
            self.link.close()
            self.returncode = -9


def install(path: str) -> None:
    real = subprocess.run
    quick = types.FunctionType(real.__code__, {**vars(subprocess), "Popen": Call})
    quick.__kwdefaults__ = real.__kwdefaults__

    def is_plain(args: Any, how: dict[str, Any]) -> bool:
        if not (isinstance(args, (list, tuple)) and args and how.keys() <= PLAIN):
            return False
        env = how.get("env")
        try:
            words = [os.fsdecode(word) for word in (*args, *(env or {}), *(env or {}).values())]
        except TypeError:
            return False
        found = shutil.which(words[0], path=os.pathsep.join(os.get_exec_path(env)))
        return found == path and os.path.isdir(how.get("cwd") or ".") and "\0" not in "".join(words)

    def run(*positional: Any, **how: Any) -> Any:
        __tracebackhide__ = True
        return (quick if len(positional) == 1 and is_plain(positional[0], how) else real)(*positional, **how)

    shim.BASE.update(os.environb)
    subprocess.run = run
