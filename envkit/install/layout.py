"""Where things lie in a prefix. Cheap to import."""

import os
import sys
from pathlib import Path

STATE_FOLDER = Path("conda-meta", "envkit")
CONDA_STATE = Path("conda-meta", "state")
INSTALLED_LOCK = STATE_FOLDER / "lock.yml"
INVENTORY = STATE_FOLDER / "inventory.json"
IN_USE = STATE_FOLDER / "in-use"
"""Every running job holds a shared lock on this file."""
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
PIN_MODULE = "_envkit_pin"


def python_in(prefix: Path) -> Path:
    return prefix / "python.exe" if sys.platform == "win32" else prefix / "bin" / "python"


def has_python(prefix: Path) -> bool:
    return os.access(python_in(prefix), os.X_OK)


def site_packages(prefix: Path) -> Path:
    if sys.platform == "win32":
        return prefix / "Lib" / "site-packages"
    # conda links lib/python3.1 to the real folder.
    folders = (folder for folder in prefix.glob("lib/python[23].*") if not folder.is_symlink())
    standard = next((folder for folder in folders if (folder / "os.py").exists()), prefix / "lib")
    return standard / "site-packages"
