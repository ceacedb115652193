"""Read what a wheel requires from its METADATA, with as little of the wheel as the server allows."""

import re
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from envkit import parallel, progress
from envkit.backends.ranges import NoRangesError, RemoteWheel
from envkit.backends.remembered import remembered
from envkit.errors import EnvkitError
from envkit.lock.licenses import license_in
from envkit.net.pages import Link
from envkit.net.session import Session

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_REQUIREMENT_HEADER = re.compile(rb"(?im)^Requires-Dist:(.*(?:\n[ \t].*)*)")
"""The header's value, which may go on over indented lines."""


@dataclass(frozen=True)
class WheelMetadata:
    """What was read from one wheel."""

    requires: list[str]
    """Its Requires-Dist lines, unparsed."""
    size: int | None = None
    built: str | None = None
    """The date of METADATA in the archive. Reproducible builds state a day long before the true one."""
    license: str | None = None


class MetadataReader:
    """Reads each remote wheel once, however many targets lock it, and keeps the result in the cache."""

    def __init__(self, session: Session) -> None:
        self._session, self._once = session, parallel.Once()

    def read(self, link: Link, size: int | None = None) -> WheelMetadata:
        """Read the wheel from the cache or its server. Raise NetworkError if neither has it."""
        key = f"{link.url} {link.sha256}"  # nightlies are listed without a hash
        read = partial(remembered, self._session, key, WheelMetadata, lambda: self._fetch(link, size))
        return self._once.future(link, read).result()

    def _fetch(self, link: Link, size: int | None) -> WheelMetadata:
        session = self._session
        if stored := session.store.cached(link.sha256, link.filename):
            return read_local_wheel(stored)
        if link.has_metadata:
            text = session.http.fetch(f"{link.url}.metadata", lambda response: response.content)
            return WheelMetadata(_requires_in(text), license=license_in(text.decode(errors="replace")))
        try:
            remote = RemoteWheel(session, link.url, size)
            return _read_wheel(cast(IO[bytes], remote), remote.size, link.filename)
        except NoRangesError:
            return read_local_wheel(
                session.store.fetch([link.url], link.sha256, link.filename, progress.ignore)
            )


def read_local_wheel(path: Path) -> WheelMetadata:
    """Read a wheel that is on disk."""
    with path.open("rb") as file:
        return _read_wheel(file, path.stat().st_size, path.name)


def _read_wheel(file: IO[bytes], size: int, filename: str) -> WheelMetadata:
    try:
        with zipfile.ZipFile(file) as wheel:
            entry = wheel.getinfo(next(filter(_METADATA.fullmatch, reversed(wheel.namelist())), "METADATA"))
            text = wheel.read(entry)
    except (zipfile.BadZipFile, KeyError) as error:
        hint = "Try again, or from another mirror. If the wheel itself is damaged, pin another release."
        raise EnvkitError(f"cannot read the metadata of {filename}", str(error), hint) from None
    year, month, day = entry.date_time[:3]
    return WheelMetadata(
        _requires_in(text), size, f"{year}-{month:02}-{day:02}", license_in(text.decode(errors="replace"))
    )


def _requires_in(text: bytes) -> list[str]:
    """Return the Requires-Dist lines of a METADATA file."""
    # The description and the other headers are most of the file, and parsing them would slow a lock.
    headers = re.split(rb"\r?\n\r?\n", text, maxsplit=1)[0]
    return [
        " ".join(value.decode(errors="replace").split()) for value in _REQUIREMENT_HEADER.findall(headers)
    ]
