"""Write the output file that the user named, and never replace anything but envkit's own earlier output."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from envkit.errors import InputError
from envkit.files import naming, replacing

CHECKSUM = "envkit checksum:"
"""Put this in a comment at the top of a text, and `with_checksum` writes the checksum after it."""
_WRITTEN_CHECKSUM = re.compile(rf"(?<={CHECKSUM}) \w+".encode())
_START_BYTES = 1000


@dataclass(frozen=True)
class OutputFile:
    """A path that the user named, and the kind of output that is to go there."""

    path: Path
    kind: str
    """What the output is called, such as "pack"."""
    is_of_kind: Callable[[Path], bool]
    """Tells whether an existing file is envkit's output of this kind."""

    def check(self) -> None:
        """Raise InputError if writing would lose something. Call it before slow work, to fail early."""
        path = self.path
        if not path.exists() or is_stream(path):
            return
        if path.is_file() and not path.stat().st_size:
            return
        if not path.is_file() or not self.is_of_kind(path):
            raise refusal(path, f"It is not an earlier {self.kind}.")
        if _is_edited(path):
            raise refusal(path, "It has been edited since envkit wrote it.")

    def write(self, text: str) -> None:
        with self.opened() as file:
            file.write(text.encode())

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Yield the file to write to. A regular file is replaced whole, and keeps its mode and symlinks."""
        self.check()
        if is_stream(self.path):
            descriptor = _standard_descriptor(self.path)
            with os.fdopen(os.dup(descriptor), "wb") if descriptor else self.path.open("wb") as stream:
                yield stream
            return
        real = Path(os.path.realpath(self.path))
        with replacing(real) as temporary:
            try:
                with temporary.open("wb") as file:
                    if real.exists():
                        shutil.copymode(real, temporary)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                if error.filename in (None, str(temporary)):
                    raise naming(error, self.path) from error
                raise


def refusal(path: Path, why: str) -> InputError:
    return InputError(f"will not replace {path}", why, "Choose another name, or delete the file first.")


def is_stream(path: Path) -> bool:
    """Return whether the path is a pipe, a device such as /dev/null, or this process's own output."""
    return path.is_fifo() or path.is_char_device() or bool(_standard_descriptor(path))


def _standard_descriptor(path: Path) -> int | None:
    """Return 1 or 2 if the path leads to standard output or error, which may be redirected to a file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if path.stat().st_ino and os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def start_of(path: Path) -> bytes:
    """Return the first bytes of a file, with plain line endings."""
    with path.open("rb") as file:
        return file.read(_START_BYTES).replace(b"\r\n", b"\n")


def with_checksum(text: str) -> str:
    """Return the text with its checksum after the first CHECKSUM, so that a later edit can be noticed."""
    return text.replace(CHECKSUM, f"{CHECKSUM} {_checksum(text.encode())}", 1)


def _checksum(content: bytes) -> str:
    """Hash the content, apart from the line endings and final blank lines that git and editors change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n").rstrip()).hexdigest()[:16]


def _is_edited(path: Path) -> bool:
    """Return whether the file has a checksum that no longer fits it."""
    written = _WRITTEN_CHECKSUM.search(start_of(path))
    if not written:
        return False
    return written[0].decode().strip() != _checksum(_WRITTEN_CHECKSUM.sub(b"", path.read_bytes(), count=1))
