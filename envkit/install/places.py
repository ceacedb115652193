"""Check whether an environment can live at a path."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from envkit import progress
from envkit.errors import InputError
from envkit.files import holds_links

if sys.platform == "win32":
    import winreg

_LONGEST_PLAIN_PREFIX = 127 - len("#!/bin/python3.13t")
"""With a longer prefix, a script's first line would pass Linux's limit of 127 bytes."""
_LONGEST_WINDOWS_PATH = 259
_DEEPEST_FILE = 145
"""The length of the longest path in a Windows environment with torch 2.16, less its prefix."""


def check(prefix: Path) -> None:
    """Refuse a prefix in which conda packages would not work, and warn of one too long for Windows."""
    if why := _why_unusable(str(prefix)):
        hint = "Set ENVKIT_ENVS_DIR to a folder with a plainer path, or give --prefix one."
        raise InputError(f"an environment cannot live in {prefix.parent}", why, hint)
    if sys.platform != "win32" and not holds_links(prefix):
        why = "That disk has no symbolic links, and conda's packages are made with them."
        hint = "Set ENVKIT_ENVS_DIR to a folder on another disk, or give --prefix one."
        raise InputError(f"an environment cannot live in {prefix.parent}", why, hint)
    excess = len(str(prefix)) + _DEEPEST_FILE - _LONGEST_WINDOWS_PATH
    if excess > 0 and _has_path_limit():
        progress.warn(
            f"{prefix} is {excess} characters too long for Windows: the deepest files of a package such as "
            f"torch would pass its limit of {_LONGEST_WINDOWS_PATH + 1}, and fail to install or import. "
            r"Set ENVKIT_ENVS_DIR to a short folder such as C:\envs, or turn on Windows' LongPathsEnabled."
        )


def _why_unusable(prefix: str) -> str | None:
    """Return a sentence about a character in the path that would break the environment, if it has one."""
    if os.pathsep in prefix:
        return f"Its {os.pathsep!r} separates the folders in PATH, so its programs would not be found."
    if sys.platform != "win32":
        unsafe = "'\"\\\n"
        # Where a script's first line cannot hold the path, it goes into a shell command in double quotes.
        if re.search(r"\s", prefix) or len(os.fsencode(prefix)) > _LONGEST_PLAIN_PREFIX:
            unsafe += "$`"
        found = next((character for character in prefix if character in unsafe), None)
        if found:
            return f"Conda packages paste their path into quoted strings, which its {found!r} would break."
    return None


def _has_path_limit() -> bool:
    """Return whether this is a Windows that limits paths to 260 characters."""
    if sys.platform == "win32":
        place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
    return sys.platform == "win32"
