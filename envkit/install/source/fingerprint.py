"""Identify a local folder's content, so that what was compiled from it can be used again."""

import hashlib
import os
import re
from pathlib import Path

from envkit.files import is_link

_MAY_LOOK_ABOVE = re.compile(rb"""["'/]\.\.["'/]|\.parent\.parent|\.parents\b|dirname\(.*dirname\(|pardir""")
_RELATIVE_INCLUDE = re.compile(rb'#\s*include\s*"([^"\n]*\.\.[^"\n]*)"')


def fingerprint(folder: Path) -> str | None:
    """Return a hash of every file in a clean copy, or None if its build may read files outside it."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if ".git" in path.relative_to(folder).parts:
            continue
        if is_link(path) and not path.resolve().is_relative_to(folder):
            return None
        if not path.is_file():
            continue
        content = path.read_bytes()
        if _leads_outside(path, content, folder):
            return None
        digest.update(os.fsencode(path.relative_to(folder)) + b"\0" + hashlib.sha256(content).digest())
    return digest.hexdigest()


def _leads_outside(path: Path, content: bytes, folder: Path) -> bool:
    """Return whether a build script or a source file names a place outside the folder."""
    if path in (folder / "setup.py", folder / "CMakeLists.txt"):
        return bool(_MAY_LOOK_ABOVE.search(content))
    included = (
        os.path.normpath(path.parent / os.fsdecode(name)) for name in _RELATIVE_INCLUDE.findall(content)
    )
    return not all(Path(name).is_relative_to(folder) for name in included)
