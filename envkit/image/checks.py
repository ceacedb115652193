"""The checks and errors that both formats of image share."""

import glob
from pathlib import Path

from envkit import progress
from envkit.errors import DiskError, EnvkitError, InputError, is_disk_full
from envkit.targets.target import Target


def check_is_linux(target: Target) -> None:
    if target.system != "linux":
        hint = "Name a Linux target; `envkit targets` lists them."
        raise InputError(f"{target.name} is not a Linux target", "Images are only for Linux.", hint)


def cannot_write(path: Path, why: str) -> EnvkitError:
    """Return the error for an output that could not be written."""
    cure = "Free some space there" if is_disk_full(why) else "Check that you may write there"
    return DiskError(f"{path} cannot be written", why, f"{cure}, or give --output a place on another disk.")


def warn_of_leftovers(path: Path) -> None:
    """Name the hidden files that a killed build has left beside the output. One may be a running build's."""
    real = path.resolve()
    for leftover in sorted(real.parent.glob(f".{glob.escape(real.name)}.????????.tmp")):
        progress.warn(f"{leftover} is a part of an image. Unless another envkit is writing it, delete it")
