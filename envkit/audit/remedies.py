"""Find what takes a fault out of a lock, or what stands in the way. Nothing is solved."""

from packaging.version import Version

from envkit.audit.records import MALWARE, Fault
from envkit.lock.model import Lock, Package
from envkit.manifest import names
from envkit.notes import Note, note
from envkit.resolve.newest import Survey
from envkit.targets.facts import FAMILY


def remedy_for(fault: Fault, package: Package, lock: Lock, survey: Survey) -> Note:
    """Return the step that ends the fault, or the first obstacle to that."""
    if not fault.fixed:
        return _without_a_fix(fault, package, survey)
    fixed = str(fault.fixed)
    available = survey.first_from(package, fault.fixed)
    if not available:
        return note("not-available", package.name, fixed=fixed)
    if pin := survey.pin_against(package, available):
        return note("pinned", package.name, pin=pin)
    if last_day := survey.last_day_against(package, available):
        return last_day
    if until := survey.waiting_until(package, available):
        return note("cooling-down", package.name, until=until)
    for cap in filter(None, [*lock.notes, lock.torch.held_back if lock.torch else None]):
        if cap.subject == _pypi_name(package) and names.rules_out(cap.data.get("bound", ""), available):
            return note("capped", package.name, cause=cap.to_json())
    if holders := _holders(package, available, lock):
        return note("held-by-dependents", package.name, holders=holders)
    return note("update", package.name)


def _without_a_fix(fault: Fault, package: Package, survey: Survey) -> Note:
    """Return the remedy where no version is named as fixed. A few bad releases can still be avoided."""
    if not fault.only_in:
        return note("remove" if fault.severity == MALWARE else "no-fix", package.name)
    if fault.severity != MALWARE:
        return note("no-fix", package.name)
    # A version just after the locked one is ruled out only by a line that pins that one.
    if pin := survey.pin_against(package, f"{Version(package.version).base_version}.0.0.1"):
        return note("pinned-to-malware", package.name, pin=pin)
    return note(
        "avoid", package.name, line=_pypi_name(package) + ",".join(f"!={each}" for each in fault.only_in)
    )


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
