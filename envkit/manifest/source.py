"""Where a package comes from: a file on a server, a git repository, or a local path.

Manifests and locks store a source as one string. This module is the only parser of that string.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote

LOCAL = "path:"
"""The prefix of a local path in a stored source."""
ARCHIVE_SUFFIXES = (".whl", ".tar.gz", ".zip", ".tar.bz2", ".tgz")
_GIT = "git+"
# An @ in this part of a URL ends a login. Only a later one can start a ref.
_SCHEME_AND_HOST = re.compile(r"[\w+]+://[^/]*|git@|")


@dataclass(frozen=True)
class FileSource:
    """A conda package, a wheel or a source archive that is downloaded."""

    url: str
    """The URL without its #fragment."""
    subdirectory: str = ""
    """The folder to build from, inside a source archive."""
    sha256: str = ""
    """The hash in the URL's fragment, if it has one."""

    def __str__(self) -> str:
        return self.url + _fragment(sha256=self.sha256, subdirectory=self.subdirectory)


@dataclass(frozen=True)
class GitSource:
    """A branch, tag or commit of a git repository."""

    repository: str
    """The URL as git takes it, without `git+`, the ref and the fragment."""
    ref: str = ""
    """Empty for the default branch. In a lock it is always a commit."""
    subdirectory: str = ""
    """The folder to build from, inside the repository."""

    @property
    def name(self) -> str:
        """The repository's own name, such as CLIP for .../openai/CLIP.git."""
        return self.repository.rstrip("/").removesuffix(".git").rpartition("/")[2]

    def at(self, ref: str) -> "GitSource":
        """Return the same repository and subdirectory at another ref."""
        return replace(self, ref=ref)

    def __str__(self) -> str:
        ref = f"@{self.ref}" if self.ref else ""
        return f"{_GIT}{self.repository}{ref}{_fragment(subdirectory=self.subdirectory)}"


@dataclass(frozen=True)
class LocalSource:
    """A folder or an archive on this machine."""

    path: str
    """The path from the manifest's folder, with forward slashes."""

    def under(self, root: Path) -> Path:
        """Return where the source is, given the manifest's folder."""
        return root / self.path

    def __str__(self) -> str:
        return LOCAL + self.path


Source = FileSource | GitSource | LocalSource


def parse_source(text: str) -> Source:
    """Parse the `url` of a requirement or of a locked package. Credentials and ${VARIABLES} are kept."""
    if text.startswith(LOCAL):
        return LocalSource(text.removeprefix(LOCAL))
    location, _, fragment = text.partition("#")
    parameters = {key: values[0] for key, values in parse_qs(fragment).items()}
    subdirectory = parameters.get("subdirectory", "")
    if not location.startswith(_GIT):
        return FileSource(location, subdirectory, parameters.get("sha256", ""))
    location = location.removeprefix(_GIT)
    path = _SCHEME_AND_HOST.sub("", location, count=1)
    if "@" not in path:
        return GitSource(location, "", subdirectory)
    repository, _, ref = location.rpartition("@")
    return GitSource(repository, ref, subdirectory)


def filename_of(text: str) -> str:
    """Return the name of the file or folder at the end of a stored source."""
    location = re.split(r"[?#]", text.removeprefix(LOCAL))[0]
    return unquote(location.rpartition("/")[2])


def _fragment(**parameters: str) -> str:
    pairs = [f"{key}={quote(value)}" for key, value in parameters.items() if value]
    return "#" + "&".join(pairs) if pairs else ""
