"""The store: the cache's downloaded files, each checked on arrival and filed under its sha256."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import advice, cache_layout, progress
from envkit.errors import EnvkitError, NetworkError
from envkit.file_locks import exclusively
from envkit.files import discard, sha256_of
from envkit.net.mirrors import host_of

if TYPE_CHECKING:
    from requests import Response

    from envkit.net.session import Session

_STAMP = ".checked"
"""Lies beside a stored file, and holds the size and time that the file had when it was last hashed."""


class HashMismatchError(EnvkitError):
    """A file is not the one that its sha256 names."""


class TooLargeError(Exception):
    """A file has more bytes than the caller wants stored."""

    def __init__(self, url: str, size: int) -> None:
        super().__init__(url, size)
        self.url, self.size = url, size


def _size_and_time(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _is_stamped(path: Path) -> bool:
    """Return whether the file is unchanged since it was last hashed."""
    try:
        return path.with_name(_STAMP).read_bytes() == _size_and_time(path).encode()
    except OSError:
        return False


def _stamp(path: Path) -> None:
    with suppress(OSError):  # it only saves hashing the file again
        path.with_name(_STAMP).write_text(_size_and_time(path))


class Store:
    def __init__(self, session: "Session") -> None:
        self._session = session

    @property
    def root(self) -> Path:
        return self._session.cache / cache_layout.DOWNLOADS

    def path_of(self, sha256: str, filename: str) -> Path:
        return self.root / sha256 / filename

    def forget_check(self, sha256: str) -> None:
        """Make `cached` hash the file again the next time that it is asked for."""
        discard(self.root / sha256 / _STAMP)

    def cached(self, sha256: str, filename: str) -> Path | None:
        """Return the stored file if it is intact. It is hashed again only if its size or time has changed."""
        path = self.path_of(sha256, filename)
        if not sha256 or not path.is_file():
            return None
        if not _is_stamped(path):
            if sha256_of(path) != sha256:
                progress.warn(f"{filename} is corrupt in the cache, so it is discarded")
                path.unlink(missing_ok=True)
                return None
            _stamp(path)
        os.utime(path.parent)  # tells `clean` when it was last used
        return path

    def admit(self, file: Path, sha256: str, filename: str) -> Path:
        """Move a file whose hash has been checked into the store."""
        path = self.path_of(sha256, filename)
        if path.is_dir() or path.parent.is_file():
            discard(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        file.replace(path)
        _stamp(path)
        return path

    def partial_path(self, key: str) -> Path:
        """Return a place for a file that is not yet complete and checked."""
        folder = self._session.cache / cache_layout.PARTIAL_DOWNLOADS
        folder.mkdir(parents=True, exist_ok=True)
        return folder / key

    def fetch(
        self, urls: Sequence[str], sha256: str, filename: str, advance: progress.Advance, largest: float = inf
    ) -> Path:
        """Return the stored file, after downloading it from the first URL that works if it is absent.

        If `sha256` is empty, any content is accepted, and the name of the file's folder is its hash. Raises
        TooLargeError before it downloads more than `largest` bytes, unless an earlier process has begun to.
        """
        with self._partial_file(urls, sha256, filename) as partial:
            if path := self.cached(sha256, filename):
                return path
            found = self._download_any(urls, partial, sha256, filename, advance, largest)
            return self.admit(partial, found, filename)

    @contextmanager
    def borrowing(
        self, urls: Sequence[str], sha256: str, filename: str, advance: progress.Advance
    ) -> Iterator[Path]:
        """Download and check a file as `fetch` does, for use during the block. It is not stored."""
        with self._partial_file(urls, sha256, filename) as partial:
            self._download_any(urls, partial, sha256, filename, advance, inf)
            yield partial
            partial.unlink()

    @contextmanager
    def _partial_file(self, urls: Sequence[str], sha256: str, filename: str) -> Iterator[Path]:
        """Yield the place to download a file to, and keep other processes away from it."""
        partial = self.partial_path(sha256 or hashlib.sha256(urls[0].encode()).hexdigest())
        with exclusively(partial.with_suffix(".lock"), f"Waiting for another download of {filename}"):
            yield partial

    def _download_any(
        self,
        urls: Sequence[str],
        partial: Path,
        sha256: str,
        filename: str,
        advance: progress.Advance,
        largest: float,
    ) -> str:
        """Download from the first URL that works, and return the file's sha256."""
        failures = []
        for url in urls:
            try:
                return self._download(url, partial, sha256, filename, advance, largest)
            except NetworkError as error:
                failures.append(error)
        raise failures[0]

    def _download(
        self, url: str, partial: Path, sha256: str, filename: str, advance: progress.Advance, largest: float
    ) -> str:
        """Download the URL into `partial`, check it, and return its sha256."""
        # This imports requests, which takes a tenth of a second that an install from the cache can save.
        from envkit.net.transfer import Transfer

        # What an earlier process left is used only if there is a hash to check the result against.
        resumed = bool(sha256) and partial.exists()
        transfer = Transfer(partial, advance, resume=resumed)

        def consume(response: "Response") -> str:
            size = response.raw.length_remaining or 0
            if size > largest and not transfer.size:
                raise TooLargeError(url, size)
            return transfer.consume(response)

        try:
            found = self._session.http.fetch(url, consume, transfer.headers)
        except OSError as error:
            raise OSError(error.errno, error.strerror, error.filename or str(partial)) from error
        if found == sha256 or not sha256:
            return found
        with partial.open("rb") as file:
            is_web_page = file.read(64).lstrip().lower().startswith((b"<!doctype", b"<html"))
        partial.unlink()
        if resumed:
            return self._download(url, partial, sha256, filename, advance, largest)
        kind = ", a web page such as a login" if is_web_page else ""
        raise HashMismatchError(
            f"{filename} from {host_of(url)} does not match its sha256",
            f"expected {sha256}\n     got {found} ({transfer.size:,} bytes{kind})",
            "It was not used. Try again, or from another mirror. If the publisher replaced the file, "
            f"{advice.command('lock --update')} takes the new one.",
        )
