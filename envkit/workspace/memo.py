"""Remember an answer in the cache, with a stamp of each path that it depends on.

`run` and the shells must start quickly, so they work an answer out again only when one of those changes.
"""

import stat
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import envkit
from envkit import cache_layout, settings
from envkit.errors import EnvkitError
from envkit.files import read_versioned_json, write_json

FORMAT = 2
_LARGEST_FILE_TO_READ = 4_000_000


class Memo:
    """The remembered answer to one question."""

    def __init__(self, question: str, details: str = "") -> None:
        """An answer for other `details` is replaced, where one for another `question` is kept beside it."""
        name = f"{zlib.crc32(question.encode(errors='replace')):08x}"
        self._path = settings.cache_dir() / cache_layout.MEMOS / name
        # Another release of envkit may judge the same files differently.
        self._key = f"{envkit.__version__} {Path(__file__).stat().st_mtime_ns} {question} {details}"
        self._stamps: dict[str, str] = {}

    @cached_property
    def _record(self) -> dict[str, Any]:
        with suppress(EnvkitError):
            return read_versioned_json(self._path, FORMAT) or {}
        return {}

    def current(self) -> Mapping[str, Any]:
        """Return the answer if nothing that it depends on has changed, and otherwise an empty mapping."""
        stamps = self._record.get("stamps")
        if self._record.get("key") != self._key or not isinstance(stamps, dict):
            return {}
        return self.last() if all(_stamp(Path(path)) == stamp for path, stamp in stamps.items()) else {}

    def last(self) -> Mapping[str, Any]:
        """Return the answer, whether or not it still holds."""
        answer = self._record.get("answer")
        return answer if isinstance(answer, dict) else {}

    def watch(self, paths: Iterable[Path]) -> None:
        """Stamp paths for the next answer. Do it before reading them, so that no edit is missed."""
        self._stamps = {str(path): _stamp(path) for path in paths} | self._stamps

    def store(self, answer: Mapping[str, Any]) -> None:
        with suppress(OSError):  # the cache may be read-only
            write_json(
                self._path, {"format": FORMAT, "key": self._key, "stamps": self._stamps, "answer": answer}
            )


def _stamp(path: Path) -> str:
    """Return text that changes with a file's content, or when a folder gains or loses an entry."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode) or status.st_size > _LARGEST_FILE_TO_READ:
            return f"{status.st_size} {status.st_mtime_ns}"
        return f"{status.st_size} {zlib.crc32(path.read_bytes())}"
    except OSError:
        return "absent"
