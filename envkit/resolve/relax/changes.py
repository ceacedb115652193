"""The changes that --relax makes to a request, as values. Locks store them as notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from envkit.manifest.model import Requirement
from envkit.notes import Note, note


class Kind(Enum):
    """What happened to a line. Each value is the code of its note."""

    FOREIGN = "dropped-foreign"
    """It was left out, because it belongs to another platform or to an export's toolchain."""
    BUILD_DROPPED = "dropped-builds"
    """Its conda build string was removed before the first solve."""
    PATH_DROPPED = "dropped-paths"
    """Its path, a folder on conda's builders, was removed, which leaves the name."""
    UNAVAILABLE = "dropped"
    """It was left out, because the target has no usable release of it."""
    OTHER_BUILD = "relaxed-build"
    """It takes the same release in another build."""
    OTHER_VERSION = "relaxed"
    TO_PYPI = "relaxed-to-pypi"
    """It is a conda line, and PyPI supplies the package."""


@dataclass(frozen=True)
class LineChange:
    kind: Kind
    line: Requirement
    """The line as the request has it. A line that lost its build string may have a second change."""
    version: str = ""
    """For the last three kinds, the version that was locked. It is empty if the solution has none."""
    attempted: Requirement | None = None
    """The line as the search began with it, where an earlier change makes that differ from `line`."""


@dataclass(frozen=True)
class DroppedChannel:
    """A channel that was left out, because its server does not have it."""

    name: str


Relaxation = LineChange | DroppedChannel
_NOTED_TOGETHER = (Kind.FOREIGN, Kind.BUILD_DROPPED, Kind.PATH_DROPPED)


def notes_for(changes: Sequence[Relaxation], platform: str) -> list[Note]:
    """Return a note for each change. The kinds of which an export has many get one note each."""
    notes = [note("dropped-channel", each.name) for each in changes if isinstance(each, DroppedChannel)]
    of_lines = [each for each in changes if isinstance(each, LineChange)]
    for kind in _NOTED_TOGETHER:
        if names := sorted({each.line.name for each in of_lines if each.kind is kind}):
            notes.append(note(kind.value, ", ".join(names)))
    for change in of_lines:
        if change.kind in _NOTED_TOGETHER:
            continue
        data = {}
        if change.kind is not Kind.UNAVAILABLE:
            data["version"] = change.version or "any version"
        if change.kind in (Kind.UNAVAILABLE, Kind.TO_PYPI):
            data["platform"] = platform
        notes.append(note(change.kind.value, change.attempted or change.line, **data))
    return notes
