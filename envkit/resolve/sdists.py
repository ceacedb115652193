"""Requirements of source packages that cannot be built on the locking machine, read without running them."""

import importlib.metadata
import re
import tarfile
import tempfile
import zipfile
from pathlib import Path

from packaging.version import Version

from envkit import progress
from envkit.legacy import store
from envkit.resolve import locations
from envkit.resolve.intent import Intent

_METADATA = re.compile(r"[^/]+/(?:(?:[^/]+/)?[^/]+\.egg-info/(requires\.txt)|(PKG-INFO))")


def stated_requirements(name: str, version: str, intent: Intent) -> dict[str, object] | None:
    """An entry for uv's dependency-metadata, from what the sdist recorded when it was made."""
    for release, link in locations.releases(name, intent.pip_options, intent.request.root):
        if release != Version(version) or link.filename.endswith(".whl"):
            continue
        with progress.task(f"Reading {link.filename}", unit="bytes") as advance:
            archive = store.fetch([link.url], link.sha256, link.filename, advance)
        with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
            for filename, content in _metadata_files(archive).items():
                Path(folder, filename).write_bytes(content)
            if not Path(folder, "PKG-INFO").exists():
                return None
            distribution = importlib.metadata.PathDistribution(Path(folder))
            extras = distribution.metadata.get_all("Provides-Extra") or []
            return {
                "name": name,
                "version": version,
                "requires-dist": distribution.requires or [],
                "provides-extra": extras,
            }
    return None


def _metadata_files(archive: Path) -> dict[str, bytes]:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            matches = filter(None, map(_METADATA.fullmatch, zipped.namelist()))
            return {match[1] or match[2]: zipped.read(match[0]) for match in matches}
    with tarfile.open(archive) as tarred:
        return {
            match[1] or match[2]: file.read()
            for member in tarred
            if (match := _METADATA.fullmatch(member.name)) and (file := tarred.extractfile(member))
        }
