"""The choice of Miniforge installer for a target."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Installer:
    version: str
    url: str
    sha256: str | None
    """None for a release whose hash is not bundled: the published .sha256 file is then used."""


def installer_for(target: Target, version: str | None = None) -> Installer:
    releases = facts.data("miniforge")
    if version is None:
        key, present = ("macos", target.macos) if target.macos else ("glibc", target.glibc)
        fitting = (r for r in releases if not present or numbers(r[key]) <= numbers(present))
        version = next(fitting, releases[-1])["version"]
    hashes: dict[str, str] = next((r["sha256"] for r in releases if r["version"] == version), {})
    url = f"{RELEASES_URL}/download/{version}/Miniforge3-{version}-{_FILES[target.platform]}"
    return Installer(version, url, hashes.get(target.platform))


def installer_reason(target: Target) -> str:
    system = (
        f"macOS {target.macos}" if target.macos else f"glibc {target.glibc}" if target.glibc else "Windows"
    )
    return f"the newest known release for {target.platform} that runs on {system}"
