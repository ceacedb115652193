"""Prefer a wheel to a compiler, and never pass over a newer release without saying so."""

from collections.abc import Iterable
from datetime import date, timedelta

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.lock.model import Package
from envkit.manifest import names
from envkit.resolve import locations, tags
from envkit.resolve.intent import Intent
from envkit.targets.facts import FAMILY

_ANCIENT = timedelta(days=3 * 365)


def _day(uploaded: object) -> date | None:
    try:
        return date.fromisoformat(str(uploaded)[:10])
    except ValueError:
        return None


def compiled_wheels(package: Package, intent: Intent) -> list[str]:
    """The wheels of an sdist's release for other platforms or Pythons, which show that it is compiled."""
    from_source = ",".join(locations.values(intent.pip_options, "no-binary")).split(",")
    by_url = {line.name for line in intent.pip if line.url}
    if not (package.is_download and package.needs_building) or {package.name, ":all:"} & {
        *from_source,
        *by_url,
    }:
        return []
    return [
        link.filename
        for version, link in locations.releases(package.name, intent.pip_options, intent.request.root)
        if version == Version(package.version)
        and link.filename.endswith(".whl")
        and "-any." not in link.filename
    ]


def has_earlier_wheel(package: Package, intent: Intent, python: str) -> bool:
    """Whether a package that would be compiled has an earlier, allowed release that would not."""
    if not compiled_wheels(package, intent):
        return False
    allowed = SpecifierSet(",".join(line.specifier for line in intent.pip if line.name == package.name))
    earlier = [
        link.filename
        for version, link in locations.releases(package.name, intent.pip_options, intent.request.root)
        if link.filename.endswith(".whl") and version < Version(package.version) and version in allowed
    ]
    return bool(tags.best_wheel(earlier, intent.target, int(python.split(".")[1])))


def is_ancient(uploaded: object, beside: object) -> bool:
    old, new = _day(uploaded), _day(beside)
    return bool(old and new and new - old > _ANCIENT)


def slides(packages: Iterable[Package], uploaded: dict[str, str], intent: Intent, python: str) -> list[str]:
    """A sentence for each package of the manifest's that is years behind what its line allows."""
    notes = []
    limit = intent.options.exclude_newer or "9"
    for package in packages:
        lines = [line for line in intent.pip if line.name == package.name]
        allowed = SpecifierSet(",".join(line.specifier for line in lines))
        is_open = lines and not names.exact_pin(str(allowed)) and not any(line.url for line in lines)
        # Only one that is old beside the others is worth a request for its page.
        if (
            not is_open
            or package.name in FAMILY
            or not is_ancient(uploaded.get(package.name), max(uploaded.values()))
        ):
            continue
        newer = [
            version
            for version, link in locations.releases(package.name, intent.pip_options, intent.request.root)
            if version > Version(package.version) and allowed.contains(version, prereleases=False)
            if is_ancient(uploaded[package.name], link.uploaded) and link.uploaded[:10] <= limit
            if not link.yanked and tags.admits_python(link.requires_python, python)
        ]
        if newer:
            notes.append(
                f"{package.name} {package.version} is years older than {max(newer)}: "
                f"to see what rules that out, ask for {package.name}>={max(newer)}"
            )
    return notes
