"""Where things are in a prefix. `run` imports this module, so it must stay quick to import."""

import os
import sys
from pathlib import Path

STATE_FOLDER = Path("conda-meta", "envkit")
CONDA_STATE = Path("conda-meta", "state")
"""The file from which `conda activate` reads an environment's variables."""
INSTALLED_LOCK = STATE_FOLDER / "lock.yml"
INVENTORY = STATE_FOLDER / "inventory.json"
SNAPSHOT = STATE_FOLDER / "snapshot.json"
IN_USE = STATE_FOLDER / "in-use"
"""Every running job holds a shared lock on this file."""
USE_MARKS = STATE_FOLDER / "used-on"
"""A generation's folder with an empty file for each machine, and each shell, that has used it."""
FORMER_DIGESTS = STATE_FOLDER / "former-digests"
"""The digests of the locks that a generation had before it was updated, one on each line."""
CACHE_ENTRIES = STATE_FOLDER / "cache-entries"
"""The cache's folder of each package, to which the prefix's Python adds the bytecode that it compiles."""
OWNER_RECORD = ".envkit-owner.json"
"""Lies in each generation under ENVKIT_ENVS_DIR from its start, and names the project that made it."""
SPARE_PROGRAMS = STATE_FOLDER / "compilers" / "bin"
"""The environment's gcc under its usual name. It goes last on PATH, for a machine that has none."""
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
PIN_MODULE = "_envkit_pin"
"""The name under which jobs/pin.py is installed. envkit's other modules have names that start with it."""


def python_in(prefix: Path) -> Path:
    return prefix / "python.exe" if sys.platform == "win32" else prefix / "bin" / "python"


def has_python(prefix: Path) -> bool:
    return os.access(python_in(prefix), os.X_OK)


def site_packages(prefix: Path) -> Path:
    if sys.platform == "win32":
        return prefix / "Lib" / "site-packages"
    for folder in prefix.glob("lib/python[23].*"):
        # conda also has lib/python3.1, as a link to the real folder.
        if not folder.is_symlink() and (folder / "os.py").exists():
            return folder / "site-packages"
    return prefix / "lib" / "site-packages"
