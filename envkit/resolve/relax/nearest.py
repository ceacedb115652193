"""Choose published versions near a pin. Each `published` list is sorted, oldest first."""

import re
from collections.abc import Sequence

_NEAREST_PATCHES = 3
# Which of the later series are tried: all the near ones, then ever fewer, as each costs a solve.
_SERIES_TRIED = (0, 1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,18}", version))


def series(version: str) -> str:
    """Return a version's series, as 1.19.* for 1.19.2."""
    return "".join(re.findall(r"^(?:\d+!)?\d+(?:\.\d+)?", version)) + ".*"


def anchor(constraint: str) -> str:
    """Return the highest version that a pin or a range mentions, or nothing if it mentions none."""
    versions = re.findall(r"\d[\w.!]*", re.sub(r"\+[\w.]+", "", constraint))
    return max((version.rstrip(".") for version in versions), key=_numbers, default="")


def around(constraint: str, published: Sequence[str]) -> Sequence[str]:
    """Return up to three published versions on either side of a pin or a range."""
    wanted = _numbers(anchor(constraint))
    place = sum(_numbers(version) < wanted for version in published) if wanted else len(published)
    return published[max(place - 3, 0) : place + 3]


def patches_near(wanted: str, published: Sequence[str]) -> list[str]:
    """Return the next few patches of the wanted version, then its series, if that is published."""
    siblings = [version for version in published if series(version) == series(wanted)]
    final = [version for version in siblings if not re.search(r"a|b|rc|dev", version)]
    later = [version for version in final if _numbers(version) >= _numbers(wanted)[:3]]
    return [*later[:_NEAREST_PATCHES], series(wanted)] if siblings else []


def series_towards(wanted: str, published: Sequence[str], found: str | None) -> list[str]:
    """Return later series, nearest first, as far as the version that an unpinned solve `found`."""
    if not published:
        return []
    start, end = _numbers(wanted)[:2], _numbers(found or published[-1])[:2]
    later = list(dict.fromkeys(series(v) for v in published if start < _numbers(v)[:2] <= end))
    return [later[step] for step in _SERIES_TRIED if step < len(later)]


def admits(version_or_series: str, version: str) -> bool:
    """Return whether a version is the given one, or belongs to the given series."""
    return version_or_series in (version, series(version))
