"""The projects that use this cache, so that `clean` in one spares the files of the others."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from envkit import settings


def remember(root: Path) -> None:
    path = settings.cache_dir() / "projects" / f"{zlib.crc32(bytes(root)):08x}"
    with suppress(OSError):  # whatever needs the cache will name the fault
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(root))


def projects() -> list[Path]:
    roots = (path.read_bytes() for path in settings.cache_dir().glob("projects/*") if path.is_file())
    return [Path(os.fsdecode(root)) for root in roots if root and b"\0" not in root]
