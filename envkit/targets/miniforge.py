"""Choose the Miniforge installer for a target."""

import re
from dataclasses import dataclass
from typing import Any

from envkit.errors import InputError
from envkit.targets import facts
from envkit.targets.facts import numbers
from envkit.targets.target import Target

RELEASES_URL = "https://github.com/conda-forge/miniforge/releases"
_FILES = {
    "linux-64": "Linux-x86_64.sh",
    "linux-aarch64": "Linux-aarch64.sh",
    "osx-arm64": "MacOSX-arm64.sh",
    "osx-64": "MacOSX-x86_64.sh",
    "win-64": "Windows-x86_64.exe",
}
_VERSION = re.compile(r"[0-9]{1,4}(\.[0-9]{1,4}){2}-[0-9]{1,4}")


@dataclass(frozen=True)
class Installer:
    version: str
    url: str
    sha256: str | None
    """None for a release whose hash is not bundled: the published .sha256 file is then used."""

    def __post_init__(self) -> None:
        # These come from lock files too, and become parts of paths.
        if not (
            _VERSION.fullmatch(self.version)
            and re.fullmatch(r"\w[\w.-]*\.(sh|exe)", self.filename)
            and re.fullmatch(r"([0-9a-f]{64})?", self.sha256 or "")
        ):
            raise ValueError("the Miniforge entry does not name a release")

    @property
    def filename(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def conda_version(self) -> str:
        return self.version.partition("-")[0]


def installer_for(target: Target, version: str | None = None) -> Installer:
    """Return the named release's installer, or the newest one that runs on the target."""
    releases = facts.data("miniforge")
    if version is None:
        version = next((r for r in releases if _runs_on(r, target)), releases[-1])["version"]
    elif not _VERSION.fullmatch(version):
        raise InputError(
            f"'{version}' is not a Miniforge version",
            "A version is a release's tag: conda's version, a dash and a build number.",
            f"Pass one such as {releases[0]['version']}.",
        )
    hashes: dict[str, str] = next((r["sha256"] for r in releases if r["version"] == version), {})
    url = f"{RELEASES_URL}/download/{version}/Miniforge3-{version}-{_FILES[target.platform]}"
    return Installer(version, url, hashes.get(target.platform))


def suits(installer: Installer, target: Target) -> bool:
    """Return whether the installer runs on the target. An unlisted release is judged by the next one."""
    releases = facts.data("miniforge")
    newer = [r for r in releases if numbers(r["version"]) >= numbers(installer.version)]
    return _runs_on(newer[-1] if newer else releases[0], target)


def _runs_on(release: dict[str, Any], target: Target) -> bool:
    key, present = ("macos", target.macos) if target.macos else ("glibc", target.glibc)
    return not present or numbers(release[key]) <= numbers(present)


def system_of(target: Target) -> str:
    """Return the target's oldest supported system, in words."""
    if target.macos:
        return f"macOS {target.macos}"
    return f"glibc {target.glibc}" if target.glibc else "Windows"


def installer_reason(target: Target) -> str:
    return f"the newest known release for {target.platform} that runs on {system_of(target)}"
