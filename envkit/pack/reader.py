"""Check a pack and put its packages in the store. No entry is ever extracted to the path that it names."""

import json
import lzma
import re
import shutil
import tarfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from envkit import progress
from envkit.errors import EnvkitError, InputError
from envkit.file_locks import exclusively
from envkit.files import naming, write_atomically
from envkit.hashing import CHUNK, HashingWriter
from envkit.lock.model import Lock
from envkit.lock.reader import NewerLockError, parse_lock
from envkit.miniforge.install import sha256_file
from envkit.net.session import Session
from envkit.net.store import HashMismatchError
from envkit.pack.format import (
    BUILT_ENTRY,
    FORMAT,
    INDEX,
    LARGEST_TEXT,
    LOCK,
    MINIFORGE,
    PROJECT,
    entry_of,
    stays_inside,
)
from envkit.workspace.project import Project

_AGAIN = "Copy it again, or write a new one with `envkit pack`."


@dataclass(frozen=True)
class Pack:
    lock: Lock
    manifest_name: str
    manifest: bytes
    built: dict[str, Path]
    """For each package that is installed from source, the wheel that was built of it."""
    named_files: dict[str, bytes]
    """The requirements files and scripts that the manifest names, by their paths from its folder."""

    def start_project(self, project: Project) -> None:
        """Give a project with no manifest the pack's, and the files that it names. Nothing is overwritten."""
        with project.exclusive():
            if project.path.exists():
                return
            for name, content in self.named_files.items():
                path = project.root / name
                # A link in the project may lead out of it.
                if not path.exists() and path.resolve().is_relative_to(project.root):
                    write_atomically(path, content)
            project.write_first_manifest(self.manifest)


def read_pack(session: Session, file: Path) -> Pack:
    """Check the pack, put its packages in the store, and return what installing it needs."""
    if not file.is_file():
        raise InputError(f"there is no pack at {file}", hint="Check the path given to --from-pack.")
    try:
        archive = tarfile.open(file, encoding="utf-8")  # noqa: SIM115
    except (tarfile.TarError, EOFError):
        raise InputError(f"{file} is not a pack", "It is not a tar file.", _AGAIN) from None
    with archive:
        try:
            return _Reader(session, file, archive).read()
        except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise _damaged(file, f"It is cut short or corrupt: {error}.") from None


def _damaged(file: Path, why: str) -> EnvkitError:
    return EnvkitError(f"{file} is damaged", why, _AGAIN)


class _Reader:
    def __init__(self, session: Session, file: Path, archive: tarfile.TarFile) -> None:
        self._session = session
        self._file = file
        self._archive = archive
        self._members: dict[str, tarfile.TarInfo] = {}
        self._hashes: dict[str, str] = {}

    def read(self) -> Pack:
        """Check every entry, put the packages in the store, and return the rest."""
        self._list_members()
        manifest_name, built = self._read_index()
        lock = self._lock()
        locked = self._locked_hashes(lock)
        self._require([*locked, *built.values(), PROJECT + manifest_name])
        for entry, sha256 in locked.items():
            if sha256 != self._hashes[entry]:
                raise self._mismatch(entry, f"The lock has {sha256}, and the pack {self._hashes[entry]}.")
        for name in built:
            if not lock.find(name, "pip"):
                raise _damaged(self._file, f"It has a wheel of {name}, which is not in its lock.")

        project_files = {}
        stored = {}
        total = sum(self._members[entry].size for entry in self._hashes)
        with progress.task(f"Checking {self._file.name}", total, "bytes") as advance:
            for entry in self._hashes:
                if entry in locked or entry in built.values():
                    stored[entry] = self._admit(entry)
                elif entry.startswith(PROJECT):
                    project_files[entry.removeprefix(PROJECT)] = self._text(entry)
                else:
                    self._check(entry)
                advance(self._members[entry].size)
        installer = lock.miniforge
        if installer and not installer.sha256 and MINIFORGE + installer.filename in locked:
            write_atomically(sha256_file(self._session, installer), locked[MINIFORGE + installer.filename])
        wheels = {name: stored[entry] for name, entry in built.items()}
        return Pack(lock, manifest_name, project_files.pop(manifest_name), wheels, project_files)

    def _locked_hashes(self, lock: Lock) -> dict[str, str]:
        """Return the sha256 that the lock expects of each entry that it names."""
        hashes = {entry_of(package): package.sha256 for package in lock.packages if package.is_download}
        # The build tools are there only if the other machine has to compile something.
        hashes |= {entry_of(tool): tool.sha256 for tool in lock.build_tools if entry_of(tool) in self._hashes}
        if lock.miniforge:
            entry = MINIFORGE + lock.miniforge.filename
            if entry in self._hashes:
                hashes[entry] = lock.miniforge.sha256 or self._hashes[entry]
        return hashes

    def _list_members(self) -> None:
        """Collect the tar's files by name, and refuse any entry that envkit would not have written."""
        for member in self._archive:
            # `tar cf pack.tar .` starts every name with ./
            name = member.name.removeprefix("./")
            if member.isdir() and (name == "." or stays_inside(name)):
                continue
            if not stays_inside(name):
                raise self._refusal(name, "would land outside the pack's folder")
            if not member.isfile():
                raise self._refusal(name, "is a link or a device, where a pack has only files")
            if self._members.setdefault(name, member) is not member:
                raise self._refusal(name, "occurs twice")

    def _read_index(self) -> tuple[str, dict[str, str]]:
        """Read the entries' hashes. Return the manifest's name, and the entry of each built wheel."""
        if INDEX not in self._members:
            raise InputError(f"{self._file} is not a pack", f"It holds no {INDEX}.", _AGAIN)
        try:
            index = json.loads(self._text(INDEX))
            if index["format"] > FORMAT:
                why = f"It has format {index['format']}; this envkit reads up to {FORMAT}."
                raise InputError(f"{self._file} was written by a newer envkit", why, "Upgrade envkit.")
            self._hashes = {name: facts["sha256"] for name, facts in index["files"].items()}
            manifest_name, built = index["manifest"], dict(index["built"])
            # These names become parts of paths on the disk.
            for name in (*self._hashes, manifest_name):
                if not stays_inside(name):
                    raise self._refusal(name, "would land outside the pack's folder")
            is_valid = (
                "/" not in manifest_name
                and all(re.fullmatch(r"[0-9a-f]{64}", sha256) for sha256 in self._hashes.values())
                and all(BUILT_ENTRY.fullmatch(entry) for entry in built.values())
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            is_valid = False
        if not is_valid:
            raise _damaged(self._file, f"Its {INDEX} cannot be read.")
        self._require([LOCK, *self._hashes])
        return manifest_name, built

    def _require(self, entries: list[str]) -> None:
        """Raise unless every entry is both listed in the index and present in the tar."""
        missing = sorted(set(entries) - (self._hashes.keys() & self._members.keys()))
        if missing:
            raise _damaged(self._file, "\n".join(["It is cut short, or lacks:", *missing]))

    def _lock(self) -> Lock:
        try:
            return parse_lock(self._text(LOCK), f"{self._file.name}/{LOCK}")
        except NewerLockError:
            raise
        except InputError as error:
            raise error.reworded(hint=_AGAIN) from None

    def _text(self, entry: str) -> bytes:
        """Return the checked content of a small entry."""
        if self._members[entry].size > LARGEST_TEXT:
            raise _damaged(self._file, f"Its {entry} is far too large.")
        chunks: list[bytes] = []
        self._copy(entry, chunks.append)
        return b"".join(chunks)

    def _admit(self, entry: str) -> Path:
        """Check an entry, put it in the store, and return its path there."""
        store = self._session.store
        sha256 = self._hashes[entry]
        filename = entry.rpartition("/")[2]
        partial = store.partial_path(sha256)
        with exclusively(partial.with_suffix(".lock"), "Waiting for another envkit that is storing a file"):
            if path := store.cached(sha256, filename):
                self._check(entry)  # so that damage to the pack shows whatever the cache holds
                return path
            try:
                with partial.open("wb") as file:
                    self._copy(entry, file.write)
                return store.admit(partial, sha256, filename)
            except OSError as error:
                raise naming(error, error.filename or partial) from error
            finally:
                partial.unlink(missing_ok=True)

    def _check(self, entry: str) -> None:
        self._copy(entry, lambda chunk: None)

    def _copy(self, entry: str, write: Callable[[bytes], object]) -> None:
        """Pass an entry's bytes to `write` in chunks, and then raise if they do not match its sha256."""
        source = self._archive.extractfile(self._members[entry])
        assert source
        hashing = HashingWriter(write)
        shutil.copyfileobj(source, hashing, CHUNK)
        if entry != INDEX and hashing.sha256 != self._hashes[entry]:
            raise self._mismatch(entry, f"expected {self._hashes[entry]}\n     got {hashing.sha256}")

    def _mismatch(self, entry: str, why: str) -> EnvkitError:
        return HashMismatchError(f"{entry} in {self._file} does not match its sha256", why, _AGAIN)

    def _refusal(self, name: str, fault: str) -> EnvkitError:
        hint = "envkit writes no such pack. Do not extract it, and ask where it came from."
        return InputError(f"{self._file} is refused", f"Its entry {name!r} {fault}.", hint)
