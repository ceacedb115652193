"""Install wheels with uv, into the throwaway environments that build other wheels."""

import sys
from collections.abc import Collection
from pathlib import Path

from envkit.backends.uv import process
from envkit.net.session import Session


def install(session: Session, wheels: Collection[Path], python: Path) -> None:
    """Dependencies are not followed."""
    if wheels:
        flags = ["--no-deps", "--no-index", "--no-cache", "--python", str(python)]
        process.run(session, ["pip", "install", *flags, "--", *(wheel.as_uri() for wheel in wheels)])


def make_venv(session: Session, folder: Path) -> None:
    """An empty environment of envkit's own Python."""
    process.run(session, ["venv", "--python", sys.executable, folder])
