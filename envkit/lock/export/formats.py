"""Locks with full URLs, as text in other tools' formats."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from envkit.files import relative_path
from envkit.lock.export.losses import losses_of
from envkit.lock.export.pylock import pylock_text
from envkit.lock.model import Lock, Package
from envkit.lock.writer import document, dump_yaml
from envkit.manifest.model import LOCAL

HEADER = "# Exported by envkit"


@dataclass(frozen=True)
class Source:
    """What is exported, and where it goes."""

    locks: list[Lock]
    """One, except for conda-lock. Their packages are in order of name."""
    manifest: Path
    name: str
    folder: Path
    """Where the export will lie: its relative paths start here."""

    @property
    def lock(self) -> Lock:
        return self.locks[0]

    def path_to(self, path: Path) -> str:
        relative = relative_path(path, self.folder)
        is_plain = relative.partition("/")[0] in (".", "..") or Path(relative).is_absolute()
        return relative if is_plain else f"./{relative}"

    def local(self, package: Package) -> str:
        return self.path_to(self.manifest.parent / package.url.removeprefix(LOCAL))


@dataclass(frozen=True)
class Export:
    text: str
    losses: list[str]
    """What these locks hold that the format cannot."""


def render(kind: str, source: Source) -> Export:
    found = (loss for lock in source.locks for loss in losses_of(kind, lock))
    losses = list(dict.fromkeys(" ".join(loss.split()) for loss in found))
    targets = ", ".join(f"{lock.target.name} ({lock.target.platform})" for lock in source.locks)
    comments = [f"{HEADER} from the lock of {targets}.", *(f"# Not carried: {loss}." for loss in losses)]
    return Export("\n".join([*comments, FORMATS[kind](source)]), losses)


def _conda_lock(source: Source) -> str:
    content = document(source.locks, {})
    content["metadata"]["sources"] = [source.path_to(source.manifest)]
    return dump_yaml(content)


def _explicit(source: Source) -> str:
    urls = [f"{package.url}#{package.sha256}" for package in source.lock.conda_in_install_order()]
    return _lines([f"# platform: {source.lock.target.platform}", "@EXPLICIT", *urls])


def _environment(source: Source) -> str:
    lock = source.lock
    dependencies: list[object] = [_conda_pin(package, lock.channels) for package in lock.of("conda")]
    if wheels := lock.of("pip"):
        dependencies.append({"pip": [_pip_line(package, source) for package in wheels]})
    content = {
        "name": source.name,
        "channels": list(lock.channels),
        "dependencies": dependencies,
        "variables": lock.literal_variables,
    }
    return dump_yaml({key: value for key, value in content.items() if value})


def _conda_pin(package: Package, channels: tuple[str, ...]) -> str:
    base = package.url.rsplit("/", 2)[0]
    channel = next((name for name in channels if f"/{base}".endswith(f"/{name.rstrip('/')}")), base)
    pin = f"{package.name}={package.version}={package.build}"
    return f"{channel}::{pin}" if len(channels) > 1 else pin


def _requirements(source: Source) -> str:
    packages = source.lock.of("pip")
    # One --hash makes pip demand one of every line, and a repository or a folder has none.
    if any(package.is_git or not package.sha256 for package in packages):
        return _lines([_pip_line(package, source) for package in packages])
    return _lines([f"{_pip_line(replace(p, sha256=''), source)} --hash=sha256:{p.sha256}" for p in packages])


def _pip_line(package: Package, source: Source) -> str:
    """pip and uv check a hash in a URL's fragment too, and without demanding one of the other lines."""
    if package.is_local:
        path = source.local(package)
        # pip splits a line at spaces and uv keeps quotes, but both read a URL.
        place = path if quote(path) == path else f"file:{quote(path)}"
        return f"-e {place}" if package.editable else place
    url, _, fragment = package.url.partition("#")
    digest = f"sha256={package.sha256}" if package.is_download and package.sha256 else ""
    return f"{package.name} @ {url}#{'&'.join(filter(None, [digest, fragment]))}".removesuffix("#")


def _lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


FORMATS: dict[str, Callable[[Source], str]] = {
    "conda-lock": _conda_lock,
    "explicit": _explicit,
    "environment": _environment,
    "requirements": _requirements,
    "pylock": lambda source: pylock_text(source.lock, source.local),
}
