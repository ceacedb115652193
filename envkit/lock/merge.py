"""The pins that a lock with merge conflicts should keep: whatever either side changed."""

import re
from dataclasses import replace

from envkit.lock.model import Lock, Options, Package
from envkit.lock.reader import CONFLICT, parse_lock
from envkit.targets.facts import numbers


def merged(raw: bytes, name: str, base: bytes | None) -> Lock:
    """Only to be solved again: the two sides' packages may not go together.

    Without the common ancestor, of two versions the later is taken for the change.
    """
    ours, theirs = (
        parse_lock(CONFLICT.sub(side, raw), name, check=False) for side in (rb"\g<ours>", rb"\g<theirs>")
    )
    before = parse_lock(base, name) if base else None
    old = set(map(_file, before.packages)) if before else set()

    def merit(package: Package) -> tuple[object, ...]:
        return _file(package) not in old, numbers(re.split(r"\+|a|b|rc", package.version)[0])

    packages = {package.key: package for package in sorted([*ours.packages, *theirs.packages], key=merit)}
    torch = packages.get("pip:torch") or packages.get("conda:pytorch")
    leading = ours if torch in ours.packages else theirs
    stored = [side.options for side in (ours, theirs) if not before or side.options != before.options] or [
        ours.options
    ]
    options = Options(
        any(each.relax for each in stored),
        max(filter(None, (each.nightly for each in stored)), default=None),
        max(filter(None, (each.exclude_newer for each in stored)), default=None),
    )
    # A git requirement stays at its commit only if its line is among those that were asked.
    asked = {"pip": [*ours.asked.get("pip", []), *theirs.asked.get("pip", [])]}
    return replace(
        leading,
        packages=tuple(packages.values()),
        options=options,
        asked=asked,
        notes=ours.notes + theirs.notes,
    )


def _file(package: Package) -> tuple[str, str]:
    return package.key, package.url
