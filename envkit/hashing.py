"""Hash bytes as they are written, so that a large file need not be read again."""

import hashlib
from collections.abc import Callable

from envkit import parallel

CHUNK = 1 << 22
"""How many bytes to copy at a time."""
_WORTH_A_THREAD = 1 << 20


class HashingWriter:
    """A file to write to, which passes its bytes on to a function and keeps their sha256."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._digest = hashlib.sha256()
        self._size = 0

    def write(self, data: bytes) -> int:
        """Pass the bytes on. A large chunk is hashed meanwhile, on another processor."""
        if len(data) < _WORTH_A_THREAD:
            self._digest.update(data)
            self._write(data)
        else:
            (hashed,) = parallel.start(self._digest.update, [data])
            self._write(data)
            hashed.result()
        self._size += len(data)
        return len(data)

    def tell(self) -> int:
        return self._size

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()
