"""The failures that users see as a message and an exit code, never as a traceback."""

from pathlib import Path


class BenchgraphError(Exception):
    """A cause, with its place and remedy where they are known."""

    exit_code = 1

    def __init__(self, cause: str, remedy: str = "", file: Path | str | None = None, line: int | None = None) -> None:
        super().__init__(cause, remedy, file, line)
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part)
        return f"{place} {self.cause}".lstrip() + (f"\n  {self.remedy}" if self.remedy else "")


class CheckFailed(BenchgraphError):
    """The work ran and fell short: an empty suite, a leak, a reference below its pass rate."""


class BuildFailed(BenchgraphError):
    """A program did not install or compile. `cause` ends with the tail of its log."""


class InputError(BenchgraphError):
    """Something that the user wrote or typed is wrong."""

    exit_code = 2


class InfrastructureError(BenchgraphError):
    """The machine, a sandbox or a service failed. This says nothing about a benchmark or a submission."""

    exit_code = 3


class MissingTool(InfrastructureError):
    """A program that we need is not installed."""


def as_error(fault: Exception, trace_file: Path) -> BenchgraphError:
    """Any exception as a message. The traceback of a fault of our own goes to a file."""
    if isinstance(fault, BenchgraphError):
        return fault
    if isinstance(fault, OSError):
        return InfrastructureError(str(fault), "Check the free space and the permissions there, then run it again.")
    import traceback

    trace_file.parent.mkdir(parents=True, exist_ok=True)
    trace_file.write_text("".join(traceback.format_exception(fault)), errors="backslashreplace")
    return InfrastructureError(f"internal error: {fault!r}", f"Please report it, with {trace_file}.")


def suggestion(word: str, known: "list[str] | tuple[str, ...]") -> str:
    """A remedy for a mistyped name."""
    import difflib

    by_folded = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {', '.join(sorted(known)[:40])}." if known else ""
