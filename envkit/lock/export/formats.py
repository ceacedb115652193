"""Write locks as text in each export format. The locks must hold full URLs, not portable ones."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from envkit.files import relative_path
from envkit.lock.export.cyclonedx import MARK, cyclonedx_text
from envkit.lock.export.losses import losses_of
from envkit.lock.export.pylock import pylock_text
from envkit.lock.model import Lock, Package
from envkit.lock.writer import document, dump_yaml
from envkit.manifest.source import FileSource, LocalSource
from envkit.output_file import CHECKSUM, start_of, with_checksum

BILL = "cyclonedx"
HEADER = "# Exported by envkit"
# envkit 0.1.0 wrote no checksum. Its export is known by its lines, which must all be such as it wrote.
_LINES_WITHOUT_CHECKSUM = {
    "conda-lock": r"(version|metadata|package):.*|[ -].*",
    "environment": r"(name|channels|dependencies|variables):.*|[ -].*",
    "explicit": r"@EXPLICIT|\w+://\S+",
    "pylock": r"[\w-]+ = .*|[\[\] ].*",
    "requirements": r"(?!.* #)(\S+ @ .*|-e .*|[./].*|file:.*|[A-Z]:/.*)",
}


@dataclass(frozen=True)
class ExportJob:
    """The locks to export, and where the export will go."""

    locks: list[Lock]
    """One lock, or for conda-lock one for each platform. Their packages are sorted by name."""
    manifest: Path
    name: str
    """The name to give the environment."""
    folder: Path
    """The folder that will hold the export. Its relative paths start there."""
    licenses: Mapping[str, str | None] = field(default_factory=dict)
    """For a bill of materials, each package's licence by its key."""

    @property
    def lock(self) -> Lock:
        return self.locks[0]

    def path_to(self, path: Path) -> str:
        """Return a path as seen from the export's folder, in a form that pip takes for a path."""
        relative = relative_path(path, self.folder)
        is_plain = relative.partition("/")[0] in (".", "..") or Path(relative).is_absolute()
        return relative if is_plain else f"./{relative}"

    def local_path(self, source: LocalSource) -> str:
        """Return a local package's path as seen from the export's folder."""
        return self.path_to(source.under(self.manifest.parent))


@dataclass(frozen=True)
class Export:
    text: str
    losses: list[str]
    """What these locks hold that the format cannot."""


def render(kind: str, job: ExportJob) -> Export:
    """Return the export in one of FORMATS, headed by comments that say what it leaves out."""
    if kind == BILL:  # JSON has no comments, and nothing is installed from a bill
        return Export(FORMATS[kind](job), [])
    found = (loss for lock in job.locks for loss in losses_of(kind, lock))
    losses = list(dict.fromkeys(" ".join(loss.split()) for loss in found))
    targets = ", ".join(f"{lock.target.name} ({lock.target.platform})" for lock in job.locks)
    header = f"{HEADER} from the lock of {targets}. Format: {kind}, {CHECKSUM}"
    comments = [header, *(f"# Not carried: {loss}." for loss in losses)]
    return Export(with_checksum("\n".join([*comments, FORMATS[kind](job)])), losses)


def is_export(kind: str, path: Path) -> bool:
    """Return whether the file is an export in this format."""
    if kind == BILL:
        return f'"{MARK}"'.encode() in start_of(path)
    header = start_of(path).partition(b"\n")[0].decode(errors="replace")
    if not header.startswith(HEADER):
        return False
    if CHECKSUM in header:
        return f" Format: {kind}, " in header
    lines = path.read_text("utf-8", "replace").splitlines()
    content = [line for line in lines if line.strip() and not line.startswith("#")]
    return all(re.fullmatch(_LINES_WITHOUT_CHECKSUM[kind], line) for line in content)


def _conda_lock(job: ExportJob) -> str:
    content = document(job.locks, {})
    content["metadata"]["sources"] = [job.path_to(job.manifest)]
    return dump_yaml(content)


def _explicit(job: ExportJob) -> str:
    urls = [f"{package.url}#{package.sha256}" for package in job.lock.conda_in_install_order()]
    return _lines([f"# platform: {job.lock.target.platform}", "@EXPLICIT", *urls])


def _environment(job: ExportJob) -> str:
    lock = job.lock
    dependencies: list[object] = [_conda_pin(package, lock.channels) for package in lock.of("conda")]
    if wheels := lock.of("pip"):
        dependencies.append({"pip": [_pip_line(package, job) for package in wheels]})
    content = {
        "name": job.name,
        "channels": list(lock.channels),
        "dependencies": dependencies,
        "variables": lock.literal_variables,
    }
    return dump_yaml({key: value for key, value in content.items() if value})


def _conda_pin(package: Package, channels: tuple[str, ...]) -> str:
    """Return name=version=build, with the package's channel in front if the lock has several."""
    base = package.url.rsplit("/", 2)[0]
    channel = next((name for name in channels if f"/{base}".endswith(f"/{name.rstrip('/')}")), base)
    pin = f"{package.name}={package.version}={package.build}"
    return f"{channel}::{pin}" if len(channels) > 1 else pin


def _requirements(job: ExportJob) -> str:
    packages = job.lock.of("pip")
    # One --hash makes pip demand one of every line, and a repository or a folder has none.
    if any(package.is_git or not package.sha256 for package in packages):
        return _lines([_pip_line(package, job) for package in packages])
    lines = []
    for package in packages:
        without_hash = _pip_line(replace(package, sha256=""), job)
        lines.append(f"{without_hash} --hash=sha256:{package.sha256}")
    return _lines(lines)


def _pip_line(package: Package, job: ExportJob) -> str:
    """Return a package as a line for pip.

    A file's hash goes in its URL's fragment, where pip and uv check it without demanding one of every line.
    """
    source = package.source
    if isinstance(source, LocalSource):
        path = job.local_path(source)
        # pip splits a line at spaces and uv keeps quotes, but both read a URL.
        place = path if quote(path) == path else f"file:{quote(path)}"
        return f"-e {place}" if package.editable else place
    if isinstance(source, FileSource):
        source = replace(source, sha256=package.sha256)
    return f"{package.name} @ {source}"


def _lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


FORMATS: dict[str, Callable[[ExportJob], str]] = {
    "conda-lock": _conda_lock,
    "explicit": _explicit,
    "environment": _environment,
    "requirements": _requirements,
    "pylock": lambda job: pylock_text(job.lock, job.local_path),
    BILL: lambda job: cyclonedx_text(job.lock, job.licenses),
}
