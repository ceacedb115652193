"""Versions in order of nearness to a pin."""

import re
from collections.abc import Sequence

_NEAREST_PATCHES = 3
# Which of the later series are tried: all the near ones, then ever fewer, as each costs a solve.
_SERIES_TRIED = (0, 1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,18}", version))


def series(version: str) -> str:
    """1.19.2 -> 1.19.*"""
    return "".join(re.findall(r"^(?:\d+!)?\d+(?:\.\d+)?", version)) + ".*"


def anchor(constraint: str) -> str:
    """The version that a pin or a range is about: its pin, or else its upper end."""
    versions = re.findall(r"\d[\w.!]*", re.sub(r"\+[\w.]+", "", constraint))
    return max((version.rstrip(".") for version in versions), key=_numbers, default="")


def around(constraint: str, published: Sequence[str]) -> Sequence[str]:
    """A few of the published versions, on either side of what was asked for."""
    wanted = _numbers(anchor(constraint))
    place = sum(_numbers(version) < wanted for version in published) if wanted else len(published)
    return published[max(place - 3, 0) : place + 3]


def patches_near(wanted: str, published: Sequence[str]) -> list[str]:
    """The next few patches, then the whole series."""
    siblings = [version for version in published if series(version) == series(wanted)]
    later = [v for v in siblings if _numbers(v) >= _numbers(wanted)[:3] and not re.search(r"a|b|rc|dev", v)]
    return [*later[:_NEAREST_PATCHES], series(wanted)] if siblings else []


def series_towards(wanted: str, published: Sequence[str], found: str | None) -> list[str]:
    """Later series, nearest first, as far as the version that an unpinned solve `found`."""
    start = _numbers(wanted)[:2]
    end = _numbers(found or published[-1])[:2] if found or published else start
    later = list(dict.fromkeys(series(v) for v in published if start < _numbers(v)[:2] <= end))
    return [later[step] for step in _SERIES_TRIED if step < len(later)]


def admits(version_or_series: str, version: str) -> bool:
    return version_or_series in (version, series(version))
