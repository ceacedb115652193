"""A Python to run jobs in, envkit's or not."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from envkit.errors import InputError
from envkit.install.activation import DIGEST_VARIABLE, activated
from envkit.install.layout import INSTALLED_LOCK, STATE_FOLDER, python_in
from envkit.lock.model import Lock
from envkit.lock.reader import read_lock


@dataclass(frozen=True)
class Runtime:
    python: Path
    environ: dict[str, str]
    """Every variable that the child process should have."""
    lock: Lock | None = None
    """What envkit installed here, if it did."""
    state_dir: Path | None = None
    """Where records about this environment are kept, if it is envkit's."""


def runtime_of_prefix(prefix: Path, lock: Lock) -> Runtime:
    environ = activated(prefix, strict=False) | {DIGEST_VARIABLE: lock.digest}
    return Runtime(python_in(prefix), environ, lock, prefix / STATE_FOLDER)


def runtime_of_python(given: str) -> Runtime:
    """`given` is an interpreter's path, its name on PATH, or the folder of an environment."""
    path = Path(given).expanduser()
    inside = (python_in(path), path / "Scripts" / "python.exe") if path.is_dir() else (path,)
    found = next(filter(None, (shutil.which(str(candidate.absolute())) for candidate in inside)), None)
    if not (found := found or shutil.which(given)):
        raise InputError(
            f"no Python at {given}",
            "It is neither a program that can be run nor the folder of an environment.",
            "Pass the path of the environment's python.",
        )
    # Resolve the folder alone: a virtual environment's python is a link that must keep its own place.
    python = Path(found).parent.resolve() / Path(found).name
    prefix = next((folder for folder in python.parents[:2] if (folder / "conda-meta").is_dir()), None)
    if prefix is None:
        return Runtime(python, dict(os.environ))
    installed = prefix / INSTALLED_LOCK
    if not installed.exists():
        return Runtime(python, activated(prefix, strict=False))
    return runtime_of_prefix(prefix, read_lock(installed))
