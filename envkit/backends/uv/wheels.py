"""Install checked wheels with uv, and look after the unpacked copies that it keeps."""

import sys
from collections.abc import Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.backends.linking import LinkError
from envkit.backends.uv import process
from envkit.files import discard
from envkit.net.session import Session


def install(session: Session, wheels: Mapping[str, Path], python: Path) -> None:
    """`wheels` maps names to files, each alone in its folder. Dependencies are not followed."""
    if not wheels:
        return
    # By name rather than by path, so that `pip freeze` does not point into the cache.
    config = {"no-index": True, "find-links": [wheel.parent.as_uri() for wheel in wheels.values()]}
    flags = ["--no-deps", "--prerelease=allow", "--python", str(python)]
    try:
        process.run(session, ["pip", "install", *flags, "--", *wheels], config=config)
    except process.UvError as error:
        filenames = (wheel.name for wheel in wheels.values())
        raise LinkError("the wheels cannot be installed", error.why, filenames) from None


def make_venv(session: Session, folder: Path) -> None:
    """An empty environment of envkit's own Python."""
    process.run(session, ["venv", "--python", sys.executable, folder])


def release_of(filename: str) -> tuple[str, str]:
    """The name and version of a wheel, or of its .dist-info folder."""
    name, version, *_ = filename.removesuffix(".dist-info").split("-")
    return canonicalize_name(name), version


def unpacked(session: Session) -> dict[Path, tuple[str, str]]:
    """What uv's cache holds for each release: first the entries that point to its folder, then the folder."""
    cache = process.cache_dir(session)
    pointers = {
        path: (path.parent.name, path.name.split("-")[0]) for path in cache.glob("wheels-v*/index/*/*/*.rev")
    }
    folders = {info.parent: release_of(info.name) for info in cache.glob("archive-v*/*/*-*.dist-info")}
    return pointers | folders


def forget_unpacked(session: Session, filename: str) -> None:
    for path, release in unpacked(session).items():
        if release == release_of(filename):
            discard(path)
