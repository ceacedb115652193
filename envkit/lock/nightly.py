"""Tell the date of a nightly, and warn before the index drops it."""

import re
from datetime import date

from envkit.lock.model import Lock

LISTED_DAYS = 60
"""About how long PyTorch's index keeps a nightly."""
WARN_FROM_DAY = 45


def day_of(version: object) -> date | None:
    """Return the date in a version such as 2.17.0.dev20261220+cpu, or None if it is not a nightly's."""
    match = re.search(r"\.dev(\d{8})\b", str(version))
    try:
        return date.fromisoformat(match[1]) if match else None
    except ValueError:
        return None


def delisting_warning(lock: Lock) -> str | None:
    """Return a warning if the lock has a nightly that the index will soon stop listing."""
    ages = {}
    for member, package in lock.family().items():
        if day := day_of(package.version):
            ages[member] = (date.today() - day).days
    if max(ages.values(), default=0) < WARN_FROM_DAY:
        return None
    oldest, age = max(ages.items(), key=lambda pair: pair[1])
    name = lock.target.name
    return (
        f"the {oldest} nightly of {name} is {age} days old, and the index lists one for about {LISTED_DAYS}. "
        f"Wheels in envkit's cache keep working. To keep a copy, run `envkit pack --target {name}`; "
        f"to move on, `envkit outdated --target {name}`."
    )
