"""The changes that `revive` may make to a manifest. Each has its reason, which becomes a comment."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.commands.init.draft import lines_of_requirements
from envkit.manifest.editing import edits
from envkit.manifest.model import EVERYWHERE, CondaSpec, PipRequirement
from envkit.manifest.pip_lines import PipLines
from envkit.notes import Note
from envkit.origin import NOWHERE


@dataclass(frozen=True)
class _Change:
    name: str
    text: str
    why: Note = field(compare=False)


@dataclass(frozen=True)
class Line(_Change):
    """Adds or replaces a package's line. With no text, the line is removed."""

    manager: str = "pip"


class Constraint(_Change):
    """Adds a line under `constraints:`."""

    pass


class Exclusion(_Change):
    """Adds a package under `exclude:`."""

    pass


class Cutoff(_Change):
    """Sets `exclude-newer:` to a day."""


class NoChannel(_Change):
    """Removes a channel."""

    pass


Change = Line | Constraint | Exclusion | Cutoff | NoChannel
Plan = tuple[Change, ...]


def in_place_of(line: CondaSpec | PipRequirement, version: str | None, why: Note) -> Line:
    """Return a change that pins the line to `version`. An empty one unpins it, and None removes it."""
    if isinstance(line, CondaSpec):
        text = f"{line.name}={version.removesuffix('.*')}" if version else line.name
        return Line(canonicalize_name(line.name), "" if version is None else text, why, "conda")
    wanted = PipRequirement(line.name, f"=={version}" if version else "", line.extras, line.marker)
    return Line(line.name or line.url, "" if version is None else str(wanted), why)


def extended(plan: Plan, more: Iterable[Change]) -> Plan:
    """Return the plan with more changes. A later change replaces an earlier one of the same subject."""
    by_subject = {(type(c), c.name, c.manager if isinstance(c, Line) else ""): c for c in (*plan, *more)}
    return tuple(by_subject.values())


def applied(raw: bytes, plan: Plan, root: Path, worded: Callable[[Note], str] | None = None) -> bytes:
    """Return the manifest with the plan's changes made. With `worded`, each gets its reason as a comment."""
    for change in plan:
        raw = _with(raw, change, root, worded(change.why) if worded else "")
    return raw


@cache  # plans share their beginnings, and an export takes a hundred changes
def _with(raw: bytes, change: Change, root: Path, comment: str) -> bytes:
    """Return the manifest with one change made."""
    match change:
        case Line():
            return _with_line(raw, change, root, comment)
        case Constraint():
            return edits.add_to_setting(raw, ["constraints"], change.text, comment)
        case Exclusion():
            return edits.add_to_setting(raw, ["exclude"], change.text, comment)
        case Cutoff():
            return edits.set_setting(raw, ["exclude-newer"], change.text, comment)
        case NoChannel():
            return edits.remove_channel(raw, change.name)


def _with_line(raw: bytes, change: Line, root: Path, comment: str) -> bytes:
    """Return the manifest with the package's line added, replaced or removed, and no duplicate of it."""

    def listed() -> list[edits.Line]:
        lines = [line for line in edits.lines_of(raw) if line.manager == change.manager]
        return [line for line in lines if _name_in(line.text, root) == change.name]

    if change.manager == "pip":
        raw = _with_include_written_out(raw, change.name, root)
    while len(lines := listed()) > (1 if change.text else 0):
        raw = edits.remove_line(raw, lines[-1])
    if lines:
        return edits.replace_line(raw, lines[0], change.text, comment)
    return edits.add_line(raw, change.manager, change.text, comment=comment) if change.text else raw


def _with_include_written_out(raw: bytes, name: str, root: Path) -> bytes:
    """Replace the `-r` line that brings this package with that file's lines.

    Only the manifest may be edited, so it takes over a requirements file that has to change.
    """
    for line in edits.lines_of(raw):
        included = re.fullmatch(r"(?:-r|--requirement)[ =]*(?:file:)?(.+)", line.text)
        if included and (root / included[1]).is_file():
            texts = lines_of_requirements(root / included[1], root)
            if any(_name_in(text, root) == name for text in texts):
                raw = edits.remove_line(raw, line)
                for text in texts:
                    raw = edits.add_line(raw, "pip", text, line.place, line.selector_comment)
                return _with_include_written_out(raw, name, root)
    return raw


def _name_in(text: str, root: Path) -> str:
    """Return the package that a line names, or the location of a URL or path that has no name."""
    if named := re.match(r"(?:\S+::)?(\w[\w.-]*)(?![\w.+:/-])", text):
        return canonicalize_name(named[1])
    if text.startswith("-") and not text.startswith(("-e", "--editable")):
        return ""
    lines = PipLines(root)
    lines.add(text, NOWHERE, EVERYWHERE)
    return next((line.name or line.url for line in lines.requirements), "")
