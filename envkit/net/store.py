"""The cache of downloaded files, each in a folder named by its sha256 and checked on the way in."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import progress, settings
from envkit.errors import EnvkitError, NetworkError
from envkit.files import sha256_of

if TYPE_CHECKING:
    import requests

_CHUNK = 1 << 20
_STAMP = ".checked"


class HashMismatchError(EnvkitError):
    pass


def root() -> Path:
    return settings.cache_dir() / "files"


def _state(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def cached(sha256: str, filename: str) -> Path | None:
    """The stored file if it is whole. It is hashed again only if it changed since it was last checked."""
    path = root() / sha256 / filename
    if not sha256 or not path.is_file():
        return None
    stamp = path.with_name(_STAMP)
    if not stamp.exists() or stamp.read_bytes() != _state(path).encode():
        if sha256_of(path) != sha256:
            progress.warn(f"{filename} is corrupt in the cache, so it is discarded")
            path.unlink(missing_ok=True)
            return None
        stamp.write_text(_state(path))
    os.utime(path.parent)  # tells `clean` when it was last used
    return path


def admit(file: Path, sha256: str, filename: str) -> Path:
    """Move a file whose hash has been checked into the store."""
    path = root() / sha256 / filename
    path.parent.mkdir(parents=True, exist_ok=True)
    file.replace(path)
    path.with_name(_STAMP).write_text(_state(path))
    return path


def partial_path(key: str) -> Path:
    folder = settings.cache_dir() / "partial"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / key


def fetch(urls: Sequence[str], sha256: str, filename: str, advance: progress.Advance) -> Path:
    """The file from the store, or else from the first URL that delivers. An empty `sha256` takes any."""
    from filelock import FileLock

    partial = partial_path(sha256 or hashlib.sha256(urls[0].encode()).hexdigest())
    with FileLock(partial.with_suffix(".lock")):
        if path := cached(sha256, filename):
            return path
        failures = []
        for url in urls:
            try:
                return admit(partial, _download(url, partial, sha256, filename, advance), filename)
            except NetworkError as error:
                failures.append(error)
        raise failures[0]


def _download(url: str, partial: Path, sha256: str, filename: str, advance: progress.Advance) -> str:
    from envkit.net import http

    # Bytes left by an earlier process are worth keeping only when a hash will vouch for them.
    resumed = bool(sha256) and partial.exists()
    transfer = _Transfer(partial, advance, resume=resumed)
    try:
        found = http.fetch(url, transfer.consume, transfer.headers)
    except OSError as error:
        error.filename = error.filename or str(partial)
        raise
    if found == sha256 or not sha256:
        return found
    with partial.open("rb") as file:
        is_page = file.read(64).lstrip().lower().startswith((b"<!doctype", b"<html"))
    partial.unlink()
    if resumed:
        return _download(url, partial, sha256, filename, advance)
    kind = ", a web page such as a login" * is_page
    raise HashMismatchError(
        f"{filename} from {http.host_of(url)} does not match its sha256",
        f"expected {sha256}\n     got {found} ({transfer.size:,} bytes{kind})",
        "It was not used. Try again, or from another mirror. If the publisher replaced the file, "
        "`envkit lock --update` takes the new one.",
    )


class _Transfer:
    """Appends to a partial file over as many requests as it takes, hashing as it goes."""

    def __init__(self, partial: Path, advance: progress.Advance, resume: bool) -> None:
        self._partial, self._advance = partial, advance
        self._digest = hashlib.sha256()
        self._announced = False
        self.size = self._furthest = 0
        if resume:
            with partial.open("rb") as file:
                self._digest = hashlib.file_digest(file, "sha256")
                self.size = self._furthest = file.tell()

    def headers(self) -> dict[str, str]:
        return {"Accept-Encoding": "identity"} | ({"Range": f"bytes={self.size}-"} if self.size else {})

    def consume(self, response: "requests.Response") -> str:
        import urllib3

        from envkit.net import http

        if response.status_code == 416:  # nothing lies beyond what is here
            return self._digest.hexdigest()
        if response.status_code != 206:
            self._advance(-self.size if self._announced else 0)
            self._digest, self.size = hashlib.sha256(), 0
        if not self._announced:
            self._announced = True
            self._advance(self.size, more=self.size + (response.raw.length_remaining or 0))
        with self._partial.open("ab" if self.size else "wb") as file:
            try:
                while chunk := response.raw.read(_CHUNK):
                    file.write(chunk)
                    self._digest.update(chunk)
                    self.size += len(chunk)
                    self._advance(len(chunk))
            except urllib3.exceptions.HTTPError as error:
                progressed, self._furthest = self.size > self._furthest, max(self.size, self._furthest)
                raise http.Interrupted(http.describe(error), progressed) from None
        return self._digest.hexdigest()
