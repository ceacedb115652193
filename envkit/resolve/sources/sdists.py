"""Read an sdist's build files, and the requirements that it recorded when it was made."""

import importlib.metadata
import re
import tarfile
import tempfile
import zipfile
from pathlib import Path

from packaging.version import Version

from envkit import progress
from envkit.backends.indexes import Indexes
from envkit.backends.uv.problem import Metadata
from envkit.errors import EnvkitError
from envkit.manifest.local_projects import BUILD_FILES

_RECORDED = ("PKG-INFO", "requires.txt")


def recorded_metadata(name: str, version: str, indexes: Indexes) -> Metadata | None:
    """Download a release's sdist and return what it recorded. Return None if there is none, or no record."""
    links = [
        file.link for file in indexes.releases(name) if file.version == Version(version) and not file.tags
    ]
    if not links:
        return None
    link = links[0]
    with progress.task(f"Reading {link.filename}", unit="bytes") as advance:
        archive = indexes.session.store.fetch([link.url], link.sha256, link.filename, advance)
    files = files_in(archive)
    return metadata_in(name, version, files) if "PKG-INFO" in files else None


def metadata_in(name: str, version: str, files: dict[str, str]) -> Metadata:
    """Return the requirements in PKG-INFO or, for older sdists, in the egg-info's requires.txt."""
    with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
        for filename in files.keys() & _RECORDED:
            Path(folder, filename).write_bytes(files[filename].encode())
        distribution = importlib.metadata.PathDistribution(Path(folder))
        extras = distribution.metadata.get_all("Provides-Extra") or ()
        return Metadata(name, version, tuple(distribution.requires or ()), tuple(extras))


def files_in(archive: Path, subdirectory: str = "") -> dict[str, str]:
    """Return the texts of the archive's build files, PKG-INFO and requires.txt, by file name."""
    folder = "[^/]+/" + (re.escape(subdirectory.strip("/")) + "/" if subdirectory else "")
    names = "|".join(map(re.escape, (*BUILD_FILES, "PKG-INFO")))
    wanted = re.compile(rf"(\./)?{folder}({names}|([^/]+/)?[^/]+\.egg-info/requires\.txt)")
    try:
        members = _members(archive, wanted)
    except (tarfile.TarError, zipfile.BadZipFile) as error:
        hint = "Ask for a wheel of it, or for a .tar.gz or .zip archive."
        raise EnvkitError(f"cannot read {archive.name}", str(error), hint) from None
    return {
        path.rpartition("/")[2]: content.decode("utf-8-sig", "replace") for path, content in members.items()
    }


def _members(archive: Path, wanted: re.Pattern[str]) -> dict[str, bytes]:
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            return {path: zipped.read(path) for path in filter(wanted.fullmatch, zipped.namelist())}
    members = {}
    with tarfile.open(archive) as tarred:
        for member in tarred:
            if wanted.fullmatch(member.name) and member.isfile() and (file := tarred.extractfile(member)):
                members[member.name] = file.read()
    return members
