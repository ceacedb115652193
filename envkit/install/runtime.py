"""A Python environment, envkit's or not, and the one way to run the user's command in it."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from envkit.errors import InputError
from envkit.install.activation import activated, find_program, lock_variables
from envkit.install.layout import INSTALLED_LOCK, STATE_FOLDER, python_in
from envkit.lock.model import Lock
from envkit.lock.reader import read_lock
from envkit.processes import Family


@dataclass(frozen=True)
class Runtime:
    python: Path
    environ: dict[str, str]
    """Every variable that a child process should have."""
    lock: Lock | None = None
    """What envkit installed here, if it did."""
    state_dir: Path | None = None
    """Where records about this environment are kept, if it is envkit's."""

    def run(
        self,
        command: Sequence[str],
        *,
        stdout: IO[bytes] | int,
        stderr: IO[bytes] | None = None,
        cwd: Path | None = None,
        variables: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> int | None:
        """Run the command with no input, and return its exit code, or None if it outlasted `timeout`.

        Whatever it started is stopped when it ends. Raises InputError if there is no such program.
        """
        name, *arguments = command
        environ = self.environ | dict(variables or {})
        if cwd and Path(name).name != name:
            name = str(cwd / name)
        process = Family(
            [find_program(name, environ, "the environment"), *arguments],
            # In a session of its own, its orphans can be stopped, but a debugger cannot use the terminal.
            own_session=timeout is not None,
            cwd=cwd,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
        )
        try:
            return process.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            process.stop()


def runtime_of_prefix(prefix: Path, lock: Lock, strict: bool = False) -> Runtime:
    """Return the runtime of a prefix of envkit's. If `strict`, an unset run-variable is an error."""
    environ = activated(prefix, strict) | lock_variables(prefix, lock.digest)
    return Runtime(python_in(prefix), environ, lock, prefix / STATE_FOLDER)


def runtime_of_python(given: str) -> Runtime:
    """Return the runtime that --python names: an interpreter's path, its name on PATH, or its environment."""
    path = Path(given).expanduser()
    candidates = [python_in(path), path / "Scripts" / "python.exe"] if path.is_dir() else [path]
    names = [*(str(candidate.absolute()) for candidate in candidates), given]
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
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
