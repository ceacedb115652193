"""Install wheels with uv, into the throwaway environments that build other wheels."""

import sys
from collections.abc import Collection
from pathlib import Path

from envkit.backends.uv import process
from envkit.net.session import Session


def install(session: Session, wheels: Collection[Path], python: Path) -> None:
    """Install the wheels for that Python, without their dependencies."""
    if wheels:
        flags = ["--no-deps", "--no-index", "--no-cache", "--python", str(python)]
        process.run(session, ["pip", "install", *flags, "--", *(wheel.as_uri() for wheel in wheels)])


def make_venv(session: Session, folder: Path) -> None:
    """Create an empty virtual environment from envkit's own Python."""
    process.run(session, ["venv", "--python", sys.executable, folder])
