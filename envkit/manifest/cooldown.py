"""Read a duration such as 7d, and say which releases are still too young to be locked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache

DEFAULT = "7d"
"""The cooldown of the manifests that envkit writes."""
EXEMPT_KEY = "exclude-newer-exempt"

_MINUTES = {"w": 7 * 24 * 60, "d": 24 * 60, "h": 60, "m": 1}
_PART = r"(\d{1,5}) *(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?)[ ,]*"
_ISO_8601 = r"p(\d+w)?(\d+d)?(?:t(\d+h)?(\d+m)?)?"


def duration_in(text: str) -> str | None:
    """Return a duration in envkit's spelling, or None if the text is not one.

    It reads uv's and pixi's spellings too: 7d, 1 week, P7D and PT168H all give 7d.
    """
    words = text.strip()
    if iso := re.fullmatch(_ISO_8601, words.lower()):
        words = "".join(filter(None, iso.groups()))
    if not re.fullmatch(f"(?:{_PART})+", words):
        return None
    minutes = sum(int(count) * _MINUTES[unit[0]] for count, unit in re.findall(_PART, words))
    if minutes > 100 * 365 * _MINUTES["d"]:
        return None
    unit = next(unit for unit in "dhm" if minutes % _MINUTES[unit] == 0)
    return f"{minutes // _MINUTES[unit]}{unit}"


def is_no_wait(text: str) -> bool:
    """Return whether one package's setting in uv or pixi frees it of the cooldown."""
    return text.lower() == "false" or duration_in(text) == "0d"


def length_of(duration: str) -> timedelta:
    """Return the length of a duration that `duration_in` gave."""
    return timedelta(minutes=int(duration[:-1]) * _MINUTES[duration[-1]])


def end_of(day: str | None) -> datetime | None:
    """Return the last second of a day in UTC, or None for no day."""
    return datetime.fromisoformat(f"{day}T23:59:59+00:00") if day else None


@cache
def now() -> datetime:
    """Return one moment for the whole command, so that its targets all see the same releases."""
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class Cooldown:
    """The age that a file must have to be locked, and the exceptions. One of no length is false."""

    length: timedelta = timedelta()
    exempt: frozenset[str] = frozenset()
    """The packages that never wait, as conda and as pip spell them."""
    locked: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The versions that the project's locks already have, by `Package.key`. They do not wait either."""
    locked_hashes: frozenset[str] = field(default=frozenset(), repr=False)

    def __bool__(self) -> bool:
        return bool(self.length)

    @property
    def cutoff(self) -> datetime:
        return now() - self.length

    def waits_until(self, uploaded: str) -> datetime | None:
        """Return when a file of that upload time is old enough. None if it already is, or has no time."""
        if not self:
            return None
        try:
            moment = datetime.fromisoformat(uploaded)
        except ValueError:
            return None
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return moment + self.length if moment > self.cutoff else None

    def holds(self, name: str, version: object, uploaded: str) -> bool:
        """Return whether a file of one of pip's packages must still wait."""
        if name in self.exempt or not self.waits_until(uploaded):
            return False
        locked = {each.partition("+")[0] for each in self.locked.get(f"pip:{name}", ())}
        return str(version).partition("+")[0] not in locked
