"""Find what takes a fault out of a lock, or what stands in the way. Nothing is solved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from envkit.audit.records import MALWARE, Fault, Record
from envkit.lock.model import Lock, Package
from envkit.manifest import names
from envkit.notes import Note, note
from envkit.resolve.newest import Survey
from envkit.targets.facts import FAMILY

_UNHINDERED = ("update", "update-exempt")


@dataclass(frozen=True)
class Alternative:
    """Another release of a package that the target can install, and what OSV has against it."""

    version: Version
    spelling: str
    """The version as its index or channel writes it."""
    records: Sequence[Record]

    @property
    def is_malware(self) -> bool:
        return any(record.severity == MALWARE for record in self.records)

    def has(self, fault: Fault) -> bool:
        return any(record.id in fault.ids for record in self.records)


def remedy_for(
    fault: Fault, package: Package, lock: Lock, survey: Survey, alternatives: Sequence[Alternative]
) -> Note:
    """Return the step that ends the fault, or else the obstacle to the nearest release without it.

    The note's `avoid` is the constraint, if one is needed, that keeps an update from an unsafe release.
    """
    locked = names.public_version(package.version)
    clean = [each for each in alternatives if not (each.is_malware or each.has(fault))]
    candidates = [each for each in clean if each.version > locked]
    if fault.severity == MALWARE:  # going back is better than staying
        candidates += reversed([each for each in clean if each.version < locked])
    if not candidates:
        return _without_a_release(fault, package, survey)
    steps = [_step_to(candidate, package, lock, survey) for candidate in candidates]
    chosen = next((index for index, step in enumerate(steps) if step.code in _UNHINDERED), 0)
    goal = candidates[chosen].version

    unsafe = [each.version for each in alternatives if each.version > goal and each.is_malware]
    if goal < locked:
        unsafe.append(locked)
    bounds = [f"!={version}" for version in sorted(unsafe)]
    relapses = [
        each for each in alternatives if each.version > goal and each.has(fault) and not each.is_malware
    ]
    if relapses:
        bounds.append(f"<{relapses[0].version}")
    avoid = _pypi_name(package) + ",".join(bounds) if bounds else None
    return replace(steps[chosen], data={**steps[chosen].data, "avoid": avoid})


def _step_to(release: Alternative, package: Package, lock: Lock, survey: Survey) -> Note:
    """Return the first obstacle between the lock and that release, or else the update that takes it."""
    version = release.spelling
    if pin := survey.pin_against(package, version):
        return note("pinned", package.name, pin=pin)
    if last_day := survey.last_day_against(package, version):
        return last_day
    for cap in filter(None, [*lock.notes, lock.torch.held_back if lock.torch else None]):
        if cap.subject == _pypi_name(package) and names.rules_out(cap.data.get("bound", ""), version):
            return note("capped", package.name, cause=cap.to_json())
    until = survey.old_enough_at(package, version)
    if until and not survey.is_exempt(package):
        return note("cooling-down", package.name, until=until)
    if holders := _holders(package, version, lock):
        return note("held-by-dependents", package.name, holders=holders)
    if until:
        return note("update-exempt", package.name, fixed=str(release.version))
    return note("update", package.name)


def _without_a_release(fault: Fault, package: Package, survey: Survey) -> Note:
    """Return the remedy where the target can install no release without the fault."""
    is_wheel = not package.needs_building  # an sdist's alternatives include the other sdists
    if fault.fixed and is_wheel and survey.has_sdist_from(package, fault.fixed):
        return note("source-only", package.name, fixed=str(fault.fixed))
    if fault.severity == MALWARE:
        return note("remove", package.name)
    if fault.fixed:
        return note("not-available", package.name, fixed=str(fault.fixed))
    return note("no-fix", package.name)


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
