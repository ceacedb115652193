"""Find what has changed in a prefix since envkit installed it.

`run` imports this module. `install.contents` is slow to import, so it is imported only where it is needed.
"""

import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envkit.errors import EnvkitError
from envkit.install import inventory, snapshot, variables
from envkit.install.contents import Contents, contents_of, mismatches, without_losers
from envkit.install.layout import (
    CONDA_STATE,
    INVENTORY,
    PIN_MODULE,
    STATE_FOLDER,
    has_python,
    python_in,
    site_packages,
)

_HASH_EVERY_FILE = float("-inf")
_NEVER_WORK = ("__pycache__", ".pyc", ".DS_Store")
_FOLDERS_WITHOUT_WORK = (STATE_FOLDER.as_posix(), "var/cache")


class Drift(NamedTuple):
    name: str
    """A package's name, or a file's path from the prefix."""
    change: str
    """A package is added, removed or replaced. A file is added, missing, changed or damaged."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.change}" + (f" ({self.detail})" if self.detail else "")


def package_drift(prefix: Path) -> list[Drift]:
    """Return the packages that were added, removed or replaced, and damage that stops the prefix running."""
    record = inventory.read(prefix)
    if not record:
        return [Drift(INVENTORY.as_posix(), "damaged" if (prefix / INVENTORY).exists() else "missing")]
    found = list(_damage_to_essentials(prefix))
    for manager, now in inventory.packages_in(prefix).items():
        found += _package_changes(record["packages"][manager], now)
    return list(dict.fromkeys(found))


def _damage_to_essentials(prefix: Path) -> Iterator[Drift]:
    if not has_python(prefix):
        python = python_in(prefix)
        name = python.relative_to(prefix).as_posix()
        yield Drift(name, "changed", "not executable") if python.exists() else Drift(name, "missing")
    try:
        variables.literal(prefix)
    except EnvkitError:
        yield Drift(CONDA_STATE.as_posix(), "damaged")


def _package_changes(before: dict[str, list[str]], now: dict[str, list[str]]) -> Iterator[Drift]:
    """Compare two lists of one manager's packages, as `inventory.packages_in` gives them."""
    for name in sorted(before.keys() | now.keys()):
        old_version = " and ".join(before.get(name, [])[::2])
        new_version = " and ".join(now.get(name, [])[::2])
        if name not in before:
            yield Drift(name, "added", new_version)
        elif name not in now:
            yield Drift(name, "removed", old_version)
        elif before[name] != now[name]:
            replacement = "another build of it" if old_version == new_version else new_version
            yield Drift(name, "replaced", f"{old_version} by {replacement}")


def edited_files(prefix: Path) -> list[Drift]:
    """Return the packages' files that were changed or deleted. This costs one `stat` for each file.

    A file is hashed only if its size or time differs from the snapshot that was taken at the install. If its
    content turns out to be right, as after a restore or a `touch`, the snapshot is brought up to date.
    """
    before = snapshot.read(prefix)
    if before is None:
        # The generation predates snapshots. Its inventory was the last file that the install wrote.
        inventory_file = prefix / INVENTORY
        installed = inventory_file.stat().st_mtime if inventory_file.exists() else _HASH_EVERY_FILE
        contents, damaged = _read_contents(prefix)
        return sorted([*damaged, *_mismatched_files(prefix, contents, installed)])

    suspects = snapshot.differences(prefix, before)
    if not suspects:
        return []
    now = snapshot.take(prefix, suspects, protect=False)
    contents, damaged = _read_contents(prefix)
    suspect_files = _only(suspects, contents)
    found = _mismatched_files(prefix, suspect_files, _HASH_EVERY_FILE)
    # A link has no hash, but its size is the length of the path that it leads to.
    found += [
        Drift(file.path, "changed", f"of {name}")
        for (_, name), files in suspect_files.items()
        for file in files
        if file.is_link and file.path in now and now[file.path][0] != before[file.path][0]
    ]
    unharmed = now.keys() - {drift.name for drift in found}
    if unharmed and not damaged:
        with suppress(OSError):  # the prefix may be read-only
            snapshot.write(prefix, before | {path: now[path] for path in unharmed})
    return sorted([*damaged, *found])


def is_as_installed(prefix: Path, finished: float) -> bool:
    """Return whether nothing in the prefix has been changed, and nothing but caches added since that time."""
    before = snapshot.read(prefix)
    if before is None or package_drift(prefix):
        return False
    if snapshot.differences(prefix, before) and edited_files(prefix):
        return False
    if any(_is_no_longer_executable(prefix / path) for path in inventory.file_facts(prefix).executables):
        return False
    return not any(os.lstat(path).st_ctime > finished for path in _without_checksums(prefix, before))


def _without_checksums(prefix: Path, known: Collection[str]) -> Iterator[str]:
    """Yield each link, each empty folder, and each file that is not `known`, a cache or a record."""
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        entries = list(os.scandir(f"{prefix}/{folder}"))
        if not entries:
            yield f"{prefix}/{folder}"
        for entry in entries:
            path = folder + entry.name
            if path in known and not entry.is_symlink():
                continue
            if entry.name.endswith(_NEVER_WORK) or path in _FOLDERS_WITHOUT_WORK:
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(f"{path}/")
            else:
                yield entry.path


def file_drift(prefix: Path) -> list[Drift]:
    """Hash every file that a package owns, and look for added files where Python would import them."""
    contents, damaged = _read_contents(prefix)
    found = [*damaged, *_mismatched_files(prefix, contents, _HASH_EVERY_FILE)]
    for path in inventory.file_facts(prefix).executables:
        if _is_no_longer_executable(prefix / path):
            found.append(Drift(path, "changed", "not executable"))
    # Without its record, all of a package's files would seem to be added.
    if not damaged:
        found += _added_files(prefix, contents)
    return sorted(found)


def _read_contents(prefix: Path) -> tuple[Contents, list[Drift]]:
    """Return the files that each package has in the prefix, and the records that could not be read."""
    damaged: list[Path] = []
    contents = without_losers(contents_of(prefix, damaged), inventory.file_facts(prefix).winners)
    return contents, [Drift(record.relative_to(prefix).as_posix(), "damaged") for record in damaged]


def _only(paths: Collection[str], contents: Contents) -> Contents:
    return {owner: [file for file in files if file.path in paths] for owner, files in contents.items()}


def _mismatched_files(prefix: Path, contents: Contents, trusted_until: float) -> list[Drift]:
    facts = inventory.file_facts(prefix)
    modified_at_install = set(facts.modified_at_install)
    return [
        Drift(path, change, f"of {name}")
        for (_, name), paths in mismatches(prefix, contents, facts.crcs, trusted_until).items()
        for path, change in paths.items()
        if path not in modified_at_install
    ]


def _is_no_longer_executable(program: Path) -> bool:
    return sys.platform != "win32" and program.exists() and not program.stat().st_mode & stat.S_IXUSR


def _added_files(prefix: Path, contents: Contents) -> Iterator[Drift]:
    """Yield the files in site-packages that no package owns, apart from bytecode and envkit's own."""
    owned = {file.path for files in contents.values() for file in files}
    for folder, _, names in os.walk(site_packages(prefix)):
        base = Path(folder).relative_to(prefix).as_posix()
        for name in names:
            if f"{base}/{name}" not in owned and not name.endswith(".pyc") and PIN_MODULE not in name:
                yield Drift(f"{base}/{name}", "added")
