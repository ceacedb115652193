"""The layout of an image file: a squashfs, and then a zip with its description and the program to mount it.

A compute node may have neither a network nor squashfuse, and a copy in the cache would cost inodes. Programs
that read a squashfs ignore what follows it.
"""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envkit import progress
from envkit.errors import EnvkitError, InputError
from envkit.files import sha256_of
from envkit.install.layout import STATE_FOLDER

FORMAT = 1
RECORD = STATE_FOLDER / "image.json"
"""The prefix's own copy of the description, by which a process knows which image it is in."""
MOUNTER = "squashfuse_ll"
_INDEX = "image.json"
_MAGIC = b"hsqs"
_CHUNK = 1 << 22
_AGAIN = "Copy it again, or write a new one with `envkit image --format squashfs`."


@dataclass(frozen=True)
class ImageFile:
    """An image file, as its index describes it."""

    path: Path
    record: dict[str, Any]
    """Its target, platform, lock digests and project."""
    size: int
    """The length of the squashfs, which `sha256` covers."""
    sha256: str
    mounter: dict[str, bytes]
    """squashfuse and its libraries, by their names."""

    def check_content(self) -> None:
        """Read the whole squashfs, and raise if it is not what was written."""
        digest, left = hashlib.sha256(), self.size
        # There is no progress bar, since its thread would keep this process out of a new namespace.
        progress.say(f"Checking {self.path.name}...")
        with self.path.open("rb") as file:
            while chunk := file.read(min(_CHUNK, left)):
                digest.update(chunk)
                left -= len(chunk)
        if digest.hexdigest() != self.sha256:
            raise damaged(self.path, "Its content does not match the sha256 that it was written with.")


def append_index(path: Path, record: Mapping[str, Any], mounter: Mapping[str, bytes]) -> None:
    """Turn a squashfs into an image file."""
    index = {"format": FORMAT, "record": record, "size": path.stat().st_size, "sha256": sha256_of(path)}
    with zipfile.ZipFile(path, "a") as archive:
        for name, content in {_INDEX: json.dumps(index).encode(), **mounter}.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def is_image(path: Path) -> bool:
    """Return whether envkit wrote the file as an image."""
    try:
        read(path)
    except EnvkitError:
        return False
    return True


def read(path: Path) -> ImageFile:
    """Open an image file, and raise if it is cut short or is none."""
    if not path.is_file():
        hint = "Give --image a file that `envkit image --format squashfs` wrote."
        raise InputError(f"there is no image file at {path}", hint=hint)
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise InputError(f"{path} is not an image", "It is not a squashfs.", _AGAIN)
        try:
            with zipfile.ZipFile(file) as archive:
                index = json.loads(archive.read(_INDEX))
                if index["format"] > FORMAT:
                    why = f"It has format {index['format']}; this envkit reads up to {FORMAT}."
                    raise InputError(f"{path} was written by a newer envkit", why, "Upgrade envkit.")
                if archive.getinfo(_INDEX).header_offset != index["size"]:
                    raise damaged(path, "A part of it is missing.")
                mounter = {name: archive.read(name) for name in archive.namelist() if name != _INDEX}
                return ImageFile(path.resolve(), index["record"], index["size"], index["sha256"], mounter)
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, OSError, NotImplementedError):
            raise damaged(path, "It is cut short or corrupt, or envkit did not write it.") from None


def damaged(path: Path, why: str) -> EnvkitError:
    return EnvkitError(f"{path} is damaged", why, _AGAIN)
