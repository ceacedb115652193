"""Run conda packages' post-link scripts. envkit does this itself because rattler ignores one that fails."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from envkit import processes, progress
from envkit.errors import EnvkitError
from envkit.files import replacing
from envkit.install.activation import activated
from envkit.install.contents import Contents, File
from envkit.lock.model import Lock, Package

_LOG_LINES = 25
_LARGEST_EDITED_FILE = 1_000_000
"""Scripts edit settings and other text. Copying larger files would cost gigabytes for a CUDA toolkit."""


def run_all(lock: Lock, prefix: Path, contents: Contents) -> None:
    """Run the script of each package that has one, after those of the packages that it depends on."""
    for package in lock.conda_in_install_order():
        if sys.platform == "win32":
            script = prefix / "Scripts" / f".{package.name}-post-link.bat"
        else:
            script = prefix / "bin" / f".{package.name}-post-link.sh"
        if script.exists():
            _unshare(prefix, contents.get(("conda", package.name), []))
            _run(script, package, prefix)


def _unshare(prefix: Path, files: Iterable[File]) -> None:
    """Replace the small files with writable copies, so that a script can edit them without harm to others."""
    for file in files:
        path = prefix / file.path
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= _LARGEST_EDITED_FILE:
            with replacing(path) as copy:
                shutil.copy2(path, copy)
                copy.chmod(copy.stat().st_mode | stat.S_IWUSR)


def _run(script: Path, package: Package, prefix: Path) -> None:
    """Run one script with the variables that conda gives it, and raise if it fails."""
    if sys.platform == "win32":
        shell = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c"]
    else:
        shell = [shutil.which("bash") or "/bin/sh"]
    build_number = package.build.rpartition("_")[2]
    environ = activated(prefix, strict=False) | {
        "PREFIX": str(prefix),
        "PKG_NAME": package.name,
        "PKG_VERSION": package.version,
        "PKG_BUILDNUM": build_number if build_number.isdecimal() else "0",
    }
    done = processes.run(
        [*shell, str(script)],
        env=environ,
        cwd=script.parent,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    message = _take_message(prefix)
    if done.returncode:
        raise EnvkitError(
            f"the post-link script of {package.name} {package.version} exited with {done.returncode}",
            "\n".join(f"{done.stdout}{message}".splitlines()[-_LOG_LINES:]),
            f"Fix what it reports, or pin another release of {package.name}.",
        )
    if message:
        progress.say(f"{package.name}: {message}")


def _take_message(prefix: Path) -> str:
    """Read and remove the file in which, by conda's convention, a script leaves a message for the user."""
    path = prefix / ".messages.txt"
    if not path.exists():
        return ""
    message = path.read_text("utf-8", "replace").strip()
    path.unlink()
    return message
