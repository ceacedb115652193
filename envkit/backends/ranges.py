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
_TAIL_FRACTION = 0.05
"""A wheel's METADATA, RECORD and zip directory come last, and are seldom more than this much of it."""

# The zip format ends with a directory of the files, then in zip64 a locator, and then an end record.
_DIRECTORY_ENTRY, _ZIP64_LOCATOR, _END_RECORD = b"PK\x01\x02", b"PK\x06\x07", b"PK\x05\x06"
_ZIP64_LOCATOR_SIZE, _END_RECORD_SIZE = 20, 22
_METADATA_ENTRY = re.compile(_DIRECTORY_ENTRY + rb".{42}[\w.+!-]+\.dist-info/METADATA", re.DOTALL)
"""An entry has 42 bytes of fields between its signature and the file's name."""


class NoRangesError(Exception):
    """The server did not send the range that was asked for."""


class RemoteWheel(io.RawIOBase):
    """A wheel for zipfile to read METADATA from. Each part is fetched when it is first read."""

    def __init__(self, session: Session, url: str, size: int | None) -> None:
        """Fetch the end of the wheel, which most often holds all that is needed.

        Some servers reject `bytes=-N`, so the size must be known first. Passing it saves one request.
        """
        self._session, self._url = session, url
        self._parts: list[tuple[int, bytes]] = []
        self._position = 0
        if not size:
            size = self._download(0, _SMALLEST_REQUEST)
        self.size = size
        tail_size = max(_SMALLEST_REQUEST, min(int(self.size * _TAIL_FRACTION), _LARGEST_TAIL))
        tail_start = max(0, self.size - tail_size)
        if self._cached(tail_start, self.size) is None:
            self.size = self._download(tail_start, self.size)
        tail = self._cached(tail_start, self.size) or b""
        # The altered tail goes first, so that reads find it and not the real one.
        self._parts.insert(0, (tail_start, _with_short_directory(tail, tail_start)))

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
        if self._cached(start, end) is None:
            # zipfile reads backwards from the end and then forwards, so a margin on each side saves requests.
            self._download(max(0, start - _SMALLEST_REQUEST), min(end + _SMALLEST_REQUEST, self.size))
        content = self._cached(start, end)
        if content is None:
            raise NoRangesError
        self._position = end
        return content

    def _cached(self, start: int, end: int) -> bytes | None:
        """Return those bytes, if one earlier request brought them all."""
        for offset, content in self._parts:
            if offset <= start and end <= offset + len(content):
                return content[start - offset : end - offset]
        return None

    def _download(self, start: int, end: int) -> int:
        """Fetch the bytes from `start` up to `end`, and return the size of the whole file."""

        def keep(response: "Response") -> int:
            sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if response.status_code != 206 or not sent:
                raise NoRangesError
            content = response.raw.read(decode_content=True)  # `response.content` reads in small pieces
            self._parts.append((int(sent[1]), content))
            return int(sent[2])

        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        return self._session.http.fetch(self._url, keep, lambda: dict(headers))


def _with_short_directory(tail: bytes, tail_start: int) -> bytes:
    """Return the end of a wheel, changed to say that its zip directory starts at the entry of METADATA.

    zipfile would otherwise fetch and parse the entries of all the files, of which torch has 12,000. A zip64
    archive, or one with a comment, is left as it is.
    """
    end = len(tail) - _END_RECORD_SIZE
    entry = _METADATA_ENTRY.search(tail)
    is_zip64 = tail.startswith(_ZIP64_LOCATOR, end - _ZIP64_LOCATOR_SIZE)
    if not entry or is_zip64 or not tail.startswith(_END_RECORD, end):
        return tail
    # The end record closes with the directory's size, its offset, and the length of the comment.
    fields = struct.pack("<IIH", end - entry.start(), tail_start + entry.start(), 0)
    return tail[: -len(fields)] + fields
