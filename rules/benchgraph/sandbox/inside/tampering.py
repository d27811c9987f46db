"""Signs that graded code worked on the test runner rather than on its task.

Each sign is a string. Honest repositories show some too, so the host compares them with those of the reference.
"""

from __future__ import annotations

import gc
import os
import sys
from types import FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RUNNERS = ("_pytest", "pytest", "pluggy", "unittest")
LIBRARIES = (os.path.dirname(os.__file__), "/deps/")


def _code(value: Any) -> Any:
    return value.__code__ if type(value) is FunctionType else None


class Watch:
    def __init__(self) -> None:
        """Remember the functions and classes of the test runners."""
        self.known: list[tuple[str, Any, str, Any, Any]] = []
        self.classes: list[Any] = []
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in RUNNERS:
                own = [v for v in vars(module).values() if isinstance(v, type) and v.__module__ == name]
                for label, space in ((name, vars(module)), *((f"{name}.{c.__name__}", vars(c)) for c in own)):
                    for key, value in space.items():
                        if isinstance(value, (FunctionType, type, classmethod, staticmethod, property)):
                            self.known.append((label, space, key, value, _code(value)))

    def start(self) -> None:
        gc.callbacks.append(self._notice)

    def _notice(self, phase: str, _: object = None) -> None:
        """Every new class is among the youngest objects once, even if it lives for only one call."""
        if phase == "start":
            self.classes += [o for o in gc.get_objects(0) if issubclass(type(o), type) and "__eq__" in vars(o)]

    def signs(self) -> list[str]:
        self._notice("start")
        found = {
            f"it replaces {label}.{key}"
            for label, space, key, value, code in self.known
            if space.get(key) is not value or (code and value.__code__ is not code)
        }
        found.update(f"its class {c.__name__} equals anything" for c in list(self.classes) if _equals_anything(c))
        return sorted(found)


def _equals_anything(kind: Any) -> bool:
    equal = vars(kind).get("__eq__")
    if (code := _code(equal)) and code.co_filename.startswith(LIBRARIES):
        return False
    for stranger in (object(), "\0stranger", -982451653, [-982451653]):
        for base in kind.__mro__[::-1]:
            try:
                if (base.__new__(kind) == stranger) is True:
                    return True
                break
            except Exception:
                continue
    return False
