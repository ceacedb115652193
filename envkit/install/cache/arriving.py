"""Unpack a wheel while it downloads, so that its archive is never written to the disk."""

import hashlib
import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from envkit import progress
from envkit.install.cache.unzip import Checksums, unzip
from envkit.net.session import Session

if TYPE_CHECKING:
    from requests import Response

_TAIL = 3_000_000
"""A zip file ends with its directory, which must be read first. That of torch takes 1.7 MB."""
_CHUNK = 1 << 18


class _NotInOnePass(Exception):
    """The server, the connection or the wheel does not let it be unpacked as it arrives."""


def unzip_on_arrival(
    session: Session, url: str, size: int, sha256: str, folder: Path, advance: progress.Advance
) -> Checksums | None:
    """Unpack the wheel at the URL into the folder, and check its hash.

    Return None if anything goes wrong, and leave the folder to be removed. An ordinary download can then
    resume, try other hosts and explain the fault.
    """
    import urllib3  # with requests, it takes a tenth of a second that an install from the cache can save

    wheel = _ArrivingWheel(max(size - _TAIL, 0), advance)
    file = cast(IO[bytes], wheel)

    def read_tail(response: "Response") -> bytes:
        if response.status_code != 206:
            raise _NotInOnePass
        return bytes(response.raw.read())

    def unpack(response: "Response") -> Checksums | None:
        wheel.body = response
        try:
            checksums = unzip(file, archive, folder)
            return checksums if wheel.sha256() == sha256 else None
        except urllib3.exceptions.HTTPError:
            return None  # `fetch` would try again, but the bytes that were read are gone

    def asking_for(first: int, end: int) -> dict[str, str]:
        return {"Range": f"bytes={first}-{end - 1}", "Accept-Encoding": "identity"}

    checksums = None
    advance(0, more=wheel.tail_start)
    # Until the hash is known, the bytes may be anything, and zipfile has many errors for those.
    with suppress(Exception):
        wheel.tail = session.http.fetch(url, read_tail, lambda: asking_for(wheel.tail_start, size))
        archive = zipfile.ZipFile(file)
        checksums = session.http.fetch(url, unpack, lambda: asking_for(0, wheel.tail_start))
    if not checksums:
        advance(-wheel.received, more=-wheel.tail_start)
    return checksums


class _ArrivingWheel(io.RawIOBase):
    """A file whose tail is in memory, and whose other bytes can be read once, in order, from a response."""

    def __init__(self, tail_start: int, advance: progress.Advance) -> None:
        self.tail_start, self.tail = tail_start, b""
        self.body: Response | None = None
        self.received = 0
        self._advance = advance
        self._digest = hashlib.sha256()
        self._chunk = b""
        """The bytes that arrived last."""
        self._position = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        end = self.tail_start + len(self.tail)
        self._position = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: end}[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self.tail_start + len(self.tail) if size < 0 else self._position + size
        parts = []
        while self._position < end and (part := self._bytes_up_to(end)):
            parts.append(part)
            self._position += len(part)
        return b"".join(parts)

    def sha256(self) -> str:
        """Return the hash of the whole file. It covers exactly the bytes that `read` gave."""
        while self.received < self.tail_start:
            self._receive()
        self._digest.update(self.tail)
        return self._digest.hexdigest()

    def _bytes_up_to(self, end: int) -> bytes:
        """Return as many of the bytes from the position up to `end` as lie together in memory."""
        if self._position >= self.tail_start:
            content, start = self.tail, self.tail_start
        else:
            while self.received <= self._position:
                self._receive()
            content, start = self._chunk, self.received - len(self._chunk)
        if self._position < start:
            raise _NotInOnePass
        return content[self._position - start : end - start]

    def _receive(self) -> None:
        self._chunk = self.body.raw.read(min(_CHUNK, self.tail_start - self.received)) if self.body else b""
        if not self._chunk:
            raise _NotInOnePass
        self._digest.update(self._chunk)
        self.received += len(self._chunk)
        self._advance(len(self._chunk))
