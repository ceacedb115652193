"""Take out of an installed prefix what another lock does not have, so that the rest need not be linked again.

The result must equal a new install. Where that is in doubt, `CannotUpdateError` is raised, and the caller
starts again from an empty prefix.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import NamedTuple

from envkit import __version__
from envkit.files import remove_file, remove_tree
from envkit.install import inventory, layout, snapshot
from envkit.install.contents import files_of_wheel, info_folders
from envkit.install.linking.overlaps import CannotUpdateError, ranks
from envkit.install.source.packages import is_source
from envkit.lock.model import Lock, Package


class Remains(NamedTuple):
    """What stays in a prefix that is being updated: all its conda packages, and these wheels."""

    wheels: frozenset[str]
    files: snapshot.Snapshot
    facts: inventory.FileFacts


def differ_only_in_wheels(old: Lock, new: Lock) -> bool:
    """Return whether a prefix of the old lock is worth trying to update to the new one."""
    return old.target.platform == new.target.platform and _files(old.of("conda")) == _files(new.of("conda"))


def strip(prefix: Path, old: Lock, new: Lock) -> Remains:
    """Remove the wheels that the new lock lacks, all source packages, and envkit's records.

    The prefix must be as it was installed, and nothing may be using it.
    """
    facts, files = inventory.file_facts(prefix), snapshot.read(prefix)
    if facts.linked_by != __version__ or files is None:
        raise CannotUpdateError
    wanted = _files(new.of("pip"))
    staying = {p.name for p in old.of("pip") if (p.name, p.sha256) in wanted and not is_source(p)}
    if facts.winners and _order(old, staying) != _order(new, staying):
        raise CannotUpdateError  # another package may now win a shared path

    infos = info_folders(prefix)
    leaving: set[str] = set()
    for package in old.of("pip"):
        if package.name not in staying:
            leaving |= _removable_paths(prefix, package, infos.get(package.name), files)
    if not leaving.isdisjoint(facts.winners):
        raise CannotUpdateError

    remaining = {path: entry for path, entry in files.items() if path not in leaving}
    _remove(prefix, leaving, remaining)
    remove_tree(prefix / layout.STATE_FOLDER)
    executables = [path for path in facts.executables if path not in leaving]
    crcs = {path: crc for path, crc in facts.crcs.items() if path not in leaving}
    return Remains(frozenset(staying), remaining, facts._replace(executables=executables, crcs=crcs))


def _files(packages: Iterable[Package]) -> set[tuple[str, str]]:
    return {(package.name, package.sha256) for package in packages}


def _order(lock: Lock, wheels: Collection[str]) -> list[tuple[str, str]]:
    """Return the conda packages and these wheels, from the one that wins any shared path downwards."""
    return [(manager, name) for manager, name in ranks(lock) if manager == "conda" or name in wheels]


def _removable_paths(prefix: Path, package: Package, info: Path | None, linked: Collection[str]) -> set[str]:
    """Return the paths of an installed wheel, if its RECORD lists all that it did and they are its alone."""
    if not info or (package.editable and not package.is_local):
        raise CannotUpdateError
    paths = {file.path for file in files_of_wheel(prefix, info, with_bytecode=True)}
    if package.editable:
        is_its_own = paths.isdisjoint(linked)  # uv installed it, and would have overwritten others' files
    else:
        is_its_own = PathDistribution(info).read_text("INSTALLER") == "envkit"  # conda may provide it
    if not is_its_own or any(path.startswith("..") or Path(path).is_absolute() for path in paths):
        raise CannotUpdateError
    return paths


def _remove(prefix: Path, leaving: Collection[str], remaining: Iterable[str]) -> None:
    """Remove the files with their bytecode, and the folders that they leave without a package's file.

    Python would import such a folder as a namespace package.
    """
    site = layout.site_packages(prefix).relative_to(prefix).as_posix()
    needed = _folders_of(remaining) | {site}
    for path in leaving:
        remove_file(prefix / path)
        folder, _, name = path.rpartition("/")
        if folder in needed and name.endswith(".py"):
            _remove_bytecode(prefix / folder / "__pycache__", name.removesuffix("py"))
    for folder in sorted(_folders_of(leaving) - needed, reverse=True):
        if folder.startswith(f"{site}/"):
            remove_tree(prefix / folder)
        else:
            remove_tree(prefix / folder / "__pycache__")
            with suppress(OSError):  # a post-link script may have written there
                (prefix / folder).rmdir()


def _remove_bytecode(folder: Path, start_of_name: str) -> None:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in [entry for entry in entries if entry.name.startswith(start_of_name)]:
            remove_file(Path(entry))


def _folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that holds one of the paths, however deeply."""
    found: set[str] = set()
    parents = {path.rpartition("/")[0] for path in paths}
    while parents := parents - found - {""}:
        found |= parents
        parents = {folder.rpartition("/")[0] for folder in parents}
    return found
