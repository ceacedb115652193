"""Unpack a wheel. Decompressing is most of a first install, and zlib-ng does it faster than `zipfile`."""

import base64
import csv
import hashlib
import os
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from zlib_ng import zlib_ng

from envkit.files import sha256_of

_CHUNK = 1 << 18
_LARGEST_HASHED_FILE = 4_000_000
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
_LOCAL_HEADER = struct.Struct("<26xHH")
"""A zip member's header. It ends with the lengths of the name and extra field that precede the data."""
_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")
_DIGEST = re.compile(r"sha256=[\w-]{43}", re.ASCII)


class Checksums(NamedTuple):
    """What tells later whether a wheel's files have changed, by their paths."""

    digests: dict[str, str]
    """Each file's sha256, as a RECORD writes it."""
    crcs: dict[str, int]
    """The CRC-32 of each file whose digest was copied from the wheel's RECORD, which may be wrong."""


def record_digest(sha256: bytes) -> str:
    """Return a raw sha256 in the form that a wheel's RECORD uses."""
    return "sha256=" + base64.urlsafe_b64encode(sha256).rstrip(b"=").decode()


def digest_of(path: Path) -> str:
    return record_digest(bytes.fromhex(sha256_of(path)))


def unzip(wheel: IO[bytes], archive: zipfile.ZipFile, folder: Path) -> Checksums:
    """Unpack the archive, which was opened on `wheel`, reading it only forwards. Raises BadZipFile.

    The RECORD of some wheels is wrong, so files are hashed here. Large ones are not: the wheel's own hash
    covers them, and a second would add a sixth to the time of a CUDA install.
    """
    digests: dict[str, str] = {}
    large: dict[str, zipfile.ZipInfo] = {}
    made_folders = set()
    for member in sorted(archive.infolist(), key=lambda member: member.header_offset):
        if member.is_dir():
            continue
        name = _safe_name(member.filename)
        parent = name.rpartition("/")[0]
        if parent not in made_folders:
            (folder / parent).mkdir(parents=True, exist_ok=True)
            made_folders.add(parent)
        is_executable = member.external_attr >> 16 & 0o111 or parent.endswith(".data/scripts")
        is_large = member.file_size > _LARGEST_HASHED_FILE
        sha256 = hashlib.sha256()
        descriptor = os.open(f"{folder}/{name}", _NEW_FILE, 0o777 if is_executable else 0o666)
        try:
            for chunk in _content(archive, wheel, member):
                _write_all(descriptor, chunk)
                if not is_large:
                    sha256.update(chunk)
        finally:
            os.close(descriptor)
        digests[name] = record_digest(sha256.digest())
        large.pop(name, None)  # a name may come twice
        if is_large:
            large[name] = member

    stated = _stated_digests(folder, digests) if large else {}
    for name, member in large.items():
        digests[name] = stated.get((name, str(member.file_size))) or digest_of(folder / name)
    return Checksums(digests, {name: member.CRC for name, member in large.items()})


def _write_all(descriptor: int, content: bytes) -> None:
    """Write without a file object, which would cost four more system calls for each file."""
    written = os.write(descriptor, content)
    while written < len(content):
        written += os.write(descriptor, content[written:])


def _stated_digests(folder: Path, names: Iterable[str]) -> dict[tuple[str, str], str]:
    """Return the well-formed digests in an unpacked wheel's RECORD, by each file's path and size."""
    records = [folder / name for name in names if _RECORD.fullmatch(name)]
    lines = [line for record in records for line in record.read_text("utf-8", "replace").splitlines()]
    try:
        rows = [row for row in csv.reader(lines) if len(row) == 3]
    except csv.Error:
        return {}
    return {(path, size): digest for path, digest, size in rows if _DIGEST.fullmatch(digest)}


def _safe_name(name: str) -> str:
    """Return a member's name as a plain relative path, and refuse one that would leave the folder."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    is_absolute = name.startswith(("/", "\\")) or (":" in name and PureWindowsPath(name).drive)
    if is_absolute or ".." in parts:
        raise zipfile.BadZipFile(f"Its file {name} would lie outside the environment.")
    return "/".join(parts)


def _content(archive: zipfile.ZipFile, raw: IO[bytes], member: zipfile.ZipInfo) -> Iterator[bytes]:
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
