"""Results to stdout, progress to stderr. Users' text is never read as markup, and credentials never pass."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from envkit import progress
from envkit.errors import EnvkitError
from envkit.secrets import redact

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 10
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_OTHER_CONTROL = re.compile(r"\x1b(?!\[[0-9;]*m)|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f]")


def style(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None)


def _safe(text: str) -> str:
    return _OTHER_CONTROL.sub("", redact(text))


def out(text: str = "") -> None:
    click.echo(_safe(text))


def err(text: str = "") -> None:
    # Looked up each time: while a progress bar shows, rich stands in for stderr to print above it.
    click.echo(_safe(text), file=sys.stderr, color=sys.__stderr__ is not None and sys.__stderr__.isatty())


class _Answer:
    """What a command has to say in JSON. It is printed as the command ends, so that it is one object."""

    result: Mapping[str, object] | None = None
    failure: EnvkitError | None = None
    is_wanted = True


_answer = _Answer()


def out_json(result: Mapping[str, object], failure: EnvkitError | None = None) -> None:
    """`failure` says what is wrong, in case the command goes on to exit with a code other than 0."""
    _answer.result, _answer.failure = result, _answer.failure or failure


def set_failure(failure: EnvkitError) -> None:
    _answer.failure = failure


def end_answers() -> None:
    """For a command that has printed its JSON, or whose JSON another process prints."""
    _answer.is_wanted = False


def print_answer(exit_code: int, as_json: bool, raised: EnvkitError | None) -> None:
    if not _answer.is_wanted:
        return
    result, failure = _answer.result, raised or _answer.failure
    _answer.result = _answer.failure = None
    if exit_code and (as_json or result is not None):
        failure = failure or EnvkitError("the result is a failure", hint="Run it without --json to read why.")
        result = {**(result or {}), "error": error_json(failure)}
    if result is not None:
        click.echo(json.dumps(_redacted(result), indent=2))


def error_json(error: EnvkitError) -> dict[str, str]:
    return {"what": error.what, "why": error.why, "next": error.hint}


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = (), indent: str = "") -> str:
    """Aligned columns that are never cut or wrapped, so that they can be searched and pasted."""
    lines = [[style(title, bold=True) for title in header], *rows] if header else list(rows)

    def width(cell: str) -> int:
        return len(_COLOUR.sub("", cell))

    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    padded = (
        [cell + " " * (size - width(cell)) for cell, size in zip(line, widths, strict=True)] for line in lines
    )
    return "\n".join((indent + "  ".join(cells)).rstrip() for cells in padded)


def size(count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count:.0f} B"


def show_error(error: EnvkitError) -> None:
    _answer.failure = _answer.failure or error
    err(f"{style('error', 'red', bold=True)}: {error.what}")
    for line in error.why.splitlines():
        err(f"  {line}")
    if error.hint:
        err(f"{style('next', 'cyan', bold=True)}: " + error.hint.replace("\n", "\n  "))


class Terminal(progress.Listener):
    """Bars on a terminal; elsewhere one plain line as a task starts and its figures now and then."""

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
                    update(finished, total, f"{shown(finished)} of {shown(total)}")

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
