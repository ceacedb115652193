"""Describe a target's platform as wheel tags, environment markers and uv do."""

import re
from collections.abc import Iterable
from functools import cache

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename

from envkit.targets.facts import numbers, series
from envkit.targets.target import DEFAULT_GLIBC, Target

_MACHINES = {
    "linux-64": "x86_64",
    "linux-aarch64": "aarch64",
    "osx-64": "x86_64",
    "osx-arm64": "arm64",
    "win-64": "AMD64",
}
_SYSTEMS = {"linux": ("linux", "Linux"), "osx": ("darwin", "Darwin"), "win": ("win32", "Windows")}
_OLD_MANYLINUX = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}
_UV_GLIBC_MINORS = (17, 28, *range(31, 41))
_parse_wheel_filename = cache(parse_wheel_filename)


def _glibc_minor(target: Target) -> int:
    return numbers(target.glibc or DEFAULT_GLIBC)[1]


def uv_platform(target: Target) -> str:
    """Return the value of uv's --python-platform for the target."""
    machine = _MACHINES[target.platform].replace("arm64", "aarch64")
    if target.system == "linux":
        minor = max((m for m in _UV_GLIBC_MINORS if m <= _glibc_minor(target)), default=17)
        return f"{machine}-manylinux_2_{minor}"
    return f"{machine}-apple-darwin" if target.system == "osx" else "x86_64-pc-windows-msvc"


def platform_marker(target: Target) -> str:
    """Return an environment marker that is true only on the target's system and processor."""
    platform, _ = _SYSTEMS[target.system]
    return f"sys_platform == '{platform}' and platform_machine == '{_MACHINES[target.platform]}'"


def marker_environment(target: Target, python: str) -> dict[str, str]:
    """Return the values that markers see on the target with this Python."""
    platform, system = _SYSTEMS[target.system]
    return {
        "sys_platform": platform,
        "platform_system": system,
        "platform_machine": _MACHINES[target.platform],
        "platform_release": "0",
        "platform_version": "",
        "os_name": "nt" if target.system == "win" else "posix",
        "python_version": series(python),
        "python_full_version": python,
        "implementation_name": "cpython",
        "implementation_version": python,
        "platform_python_implementation": "CPython",
    }


def platform_tags(target: Target) -> list[str]:
    """Return the wheel platform tags that the target can install, best first."""
    machine = _MACHINES[target.platform]
    if target.macos:
        major, minor = map(int, target.macos.split(".")[:2])
        return list(tags.mac_platforms((major, minor), machine))
    if target.system == "win":
        return ["win_amd64"]
    found = []
    for minor in range(_glibc_minor(target), 4, -1):
        old = [name for name, glibc in _OLD_MANYLINUX.items() if glibc == f"2.{minor}"]
        found += [f"{name}_{machine}" for name in (f"manylinux_2_{minor}", *old)]
    return [*found, f"linux_{machine}"]


def minor_of(python: str) -> int:
    """Return a Python version's minor number: 12 for 3.12.4."""
    return int(python.split(".")[1])


def _abi_tag(minor: int) -> str:
    return f"cp3{minor}m" if minor < 8 else f"cp3{minor}"


@cache
def _ranks(target: Target, minor: int) -> dict[Tag, int]:
    """Return a score for each wheel tag that the target can install. Higher is better."""
    platforms = platform_tags(target)
    abi = f"cp3{minor}t" if target.free_threaded else _abi_tag(minor)
    best_first = [
        *tags.cpython_tags((3, minor), [abi], platforms),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    ]
    return {tag: -position for position, tag in reversed(list(enumerate(best_first)))}


def best_wheel(filenames: Iterable[str], target: Target, minor: int) -> str | None:
    """Return the wheel that an installer would choose on the target, or None if none fits."""
    ranks = _ranks(target, minor)
    scored = []
    for filename in filenames:
        _, _, build, wheel_tags = _parse_wheel_filename(filename)
        if fitting := [ranks[tag] for tag in wheel_tags if tag in ranks]:
            scored.append((max(fitting), build, filename))
    return max(scored)[2] if scored else None


@cache
def admits_python(requires_python: str, python: str) -> bool:
    """Return whether a Requires-Python allows this version. An invalid one allows all, as in pip."""
    try:
        return SpecifierSet(requires_python).contains(python, prereleases=True)
    except InvalidSpecifier:
        return True


def is_for_hardware(platform_tag: str, target: Target) -> bool:
    """Return whether a tag is for the target's system and processor, whatever version it needs."""
    system = {"linux": ("manylinux", "linux"), "osx": ("macosx",), "win": ("win",)}[target.system]
    return platform_tag.startswith(system) and platform_tag.endswith(
        (_MACHINES[target.platform].lower(), "universal2")
    )


def os_floor(platform_tags: Iterable[str]) -> str | None:
    """Return the oldest glibc or macOS that a wheel with these tags says it loads on."""
    floors = []
    for tag in platform_tags:
        if match := re.match(r"(?:manylinux|macosx)_(\d+)_(\d+)", tag):
            floors.append(f"{match[1]}.{match[2]}")
        elif tag.partition("_")[0] in _OLD_MANYLINUX:
            floors.append(_OLD_MANYLINUX[tag.partition("_")[0]])
    return min(floors, key=numbers, default=None)


def python_minors(tag: Tag, known: frozenset[int], free_threaded: bool = False) -> frozenset[int]:
    """Return those of the known Python minor versions that a wheel with this tag supports."""
    if tag.interpreter == "py3":
        return known
    match = re.fullmatch(r"cp3(\d+)", tag.interpreter)
    if not match or tag.abi.endswith("t") != free_threaded:
        return frozenset()
    first = int(match[1])
    return frozenset(minor for minor in known if minor == first or (tag.abi == "abi3" and minor > first))
