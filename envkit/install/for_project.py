"""Install a lock for a project, whose manifest supplies secrets and whose local folders are watched."""

from collections.abc import Mapping
from pathlib import Path

from envkit.install import local_sources, variables
from envkit.install.installer import Filler, Installation, install
from envkit.lock.model import Lock
from envkit.net.session import Session


def install_for_project(
    session: Session,
    lock: Lock,
    prefix: Path,
    manifest: Path,
    *,
    built: Mapping[str, Path] | None = None,
    thorough: bool = False,
    filler: Filler | None = None,
) -> Installation:
    """Fill an empty prefix, and record in it where its manifest and its local packages' sources are."""
    root = manifest.parent
    installation = install(session, lock, prefix, root, built=built, thorough=thorough, filler=filler)
    variables.name_manifest(prefix, manifest)
    local_sources.write(prefix, lock, root, built or ())
    return installation
