"""Print results to stdout and progress to stderr, without credentials or terminal control codes."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import click

from envkit import progress
from envkit.cli.wrapping import visible_width, wrapped
from envkit.errors import EnvkitError
from envkit.secrets import redact, redact_all
from envkit.wording import counted

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 10
_OTHER_CONTROL = re.compile(r"\x1b(?!\[[0-9;]*m)|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f]")


def style(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """Colour the text, unless NO_COLOR is set."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None)


def _safe(text: str) -> str:
    return _OTHER_CONTROL.sub("", redact(text))


def out(text: str = "") -> None:
    """Print a result to stdout."""
    click.echo(_for_stream(_safe(text), sys.stdout))


def err(text: str = "") -> None:
    """Print progress or a warning to stderr."""
    # While a progress bar shows, rich stands in for sys.stderr, to print above the bar.
    is_terminal = sys.__stderr__ is not None and sys.__stderr__.isatty()
    click.echo(_for_stream(_safe(text), sys.__stderr__), file=sys.stderr, color=is_terminal)


def _for_stream(text: str, stream: TextIO | None) -> str:
    """Wrap long lines for a terminal. A pipe or a file gets them whole, so that they can be searched."""
    if stream is None or not stream.isatty():
        return text
    return wrapped(text, os.get_terminal_size(stream.fileno()).columns)


class _Answer:
    """Holds a command's JSON until the command ends, so that it is printed as one object."""

    result: Mapping[str, object] | None = None
    failure: EnvkitError | None = None
    is_wanted = True


_answer = _Answer()


def out_json(result: Mapping[str, object], failure: EnvkitError | None = None) -> None:
    """Set the command's JSON. `failure` becomes its `error` if the command then exits with a failure."""
    _answer.result, _answer.failure = result, _answer.failure or failure


def set_failure(failure: EnvkitError) -> None:
    """Set the `error` of the command's JSON."""
    _answer.failure = failure


def end_answers() -> None:
    """Print no more JSON, because it has been printed or another process prints it."""
    _answer.is_wanted = False


def print_answer(exit_code: int, as_json: bool, raised: EnvkitError | None) -> None:
    """Print the command's JSON, with an `error` if the exit code is not 0."""
    if not _answer.is_wanted:
        return
    result, failure = _answer.result, raised or _answer.failure
    _answer.result = _answer.failure = None
    if exit_code and (as_json or result is not None):
        failure = failure or EnvkitError("the result is a failure", hint="Run it without --json to read why.")
        result = {**(result or {}), "error": error_json(failure)}
    if result is not None:
        click.echo(json.dumps(redact_all(result), indent=2))


def error_json(error: EnvkitError) -> dict[str, str]:
    return {"what": error.what, "why": error.why, "next": error.hint}


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = (), indent: str = "") -> str:
    """Return the rows as aligned columns. No cell is cut."""
    lines = [[style(title, bold=True) for title in header], *rows] if header else list(rows)

    widths = [max(map(visible_width, column)) for column in zip(*lines, strict=True)]
    padded = (
        [cell + " " * (size - visible_width(cell)) for cell, size in zip(line, widths, strict=True)]
        for line in lines
    )
    return "\n".join((indent + "  ".join(cells)).rstrip() for cells in padded)


def size(count: float) -> str:
    """Return a count of bytes in words, such as 1.5 GB."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count:.0f} B"


def show_error(error: EnvkitError) -> None:
    """Print what failed, why, and the next step."""
    _answer.failure = _answer.failure or error
    err(f"{style('error', 'red', bold=True)}: {error.what}")
    for line in error.why.splitlines():
        err(f"  {line}")
    if error.hint:
        err(f"{style('next', 'cyan', bold=True)}: " + error.hint.replace("\n", "\n  "))


class Terminal(progress.Listener):
    """Shows progress as bars on a terminal, and elsewhere as a plain line now and then."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._guard = threading.RLock()
        self._warned: set[str] = set()

    def say(self, message: str) -> None:
        err(message)

    def warn(self, message: str) -> None:
        if message not in self._warned:  # a command may read the manifest more than once
            self._warned.add(message)
            err(f"{style('warning', 'yellow', bold=True)}: {message}")

    @contextmanager
    def task(self, title: str, total: int, unit: str) -> Iterator[progress.Advance]:
        shown = size if unit == "bytes" else str
        finished = 0
        display = self._bar if sys.stderr.isatty() or self._bars else self._lines
        with display(title) as update:

            def advance(done: int = 0, *, more: int = 0) -> None:
                nonlocal finished, total
                with self._guard:
                    finished, total = finished + done, total + more
                    if unit == "files":  # their number is not always known
                        figures = f"{finished} of {total} files" if total else counted(finished, "file")
                    else:
                        figures = f"{shown(finished)} of {shown(total)}"
                    update(finished, total, figures)

            yield advance

    @contextmanager
    def _lines(self, title: str) -> Iterator[Any]:
        err(f"{title}...")
        last_time = time.monotonic()

        def update(finished: int, total: int, figures: str) -> None:
            nonlocal last_time
            if time.monotonic() - last_time > _SECONDS_BETWEEN_LINES:
                last_time = time.monotonic()
                err(f"{title}: {figures}")

        yield update

    @contextmanager
    def _bar(self, title: str) -> Iterator[Any]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        with self._guard:
            if self._bars is None:
                label = TextColumn("{task.description}", markup=False)
                amount = TextColumn("{task.fields[figures]}", markup=False)
                columns = (label, BarColumn(), amount, TimeElapsedColumn())
                self._bars = Progress(
                    *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
                )
                self._bars.start()
            bars = self._bars
            task = bars.add_task(_safe(title), total=None, figures="")
        try:
            yield lambda done, total, figures: bars.update(
                task, completed=done, total=total or None, figures=figures
            )
        finally:
            with self._guard:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None
