"""File operations that must survive a kill half-way."""

import json
import os
import stat
import sys
from pathlib import Path
from typing import Any

from envkit.errors import EnvkitError


def sibling_temp(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = sibling_temp(path)
    try:
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        if temporary.exists():
            temporary.unlink()


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2) + "\n")


def read_versioned_json(path: Path, newest_format: int) -> dict[str, Any] | None:
    """One of envkit's own records, or None when it is absent or unreadable."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    if record["format"] > newest_format:
        raise EnvkitError(
            f"{path} was written by a newer envkit",
            f"It has format {record['format']}; this envkit reads up to {newest_format}.",
            "Upgrade envkit.",
        )
    return record


def sha256_of(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remove_tree(path: Path) -> None:
    import shutil

    if sys.platform == "win32":
        # Windows will not delete read-only files, which git and some packages leave.
        for folder, _, names in os.walk(path):
            for name in names:
                Path(folder, name).chmod(stat.S_IWRITE)
    shutil.rmtree(path, ignore_errors=True)
