"""Choose the pins to keep from a lock that has merge conflicts: whatever either side changed."""

from dataclasses import replace

from envkit.lock.model import Lock, Options, Package
from envkit.lock.reader import CONFLICT, parse_lock
from envkit.manifest.names import version_order


def merged(raw: bytes, name: str, base: bytes | None) -> Lock:
    """Combine the two sides of a lock that has conflict markers. `base` is their common ancestor.

    The result only supplies pins for a new solve, because the two sides' packages may not go together. Where
    both sides changed a package, or there is no ancestor to tell, the later version wins.
    """
    ours = parse_lock(CONFLICT.sub(rb"\g<ours>", raw), name, check=False)
    theirs = parse_lock(CONFLICT.sub(rb"\g<theirs>", raw), name, check=False)
    ancestor = parse_lock(base, name) if base else None
    unchanged = {(package.key, package.url) for package in ancestor.packages} if ancestor else set()

    def preference(package: Package) -> tuple[object, ...]:
        return (package.key, package.url) not in unchanged, version_order(package.version)

    packages = {
        package.key: package for package in sorted([*ours.packages, *theirs.packages], key=preference)
    }
    torch = packages.get("pip:torch") or packages.get("conda:pytorch")
    return replace(
        ours if torch in ours.packages else theirs,
        packages=tuple(packages.values()),
        options=_merged_options([ours.options, theirs.options], ancestor.options if ancestor else None),
        # A git requirement stays at its commit only if its line is among those that were asked.
        asked={"pip": [*ours.asked.get("pip", []), *theirs.asked.get("pip", [])]},
        notes=ours.notes + theirs.notes,
    )


def _merged_options(sides: list[Options], ancestor: Options | None) -> Options:
    """Combine the options of the sides that changed them, taking the later of two dates."""
    changed = [options for options in sides if options != ancestor] or sides
    return Options(
        relax=any(each.relax for each in changed),
        nightly=max((each.nightly for each in changed if each.nightly), default=None),
        exclude_newer=max((each.exclude_newer for each in changed if each.exclude_newer), default=None),
    )
