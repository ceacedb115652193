"""The age of a locked nightly."""

import re
from datetime import date

from envkit.lock.model import Lock

LISTED_DAYS = 60
WARN_FROM_DAY = 45


def day_of(version: object) -> date | None:
    """2.17.0.dev20261220+cpu -> 2026-12-20"""
    match = re.search(r"\.dev(\d{8})\b", str(version))
    try:
        return date.fromisoformat(match[1]) if match else None
    except ValueError:
        return None


def delisting_warning(lock: Lock) -> str | None:
    days = {name: day for name, package in lock.family().items() if (day := day_of(package.version))}
    oldest = min(days, key=days.__getitem__, default=None)
    if not oldest or (age := (date.today() - days[oldest]).days) < WARN_FROM_DAY:
        return None
    name = lock.target.name
    return (
        f"the {oldest} nightly of {name} is {age} days old, and the index lists one for about {LISTED_DAYS}. "
        f"Wheels in envkit's cache keep working. To keep a copy, run `envkit pack --target {name}`; "
        f"to move on, `envkit outdated --target {name}`."
    )
