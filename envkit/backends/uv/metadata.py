"""What wheels state, from the copies of their metadata that a solve leaves in uv's cache."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from envkit.backends.uv.process import cache_dir
from envkit.lock.model import Package
from envkit.net.session import Session

# A MessagePack string starts with its length: in one byte, or in the byte after 0xd9.
_ON_TORCH = re.compile(rb"(?:([\xa0-\xbf])|\xd9(.))(?=torch[<>=~! ])", re.DOTALL)


def torch_under_extras(session: Session, packages: Iterable[Package]) -> dict[str, dict[str, Requirement]]:
    """For each package, the bound on torch that each of its extras states."""
    folders: dict[str, list[Path]] = {}
    for pattern in ("wheels-v*/pypi/*", "wheels-v*/index/*/*"):
        for folder in cache_dir(session).glob(pattern):
            folders.setdefault(folder.name, []).append(folder)
    found = {}
    for package in packages:
        entries = (
            e for folder in folders.get(package.name, ()) for e in folder.glob(f"{package.version}-*.msgpack")
        )
        if newest := max(entries, key=lambda entry: entry.stat().st_mtime, default=None):
            found[package.name] = _bounds(newest.read_bytes())
    return found


def _bounds(entry: bytes) -> dict[str, Requirement]:
    found: dict[str, Requirement] = {}
    for start in _ON_TORCH.finditer(entry):
        length = start[1][0] - 0xA0 if start[1] else start[2][0]
        text = entry[start.end() : start.end() + length].decode(errors="replace")
        with suppress(InvalidRequirement):
            found |= dict.fromkeys(re.findall(r"extra == '([^']+)'", text), Requirement(text))
    return found
