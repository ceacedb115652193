"""Move what envkit 0.1 cached into the marked cache folder, where it is used and freed like the rest.

That release wrote straight into ENVKIT_CACHE_DIR, among the user's own files. An entry is taken only if it
holds a record that envkit wrote.
"""

import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from envkit import cache_layout
from envkit.file_locks import is_held
from envkit.files import is_link

_DONE = ".upgraded"
_TOOL_FOLDERS = (cache_layout.UV, cache_layout.CONDA_INDEXES)
"""They hold no record of envkit's, and could be those of the user's own uv or pixi."""
_UNUSED_FOLDERS = ("fresh", "free-threaded", "shell", "leases", "revive", "miniforge", "partial")
"""The old cache's other folders. Nothing in them is needed again."""
_MINIFORGE_RELEASE = r"\d+\.\d+\.\d+-\d+"


def _starts_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _is_listing(path: Path) -> bool:
    return _starts_with(path, b"format 1 crc ")


def _is_checked_download(folder: Path) -> bool:
    return bool(re.fullmatch(rb"\d+ \d+", (folder / ".checked").read_bytes()))


def _is_project_record(path: Path) -> bool:
    return path.name == f"{zlib.crc32(path.read_bytes()):08x}"


def _is_generated_index(folder: Path) -> bool:
    pages = [path for path in folder.rglob("*") if path.is_file()]
    return bool(pages) and all(path.read_bytes()[:8] in (b"", b"<a href=") for path in pages)


_ENTRIES: dict[str, tuple[str, Callable[[Path], bool]]] = {
    cache_layout.DOWNLOADS: ("[0-9a-f]{64}", _is_checked_download),
    cache_layout.UNPACKED: ("[0-9a-f]{24}", lambda entry: _is_listing(entry / "listing")),
    cache_layout.BUILT_WHEELS: ("[0-9a-f]{32}", lambda entry: _is_listing(entry / "listing")),
    cache_layout.GIT_CHECKOUTS: ("[0-9a-f]{40,64}", lambda entry: _is_listing(entry / ".git/envkit-listing")),
    cache_layout.PROJECTS: ("[0-9a-f]{8}", _is_project_record),
    cache_layout.INDEX_PAGES: ("[0-9a-f]{32}", lambda entry: _starts_with(entry, b"http")),
    cache_layout.GENERATED_INDEXES: ("[0-9a-f]{24}", _is_generated_index),
    cache_layout.MINIFORGE: (r"Miniforge3-.+\.sha256", lambda entry: entry.stat().st_size == 64),
}
"""For each folder, the form of an entry's name, and the test that envkit wrote the entry."""


def adopt_once(cache: Path) -> None:
    """Adopt the old entries, unless that was done before."""
    if not os.path.lexists(cache / _DONE):
        adopt(cache)


def adopt(cache: Path) -> None:
    """Move the old entries from beside `cache` into it. This is put off while envkit 0.1 is using them."""
    old = cache.parent
    with suppress(OSError):  # on a read-only disk, for example
        if any(map(is_held, _named(old / "leases", r"[0-9a-f]{12}-[0-9a-f]{6}\.lock"))):
            return
        moved = [_move_entries(old / folder, cache / folder) for folder in _ENTRIES]
        if any(moved) and _holds_only_a_cache(old, cache):
            _move_tool_folders(old, cache)
        (cache / _DONE).touch()


def _named(folder: Path, pattern: str) -> list[Path]:
    return [path for path in folder.glob("*") if re.fullmatch(pattern, path.name) and not is_link(path)]


def _move_entries(old_folder: Path, new_folder: Path) -> bool:
    """Move the entries that envkit wrote, and return whether there were any."""
    pattern, is_envkits = _ENTRIES[old_folder.name]
    has_moved = False
    for entry in _named(old_folder, pattern):
        with suppress(OSError):  # it has no record, or another user owns it
            if is_envkits(entry):
                _move(entry, new_folder / entry.name)
                has_moved = True
                if old_folder.name == cache_layout.UNPACKED:
                    entry.with_suffix(".lock").unlink(missing_ok=True)
    if has_moved:
        with suppress(OSError):  # the user has files in it too
            old_folder.rmdir()
    return has_moved


def _move(entry: Path, destination: Path) -> None:
    """Move the entry. If the cache has that entry already, leave it where `clean` will remove it."""
    if destination.exists():
        destination = destination.with_name(f".{os.urandom(4).hex()}.tmp")
    destination.parent.mkdir(exist_ok=True)
    entry.rename(destination)


def _holds_only_a_cache(old: Path, cache: Path) -> bool:
    """Return whether the user gave this folder to envkit alone, so that uv's files in it are envkit's."""
    expected = {cache.name, "leases.lock", *_TOOL_FOLDERS, *_UNUSED_FOLDERS}
    miniforge = old / cache_layout.MINIFORGE
    has_only_releases = set(miniforge.glob("*")) == set(_named(miniforge, _MINIFORGE_RELEASE))
    rest = [path for path in old.iterdir() if path.name not in expected]
    return has_only_releases and all(path.name in _ENTRIES and _holds_only_locks(path) for path in rest)


def _holds_only_locks(folder: Path) -> bool:
    return all(path.suffix == ".lock" for path in folder.iterdir())


def _move_tool_folders(old: Path, cache: Path) -> None:
    for name in _TOOL_FOLDERS:
        if (old / name).is_dir() and not is_link(old / name) and not (cache / name).exists():
            (old / name).rename(cache / name)
    # An installed Miniforge stops working when it moves, so it gets a name that `clean` removes.
    for installed in _named(old / cache_layout.MINIFORGE, _MINIFORGE_RELEASE):
        installed.rename(cache / f".miniforge-{os.urandom(4).hex()}")
