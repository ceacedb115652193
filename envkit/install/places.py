"""Whether an environment can live at a path."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from envkit import progress
from envkit.errors import InputError
from envkit.files import holds_links

_LONGEST_PLAIN_PREFIX = 127 - len("#!/bin/python3.13t")
_LONGEST_WINDOWS_PATH = 259
_DEEPEST_FILE = 145
"""The length of the longest path in a Windows environment with torch 2.16, less its prefix."""


def check(prefix: Path) -> None:
    if why := _why_unusable(str(prefix)):
        hint = "Set ENVKIT_ENVS_DIR to a folder with a plainer path, or give --prefix one."
        raise InputError(f"an environment cannot live in {prefix.parent}", why, hint)
    if sys.platform != "win32" and not holds_links(prefix):
        why = "That disk has no symbolic links, and conda's packages are made with them."
        hint = "Set ENVKIT_ENVS_DIR to a folder on another disk, or give --prefix one."
        raise InputError(f"an environment cannot live in {prefix.parent}", why, hint)
    excess = len(str(prefix)) + _DEEPEST_FILE - _LONGEST_WINDOWS_PATH
    if excess > 0 and _limits_paths():
        progress.warn(
            f"{prefix} is {excess} characters too long for Windows: the deepest files of a package such as "
            f"torch would pass its limit of {_LONGEST_WINDOWS_PATH + 1}, and fail to install or import. "
            r"Set ENVKIT_ENVS_DIR to a short folder such as C:\envs, or turn on Windows' LongPathsEnabled."
        )


def _why_unusable(prefix: str) -> str | None:
    if os.pathsep in prefix:
        return f"Its {os.pathsep!r} separates the folders in PATH, so its programs would not be found."
    if sys.platform != "win32":
        # Where a script's first line cannot hold the path, it goes into a shell command in double quotes.
        is_in_shell = re.search(r"\s", prefix) or len(os.fsencode(prefix)) > _LONGEST_PLAIN_PREFIX
        if awkward := re.search(r"""['"\\\n$`]""" if is_in_shell else r"""['"\\\n]""", prefix):
            return (
                f"Conda packages paste their path into quoted strings, which its {awkward[0]!r} would break."
            )
    return None


def _limits_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
    return sys.platform == "win32"
