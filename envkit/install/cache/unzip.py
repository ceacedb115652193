"""Unpack a wheel. Decompressing is most of a first install, and zlib-ng does it faster than `zipfile`."""

import base64
import hashlib
import os
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from zlib_ng import zlib_ng

_CHUNK = 1 << 20
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
_LOCAL_HEADER = struct.Struct("<26xHH")
"""A zip member's header. It ends with the lengths of the name and extra field that precede the data."""


def record_digest(sha256: bytes) -> str:
    """Return a raw sha256 in the form that a wheel's RECORD uses."""
    return "sha256=" + base64.urlsafe_b64encode(sha256).rstrip(b"=").decode()


def unzip(wheel: Path, folder: Path) -> dict[str, str]:
    """Unpack the wheel into the folder, and return each file's digest. Raises BadZipFile.

    The digests are computed here because the RECORD of some wheels is wrong.
    """
    digests = {}
    made_folders = set()
    with wheel.open("rb") as raw, zipfile.ZipFile(raw) as archive:
        for member in archive.infolist():
            if member.is_dir():
                continue
            name = _safe_name(member.filename)
            parent = name.rpartition("/")[0]
            if parent not in made_folders:
                (folder / parent).mkdir(parents=True, exist_ok=True)
                made_folders.add(parent)
            stored_mode = member.external_attr >> 16
            is_executable = stored_mode & 0o111 or parent.endswith(".data/scripts")
            mode = 0o777 if is_executable else 0o666
            sha256 = hashlib.sha256()
            with os.fdopen(os.open(f"{folder}/{name}", _NEW_FILE, mode), "wb") as file:
                for chunk in _content(archive, raw, member):
                    sha256.update(chunk)
                    file.write(chunk)
            digests[name] = record_digest(sha256.digest())
    return digests


def _safe_name(name: str) -> str:
    """Return a member's name as a plain relative path, and refuse one that would leave the folder."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    is_absolute = name.startswith(("/", "\\")) or (":" in name and PureWindowsPath(name).drive)
    if is_absolute or ".." in parts:
        raise zipfile.BadZipFile(f"Its file {name} would lie outside the environment.")
    return "/".join(parts)


def _content(archive: zipfile.ZipFile, raw: BinaryIO, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yield a member's bytes in chunks, and check its CRC. `raw` is the file that `archive` reads."""
    if member.compress_type != zipfile.ZIP_DEFLATED:
        with archive.open(member) as file:
            yield from iter(lambda: file.read(_CHUNK), b"")
        return
    raw.seek(member.header_offset)
    inflater = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
    unread = member.compress_size
    crc = 0
    try:
        raw.seek(sum(_LOCAL_HEADER.unpack(raw.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
        while not inflater.eof:
            packed = inflater.unconsumed_tail
            if not packed:
                packed = raw.read(min(unread, _CHUNK))
                unread -= len(packed)
            chunk = inflater.decompress(packed, 4 * _CHUNK)
            if not packed and not chunk:
                break
            crc = zlib_ng.crc32(chunk, crc)
            yield chunk
    except (struct.error, zlib_ng.error) as error:  # type: ignore[misc]  # its stub types it as an instance
        raise zipfile.BadZipFile(f"Its file {member.filename} is damaged: {error}") from None
    if crc != member.CRC:
        raise zipfile.BadZipFile(f"Its file {member.filename} is damaged.")
