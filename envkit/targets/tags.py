"""A target's platform in the words of wheels, markers and uv."""

import re
from collections.abc import Iterable
from functools import cache

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename

from envkit.targets.facts import numbers, series
from envkit.targets.target import Target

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


def _glibc_minor(target: Target) -> int:
    return numbers(target.glibc or "2.28")[1]


def uv_platform(target: Target) -> str:
    machine = _MACHINES[target.platform].replace("arm64", "aarch64")
    if target.system == "linux":
        minor = max((m for m in _UV_GLIBC_MINORS if m <= _glibc_minor(target)), default=17)
        return f"{machine}-manylinux_2_{minor}"
    return f"{machine}-apple-darwin" if target.system == "osx" else "x86_64-pc-windows-msvc"


def platform_marker(target: Target) -> str:
    platform, _ = _SYSTEMS[target.system]
    return f"sys_platform == '{platform}' and platform_machine == '{_MACHINES[target.platform]}'"


def marker_environment(target: Target, python: str) -> dict[str, str]:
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
    """Best first."""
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
    return int(python.split(".")[1])


def abi_tag(minor: int) -> str:
    return f"cp3{minor}m" if minor < 8 else f"cp3{minor}"


@cache
def _ranks(target: Target, minor: int) -> dict[Tag, int]:
    platforms = platform_tags(target)
    best_first = [
        *tags.cpython_tags(
            (3, minor), [f"cp3{minor}t" if target.free_threaded else abi_tag(minor)], platforms
        ),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    ]
    return {tag: -position for position, tag in reversed(list(enumerate(best_first)))}


def best_wheel(filenames: Iterable[str], target: Target, minor: int) -> str | None:
    ranks = _ranks(target, minor)
    scored = []
    for filename in filenames:
        _, _, build, wheel_tags = parse_wheel_filename(filename)
        if fitting := [ranks[tag] for tag in wheel_tags if tag in ranks]:
            scored.append((max(fitting), build, filename))
    return max(scored)[2] if scored else None


def admits_python(requires_python: str, python: str) -> bool:
    try:
        return SpecifierSet(requires_python).contains(python, prereleases=True)
    except InvalidSpecifier:
        return True  # as pip has it


def is_for_hardware(platform_tag: str, target: Target) -> bool:
    """Whether a wheel is for the target's system and processor, however new a version of it is needed."""
    system = {"linux": ("manylinux", "linux"), "osx": ("macosx",), "win": ("win",)}[target.system]
    return platform_tag.startswith(system) and platform_tag.endswith(
        (_MACHINES[target.platform].lower(), "universal2")
    )


def os_floor(platform_tags: Iterable[str]) -> str | None:
    """The oldest glibc or macOS that a wheel with these tags says it loads on."""
    floors = []
    for tag in platform_tags:
        if match := re.match(r"(?:manylinux|macosx)_(\d+)_(\d+)", tag):
            floors.append(f"{match[1]}.{match[2]}")
        elif tag.partition("_")[0] in _OLD_MANYLINUX:
            floors.append(_OLD_MANYLINUX[tag.partition("_")[0]])
    return min(floors, key=numbers, default=None)


def python_minors(tag: Tag, known: frozenset[int], free_threaded: bool = False) -> frozenset[int]:
    if tag.interpreter == "py3":
        return known
    if not (match := re.fullmatch(r"cp3(\d+)", tag.interpreter)) or tag.abi.endswith("t") != free_threaded:
        return frozenset()
    first = int(match[1])
    return frozenset(minor for minor in known if minor == first or (tag.abi == "abi3" and minor > first))
