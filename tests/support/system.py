"""What differs between the systems that the tests run on."""

import json
import os
import platform
import sys
from pathlib import Path

import pytest

from support.torch_index import ARM, INTEL_MAC, LINUX, MAC, WINDOWS

IS_WINDOWS = sys.platform == "win32"
TARGET, SUBDIR, WHEEL_PLATFORM = {
    ("linux", "x86_64"): ("linux-cpu", "linux-64", LINUX),
    ("linux", "aarch64"): ("linux-arm-cpu", "linux-aarch64", ARM),
    ("darwin", "arm64"): ("m1", "osx-arm64", MAC),
    ("darwin", "x86_64"): ("mac-intel", "osx-64", INTEL_MAC),
    ("win32", ""): ("win-cpu", "win-64", WINDOWS),
}[sys.platform, "" if IS_WINDOWS else platform.machine()]
LOCK_FILE = f"{TARGET}.conda-lock.yml"
SITE_PACKAGES = "Lib/site-packages" if IS_WINDOWS else "lib/python3.12/site-packages"
NOTHING = ("python", "-S", "-c", "")
"""A command that does nothing, where Windows has no `true`."""
WITHOUT_ROOTS_POWER = (
    ["setpriv", "--bounding-set=-dac_override"] if sys.platform == "linux" and os.geteuid() == 0 else []
)
"""Goes before a command that must heed permissions."""
# As on Windows, a junction that fails leaves an empty folder.
ENVKIT_WITHOUT_LINKS = """
import errno, os, sys
from envkit.cli.main import main

def hook(event, arguments):
    if event in ("os.symlink", "_winapi.CreateJunction") and ".envkit" in str(arguments[1]):
        os.mkdir(arguments[1])
        raise OSError(errno.EPERM, "Operation not permitted")

sys.addaudithook(hook)
main()
"""


def _is_wine():
    if not IS_WINDOWS:
        return False
    import ctypes

    return hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


IS_WINE = _is_wine()

posix_only = pytest.mark.skipif(IS_WINDOWS, reason="it needs POSIX signals, shells or permissions")
windows_only = pytest.mark.skipif(not IS_WINDOWS, reason="it needs Windows; scripts/emulate.py has Wine")
x86_linux_only = pytest.mark.skipif(SUBDIR != "linux-64", reason="it describes an x86-64 Linux machine")
needs_links = pytest.mark.skipif(IS_WINE, reason="Wine has no junctions")
needs_conda_forge = pytest.mark.skipif(IS_WINE, reason="under Wine, rattler cannot check a certificate")


def python_in(prefix):
    return Path(prefix, "python.exe" if IS_WINDOWS else "bin/python")


def program_in(prefix, name):
    return Path(prefix, f"Scripts/{name}.exe" if IS_WINDOWS else f"bin/{name}")


def through_link(path):
    """The path itself, or on a disk without links the folder that this file names."""
    while path.is_file():
        path = path.parent / json.loads(path.read_bytes())["folder"]
    return path
