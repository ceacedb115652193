"""Open a remote wheel through HTTP ranges, without downloading it."""

import io
import re
import struct
from typing import TYPE_CHECKING

from envkit.net.session import Session

if TYPE_CHECKING:
    from requests import Response

_SMALLEST_REQUEST = 48_000
_LARGEST_TAIL = 256_000
_TAIL_SHARE = 20
"""A wheel's METADATA, RECORD and directory come last, and are seldom more than a twentieth of it."""

_METADATA_ENTRY = re.compile(rb"PK\x01\x02.{42}[\w.+!-]+\.dist-info/METADATA", re.DOTALL)
_END_RECORD_SIZE, _ZIP64_LOCATOR_SIZE = 22, 20


class NoRangesError(Exception):
    """The server answers a request for a part with the whole file."""


class RemoteWheel(io.RawIOBase):
    """A wheel for zipfile to read METADATA from. Each part is fetched when it is first read."""

    def __init__(self, session: Session, url: str, size: int | None) -> None:
        """Fetch the end of the wheel, which most often holds all that is needed.

        `size` spares a request where the index gives it, as not every server takes a range from the end.
        """
        self._session, self._url = session, url
        self._parts: list[tuple[int, bytes]] = []
        self._position = 0
        self.size = size or self._fetch(0, _SMALLEST_REQUEST)
        tail_size = max(_SMALLEST_REQUEST, min(self.size // _TAIL_SHARE, _LARGEST_TAIL))
        tail_start = max(0, self.size - tail_size)
        if self._fetched(tail_start, self.size) is None:
            self.size = self._fetch(tail_start, self.size)
        tail = self._fetched(tail_start, self.size) or b""
        self._parts.insert(0, (tail_start, _listing_from_metadata(tail, tail_start)))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}[whence]
        self._position = max(0, origin + offset)
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self.size if size < 0 else min(start + size, self.size)
        if start >= end:
            return b""
        if self._fetched(start, end) is None:
            # zipfile reads backwards from the end and then forwards, so a margin on each side saves requests.
            self._fetch(max(0, start - _SMALLEST_REQUEST), min(end + _SMALLEST_REQUEST, self.size))
        self._position = end
        return self._fetched(start, end) or b""

    def _fetched(self, start: int, end: int) -> bytes | None:
        """Return those bytes, if one earlier request brought them all."""
        for offset, content in self._parts:
            if offset <= start and end <= offset + len(content):
                return content[start - offset : end - offset]
        return None

    def _fetch(self, start: int, end: int) -> int:
        """Fetch the bytes from `start` up to `end`, and return the size of the whole file."""

        def keep(response: "Response") -> int:
            sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if response.status_code != 206 or not sent:
                raise NoRangesError
            self._parts.append((int(sent[1]), response.content))
            return int(sent[2])

        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        return self._session.http.fetch(self._url, keep, headers.copy)


def _listing_from_metadata(tail: bytes, tail_start: int) -> bytes:
    """Return the end of a wheel, changed to say that its directory starts at the entry of METADATA.

    zipfile would otherwise fetch and parse the entries of all the files, of which torch has 12,000. A zip64
    archive, or one with a comment, is left as it is.
    """
    end = len(tail) - _END_RECORD_SIZE
    entry = _METADATA_ENTRY.search(tail)
    is_zip64 = tail.startswith(b"PK\x06\x07", end - _ZIP64_LOCATOR_SIZE)
    if not entry or is_zip64 or not tail.startswith(b"PK\x05\x06", end):
        return tail
    # The end record closes with the directory's size, its offset, and the length of the comment.
    return tail[:-10] + struct.pack("<IIH", end - entry.start(), tail_start + entry.start(), 0)
