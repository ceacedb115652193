"""Where things are inside an image. The paths are fixed, so that the same lock gives the same files."""

from pathlib import Path

PREFIX = Path("/envkit")
PROJECT = Path("/project")
"""A container's copy of the project."""
SELF_PROOF = Path("/envkit-proof")
"""A container's copy of envkit, with which it proves itself."""
TIME = 1577836800
"""Every file's time, which is the start of 2020. Zip files, and so wheels, cannot hold 1970."""


def under(root: Path, place: Path) -> Path:
    """Return where one of those places is in a folder that stands for the image's root."""
    return root / place.relative_to("/")
