"""Find what takes a fault out of a lock, or what stands in the way. Nothing is solved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.audit.records import MALWARE, Fault
from envkit.lock.model import Lock, Package
from envkit.manifest import names
from envkit.notes import Note, note
from envkit.resolve.newest import Survey
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Later:
    """The releases of a package that are later than the locked one, and that the target can install."""

    versions: Mapping[Version, str]
    """In order, each with its index's spelling."""
    malicious: frozenset[Version] = frozenset()
    """Those that OSV lists as malware."""


def remedy_for(fault: Fault, package: Package, lock: Lock, survey: Survey, later: Later) -> Note:
    """Return the step that ends the fault, or the first obstacle to that.

    Its `avoid` is the constraint, if one is needed, that keeps the step from leading to malware.
    """
    if fault.fixed:
        remedy = _towards_the_fix(fault.fixed, package, lock, survey, later)
        malicious = later.malicious
    else:
        remedy = _without_a_fix(fault, package, survey)
        malicious = later.malicious.union(fault.only_in)
    avoid = _pypi_name(package) + ",".join(f"!={version}" for version in sorted(malicious))
    return replace(remedy, data={**remedy.data, "avoid": avoid if malicious else None})


def _towards_the_fix(fixed: Version, package: Package, lock: Lock, survey: Survey, later: Later) -> Note:
    safe = (
        text
        for version, text in later.versions.items()
        if version >= fixed and version not in later.malicious
    )
    available = next(safe, None)
    if not available:
        return note("not-available", package.name, fixed=str(fixed))
    if pin := survey.pin_against(package, available):
        return note("pinned", package.name, pin=pin)
    if last_day := survey.last_day_against(package, available):
        return last_day
    if until := survey.old_enough_at(package, available):
        code = "update-exempt" if survey.is_exempt(package) else "cooling-down"
        return note(code, package.name, until=until, fixed=str(fixed))
    for cap in filter(None, [*lock.notes, lock.torch.held_back if lock.torch else None]):
        if cap.subject == _pypi_name(package) and names.rules_out(cap.data.get("bound", ""), available):
            return note("capped", package.name, cause=cap.to_json())
    if holders := _holders(package, available, lock):
        return note("held-by-dependents", package.name, holders=holders)
    return note("update", package.name)


def _without_a_fix(fault: Fault, package: Package, survey: Survey) -> Note:
    """Return the remedy where no version is named as fixed. A few malicious releases can still be avoided."""
    if fault.severity != MALWARE:
        return note("no-fix", package.name)
    if not fault.only_in:
        return note("remove", package.name)
    # A version just after the locked one is ruled out only by a line that pins that one.
    if pin := survey.pin_against(package, f"{Version(package.version).base_version}.0.0.1"):
        return note("pinned-to-malware", package.name, pin=pin)
    return note("avoid", package.name)


def _pypi_name(package: Package) -> str:
    return names.pypi_name(package.name) if package.manager == "conda" else package.name


def _holders(package: Package, version: str, lock: Lock) -> list[list[str]]:
    """Return each package, with its bound, that rules the version out. The torch family moves as one."""
    found = []
    for other in lock.packages:
        name = package.name if other.manager == package.manager else _pypi_name(package)
        bound = dict(other.depends).get(name, "").partition(" ")[0]
        is_family = _pypi_name(package) in FAMILY and _pypi_name(other) in (*FAMILY, "libtorch")
        if not is_family and names.rules_out(bound, version):
            found.append([other.name, name + bound])
    return found
