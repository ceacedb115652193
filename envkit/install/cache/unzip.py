"""Unpack a wheel. Inflating is most of a cold install, and zlib-ng is faster at it than `zipfile`."""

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
_LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of a member's name and extra field, which its data follows."""


def record_digest(sha256: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(sha256).rstrip(b"=").decode()


def unzip(wheel: Path, folder: Path) -> dict[str, str]:
    """Returns each file's digest: some wheels' own RECORD is wrong. Raises BadZipFile."""
    digests, made = {}, set()
    with wheel.open("rb") as raw, zipfile.ZipFile(raw) as archive:
        for member in archive.infolist():
            if member.is_dir():
                continue
            name = _safe_name(member.filename)
            if (parent := name.rpartition("/")[0]) not in made:
                (folder / parent).mkdir(parents=True, exist_ok=True)
                made.add(parent)
            is_program = member.external_attr >> 16 & 0o111 or parent.endswith(".data/scripts")
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
            sha256 = hashlib.sha256()
            with os.fdopen(os.open(f"{folder}/{name}", flags, 0o777 if is_program else 0o666), "wb") as file:
                for chunk in _content(archive, raw, member):
                    sha256.update(chunk)
                    file.write(chunk)
            digests[name] = record_digest(sha256.digest())
    return digests


def _safe_name(name: str) -> str:
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or name.startswith(("/", "\\")) or (":" in name and PureWindowsPath(name).drive):
        raise zipfile.BadZipFile(f"Its file {name} would lie outside the environment.")
    return "/".join(parts)


def _content(archive: zipfile.ZipFile, raw: BinaryIO, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.compress_type != zipfile.ZIP_DEFLATED:
        with archive.open(member) as file:
            yield from iter(lambda: file.read(_CHUNK), b"")
        return
    raw.seek(member.header_offset)
    inflater, left, crc = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS), member.compress_size, 0
    try:
        raw.seek(sum(_LOCAL_HEADER.unpack(raw.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
        while not inflater.eof:
            if not (packed := inflater.unconsumed_tail):
                packed = raw.read(min(left, _CHUNK))
                left -= len(packed)
            chunk = inflater.decompress(packed, 4 * _CHUNK)
            if not packed and not chunk:
                break
            crc = zlib_ng.crc32(chunk, crc)
            yield chunk
    except (struct.error, zlib_ng.error) as error:  # type: ignore[misc]  # its stub types it as an instance
        raise zipfile.BadZipFile(f"Its file {member.filename} is damaged: {error}") from None
    if crc != member.CRC:
        raise zipfile.BadZipFile(f"Its file {member.filename} is damaged.")
