"""Turn what a process saw into a typed failure: its kind, the package at fault, and the cure."""

import re
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envkit import advice, breakages
from envkit.proof.loading import symptoms
from envkit.proof.loading.excuses import extra_that_supplies
from envkit.proof.loading.model import Kind, LoadFailure, ObservedError, Owner, Wanted

_DEMANDED_RELEASE = re.compile(r"""assert (\w+)\.__version__ *== *["']([\d.]+)["']""")


def explain(wanted: Wanted, observed: ObservedError) -> LoadFailure:
    """Classify an error, find the package at fault, and add a cure where the evidence gives one."""
    library = symptoms.absent_library(observed.messages)
    kind = _kind(observed, library)
    breakage, demanded = breakages.causing(observed.messages), _DEMANDED_RELEASE.search(observed.error)
    culprit = breakage.package if breakage else _culprit(kind, observed, library)
    if demanded:
        culprit = canonicalize_name(demanded[1])
    if culprit in (wanted.name, *wanted.aliases):
        culprit, breakage = None, None
    failure = LoadFailure(
        wanted.name,
        wanted.version,
        kind,
        observed.part,
        observed.what,
        observed.error,
        at_fault=culprit,
        at_fault_version=observed.versions.get(culprit or ""),
        missing=library or observed.absent_module or None,
    )
    raiser = observed.raiser or Owner(wanted.name, wanted.version, wanted.requirements)
    has_torch_extra = any(re.search(r"""extra == ['"]torch['"]""", line) for line in raiser.requirements)
    if kind == "torch-off" and has_torch_extra and _unmet(raiser, "torch", failure.at_fault_version):
        # With the extra, the solver may move either of the two.
        return replace(
            failure, requirement=f"{raiser.name}[torch]", cure=advice.item(f"{raiser.name}[torch]")
        )
    known_bound = f"{culprit}=={demanded[2]}" if demanded else None
    if breakage:
        known_bound = breakage.requirement
    bound = known_bound or _unmet(raiser, culprit, failure.at_fault_version) or _torch_asked_for(observed)
    if bound:
        # A constraint installs nothing, so an absent package needs a line of its own.
        cure = advice.setting("constraints", [bound]) if failure.at_fault_version else advice.item(bound)
        return replace(failure, requirement=bound, cure=cure)
    if kind == "missing-module" and (extra := extra_that_supplies(wanted, observed)):
        return replace(
            failure, requirement=f"{wanted.name}[{extra}]", cure=advice.item(f"{wanted.name}[{extra}]")
        )
    return replace(failure, worth_trying=_worth_trying(failure, wanted))


def _worth_trying(failure: LoadFailure, wanted: Wanted) -> str | None:
    """Return a guess at a cure, where the error shows which way to go."""
    if not failure.at_fault_version:
        return None
    # Packages outrun the torch that people hold back. Any other package more often drops a name.
    if failure.at_fault == "torch" and failure.kind in ("missing-name", "error"):
        return f"{wanted.name}<{wanted.version}" if wanted.version else None
    if failure.kind == "missing-name":
        return f"{failure.at_fault}<{failure.at_fault_version}"
    if failure.kind != "torch-symbol":
        return None
    # An extension is most often compiled for the oldest torch that it accepts.
    oldest = re.search(r"^torch *\(?>= *(\d+\.\d+)", "\n".join(wanted.requirements), re.MULTILINE)
    is_another = oldest and not failure.at_fault_version.startswith(f"{oldest[1]}.")
    return f"torch=={oldest[1]}.*" if oldest and is_another else None


def _kind(observed: ObservedError, library: str) -> Kind:
    """Classify an error. `library` is the shared library that it says is missing, if any."""
    if observed.partner:
        return "clash"
    if observed.ending:
        return observed.ending
    if observed.part == "torch-off":
        return "torch-off"
    if symptoms.lacks_torch_symbol(observed.messages):
        return "torch-symbol"
    if library:
        return "missing-library"
    if observed.lacking and re.search("cannot import name|has no attribute|No module named", observed.error):
        return "missing-name"
    return "missing-module" if observed.absent_module else "error"


def _culprit(kind: Kind, observed: ObservedError, library: str) -> str | None:
    """Return the name of the package that the error points to."""
    if kind == "clash":
        return observed.partner
    if kind in ("torch-off", "torch-symbol") or library.startswith(("libtorch_", "libc10")):
        return "torch"
    owner = observed.lacking or observed.raiser
    return owner.name if owner else None


def _unmet(package: Owner, name: str | None, version: str | None) -> str | None:
    """Return the package's requirement on `name` that the installed version breaks, even under an extra."""
    if not version:
        return None
    for line in package.requirements:
        try:
            requirement, installed = Requirement(line), Version(version)
        except (InvalidRequirement, InvalidVersion):
            continue
        # Other markers are about the environment's Python, which is not the one running here.
        applies = not requirement.marker or re.fullmatch(r'extra == "[^"]*"', str(requirement.marker))
        is_met = requirement.specifier.contains(installed, prereleases=True)
        if canonicalize_name(requirement.name) == name and applies and not is_met:
            return f"{name}{requirement.specifier}"
    return None


def _torch_asked_for(observed: ObservedError) -> str | None:
    """Return the lower bound on torch that a library printed when it turned torch off."""
    least = re.search(r"(?i)torch *>= *(\d+(?:\.\d+)*)", observed.messages)
    return f"torch>={least[1]}" if least and observed.part == "torch-off" else None
