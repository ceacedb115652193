"""Tell which other targets' locks have changed since a generation was made.

`compare` and `rollback` act on one target, and must say when the user's change reached others too.
"""

import zlib
from collections.abc import Iterable

from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project


def lock_hashes(project: Project, unsaved: Iterable[Lock] = ()) -> dict[str, int]:
    """Return a hash of each target's lock file, as it will be once the `unsaved` locks are written."""
    contents = {name: project.lock_path(name).read_bytes() for name in project.locked_names()}
    contents |= {lock.target.name: render(lock).encode() for lock in unsaved}
    return {name: zlib.crc32(content.replace(b"\r\n", b"\n")) for name, content in contents.items()}


def changed_since(project: Project, generation: Generation) -> list[str]:
    """Return the other targets whose locks are new or have changed since the generation was made."""
    now = {name: value for name, value in lock_hashes(project).items() if name != generation.target}
    if generation.lock_hashes is None:  # envkit 0.1 kept none
        return [name for name in now if project.lock_path(name).stat().st_mtime > generation.created]
    return [name for name, value in now.items() if generation.lock_hashes.get(name) != value]
