"""The changes that `revive` may make to a manifest. Each has its reason, which becomes a comment."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envkit.commands.add.merging import repinned_text
from envkit.commands.add.typed_line import parse
from envkit.commands.init.draft import lines_of_requirements
from envkit.manifest import names
from envkit.manifest.editing import edits
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.notes import Note
from envkit.targets.target import Target


@dataclass(frozen=True)
class _Change:
    name: str
    text: str
    why: Note = field(compare=False)


@dataclass(frozen=True)
class LineEdit(_Change):
    """Adds or replaces a package's line. With no text, the line is removed."""

    manager: str = "pip"
    marker: str | None = None
    """The marker of the line to remove, or None for any. A replacement goes by its text's marker."""


class Constraint(_Change):
    """Adds a line under `constraints:`."""


class Exclusion(_Change):
    """Adds a package under `exclude:`."""


class Cutoff(_Change):
    """Sets `exclude-newer:` to a day."""


class Variable(_Change):
    """Sets a variable under `run-variables:`."""


class NoChannel(_Change):
    """Removes a channel, from `channels:` and from the lines that name it."""


Change = LineEdit | Constraint | Exclusion | Cutoff | Variable | NoChannel
ChangePlan = tuple[Change, ...]


def in_place_of(line: CondaSpec | PipRequirement, version: str | None, why: Note) -> LineEdit:
    """Return a change that pins the line to `version`. An empty one unpins it, and None removes it."""
    if isinstance(line, CondaSpec):
        text = f"{line.name}={version.removesuffix('.*')}" if version else line.name
        return LineEdit(canonicalize_name(line.name), "" if version is None else text, why, "conda")
    wanted = PipRequirement(line.name, f"=={version}" if version else "", line.extras, line.marker)
    return LineEdit(line.name or line.url, "" if version is None else str(wanted), why, marker=line.marker)


def extended(plan: ChangePlan, more: Iterable[Change]) -> ChangePlan:
    """Return the plan with more changes. A later change replaces an earlier one of the same subject."""
    by_subject = {(type(c), c.name, c.manager if isinstance(c, LineEdit) else ""): c for c in (*plan, *more)}
    return tuple(by_subject.values())


def applied(
    raw: bytes,
    plan: ChangePlan,
    root: Path,
    target: Target,
    worded: Callable[[Note], str] | None = None,
    unused_groups: Iterable[str] = (),
) -> bytes:
    """Return the manifest with the plan's changes made to the lines that the target uses.

    The lines of `unused_groups` are left alone. With `worded`, each change gets its reason as a comment.
    """
    scope = _Scope(target, frozenset(map(canonicalize_name, unused_groups)))
    vacated: dict[str, tuple[_Position, ...]] = {}
    for change in plan:
        comment = worded(change.why) if worded else ""
        if not isinstance(change, LineEdit):
            raw = _with_setting(raw, change, comment)
            continue
        package = (names.pypi_name(change.name) or change.name) if change.manager == "conda" else change.name
        if change.text:
            # A package that moves between conda and pip keeps its groups and its selectors.
            raw = _with_line(raw, change, root, scope, comment, vacated.get(package) or (_Position(),))
        else:
            raw, vacated[package] = _without_line(raw, change, root, scope)
    return raw


class _Scope(NamedTuple):
    target: Target
    unused_groups: frozenset[str]


class _Position(NamedTuple):
    """The list that a line is in, and its selector."""

    place: edits.Place = edits.TOP
    selector_comment: str = ""


# The next three are cached because plans share their beginnings, and an export takes a hundred changes.
@cache
def _with_setting(
    raw: bytes, change: Constraint | Exclusion | Cutoff | Variable | NoChannel, comment: str
) -> bytes:
    """Return the manifest with a change that is not to a package's line."""
    match change:
        case Constraint():
            return edits.add_to_setting(raw, ["constraints"], change.text, comment)
        case Exclusion():
            return edits.add_to_setting(raw, ["exclude"], change.text, comment)
        case Cutoff():
            return edits.set_setting(raw, ["exclude-newer"], change.text, comment)
        case Variable():
            return edits.set_setting(raw, ["run-variables", change.name], change.text, comment)
        case NoChannel():
            prefix = f"{change.name}::"
            while lines := [line for line in edits.lines_of(raw) if line.text.startswith(prefix)]:
                raw = edits.replace_line(raw, lines[0], lines[0].text.removeprefix(prefix))
            return edits.remove_channel(raw, change.name)


@cache
def _with_line(
    raw: bytes, change: LineEdit, root: Path, scope: _Scope, comment: str, positions: tuple[_Position, ...]
) -> bytes:
    """Give the package's lines the change's versions. If it has no line, add one at each of the positions."""
    raw = _with_include_written_out(raw, change, root, scope)
    count = len(_lines_to_change(raw, change, root, scope))
    for index in range(count):
        line = _lines_to_change(raw, change, root, scope)[index]
        text = repinned_text(line.text, change.text, change.manager, root)
        lost_hash = comment and "--hash" in line.text and "--hash" not in text
        raw = edits.replace_line(
            raw, line, text, f"{comment}; its --hash no longer fits" if lost_hash else comment
        )
    if not count:
        for place, selector in positions:
            full_comment = " # ".join(filter(None, [selector, comment]))
            raw = edits.add_line(raw, change.manager, change.text, place, full_comment)
    return raw


@cache
def _without_line(
    raw: bytes, change: LineEdit, root: Path, scope: _Scope
) -> tuple[bytes, tuple[_Position, ...]]:
    """Remove the package's lines. Return the manifest, and the positions that they had."""
    raw = _with_include_written_out(raw, change, root, scope)
    positions = []
    while lines := _lines_to_change(raw, change, root, scope):
        positions.append(_Position(lines[0].place, lines[0].selector_comment))
        raw = edits.remove_line(raw, lines[0])
    return raw, tuple(dict.fromkeys(positions))


def _lines_to_change(raw: bytes, change: LineEdit, root: Path, scope: _Scope) -> list[edits.Line]:
    """Return the target's lines that a change is about."""
    return [
        line
        for line in _lines_for(raw, scope)
        if line.manager == change.manager and _is_about(change, line.text, root)
    ]


def _lines_for(raw: bytes, scope: _Scope) -> list[edits.Line]:
    """Return the manifest's lines, without those of other targets, of unused groups or of other machines."""
    target = scope.target
    machine = (target.platform, target.accelerator)
    return [
        line
        for line in edits.lines_of(raw)
        if line.place.target in ("", target.name) and machine in line.scope
        if canonicalize_name(line.place.group) not in scope.unused_groups
    ]


def _is_about(change: LineEdit, text: str, root: Path) -> bool:
    """Return whether a change is about one of its manager's lines. A nameless source goes by its URL."""
    line = parse(text, change.manager, root)
    if not isinstance(line, PipRequirement):
        return line is not None and canonicalize_name(line.name) == change.name
    new = parse(change.text, "pip", root) if change.text else None
    marker = new.marker if isinstance(new, PipRequirement) else change.marker
    return (line.name or line.url) == change.name and marker in (None, line.marker)


def _with_include_written_out(raw: bytes, change: LineEdit, root: Path, scope: _Scope) -> bytes:
    """Replace each `-r` line that brings the change's package with that file's lines.

    Only the manifest may be edited, so it takes over a requirements file that has to change.
    """
    for line in _lines_for(raw, scope):
        included = re.fullmatch(r"(?:-r|--requirement)[ =]*(?:file:)?(.+)", line.text)
        if change.manager == "pip" and included and (root / included[1]).is_file():
            texts = lines_of_requirements(root / included[1], root)
            if any(_is_about(change, text, root) for text in texts):
                raw = edits.remove_line(raw, line)
                for text in texts:
                    raw = edits.add_line(raw, "pip", text, line.place, line.selector_comment)
                return _with_include_written_out(raw, change, root, scope)
    return raw
