"""Run conda packages' post-link scripts. rattler would pass over one that fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from envkit import processes, progress
from envkit.errors import EnvkitError
from envkit.install.activation import activated
from envkit.lock.model import Lock, Package

_LOG_LINES = 25


def run_all(lock: Lock, prefix: Path) -> None:
    for package in lock.conda_in_install_order():
        if sys.platform == "win32":
            script = prefix / "Scripts" / f".{package.name}-post-link.bat"
        else:
            script = prefix / "bin" / f".{package.name}-post-link.sh"
        if script.exists():
            _run(script, package, prefix)


def _run(script: Path, package: Package, prefix: Path) -> None:
    if sys.platform == "win32":
        shell = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c"]
    else:
        shell = [shutil.which("bash") or "/bin/sh"]
    number = package.build.rpartition("_")[2]
    environ = activated(prefix, strict=False) | {
        "PREFIX": str(prefix),
        "PKG_NAME": package.name,
        "PKG_VERSION": package.version,
        "PKG_BUILDNUM": number if number.isdecimal() else "0",
    }
    done = processes.run(
        [*shell, str(script)],
        env=environ,
        cwd=script.parent,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    # A script leaves what it has to tell the user in this file.
    messages, said = prefix / ".messages.txt", ""
    if messages.exists():
        said = messages.read_text("utf-8", "replace").strip()
        messages.unlink()
    if done.returncode:
        raise EnvkitError(
            f"the post-link script of {package.name} {package.version} exited with {done.returncode}",
            "\n".join(f"{done.stdout}{said}".splitlines()[-_LOG_LINES:]),
            f"Fix what it reports, or pin another release of {package.name}.",
        )
    if said:
        progress.say(f"{package.name}: {said}")
