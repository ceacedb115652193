"""Check, without running torch, that its family fits the lock and each other, and its build the GPU."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from envkit.lock.model import Package
from envkit.proof.evidence import Evidence, Installed, same_release
from envkit.proof.report import Check
from envkit.targets import facts
from envkit.targets.fit import shortfalls
from envkit.targets.host import Gpu
from envkit.targets.needs import Needs

NOT_ON_MPS = r"The operator '([^']+)' is not currently implemented for the MPS device"


def _check_from(name: str, problems: list[str], otherwise: str) -> Check:
    """Return a check that fails with these problems, or passes with `otherwise` as its detail."""
    return Check(name, "failed" if problems else "passed", "; ".join(problems) or otherwise, len(problems), 0)


def lock_check(evidence: Evidence) -> Check:
    """Check that torch, torchvision and torchaudio are the locked ones."""
    lock = evidence.runtime.lock
    if not lock:
        return Check("lock", "skipped", "envkit did not install this environment")
    return _check_from("lock", drift(evidence), f"as locked: {', '.join(lock.family())}")


def drift(evidence: Evidence, count_outside: bool = True) -> list[str]:
    """Describe each member of the torch family that is not as locked.

    With `count_outside`, one that is imported from outside the environment counts too.
    """
    lock, problems = evidence.runtime.lock, []
    if not lock or not lock.torch or "packages" not in evidence.facts:
        return []
    prefix = Path(evidence.facts["python"]["prefix"]).resolve()
    for name, locked in lock.family().items():
        found = evidence.packages.get(name)
        if not found:
            problems.append(f"{name} {locked.version} is locked but not installed")
        elif not Path(found.folder).parent.resolve().is_relative_to(prefix) and not locked.editable:
            if count_outside:
                problems.append(f"{name} comes from {found.folder}, outside the environment")
        elif other := _other_version(found, locked):
            problems.append(f"{name} is {other}, but the lock has {locked.version}")
        elif locked.manager == "conda" and found.replaced_by_wheel:
            problems.append(f"{name} {found.version} is a wheel, but the lock has conda's build")
        elif name == "torch" and not _same_accelerator(evidence.variant, lock.torch.variant):
            problems.append(f"torch is a {evidence.variant} build, but the lock has {lock.torch.variant}")
    return problems


def _same_accelerator(one: str, other: str) -> bool:
    return facts.accelerator_of(one) == facts.accelerator_of(other)


def _other_version(found: Installed, locked: Package) -> str | None:
    """Return the installed version if it differs from the locked one."""
    recorded = [record["version"] for record in found.records]
    if found.version and not same_release(locked.version, found.version):
        return found.version
    if locked.manager == "conda" or locked.needs_building:
        return next((version for version in recorded if not same_release(locked.version, version)), None)
    # A wheel's record is exact: it tells PyPI's 2.16.0 from an index's 2.16.0+cu134, and two nightlies apart.
    return next((version for version in recorded if version != locked.version), None)


def _toolkit(variant: str) -> tuple[str, tuple[int, ...]]:
    """Return a variant's accelerator and major version. Builds that share both work together."""
    return facts.accelerator_of(variant), facts.variant_order(variant)[:1]


def family_check(evidence: Evidence) -> Check:
    """Check that torchvision and torchaudio fit this torch."""
    members = [found for name, found in evidence.packages.items() if name in facts.FAMILY]
    if not evidence.torch or len(members) == 1:
        return Check("family", "skipped", "torch has no companions here" if evidence.torch else "no torch")
    listed = ", ".join(f"{found.name} {found.version}" for found in members)
    return _check_from("family", list(misfits(evidence).values()), f"{listed} fit each other")


def misfits(evidence: Evidence) -> dict[str, str]:
    """Return each companion that does not fit torch, with the reason."""
    if not (torch := evidence.torch):
        return {}
    companions = [found for name, found in evidence.packages.items() if name in facts.FAMILY[1:]]
    reasons = {each.name: next(_incompatibilities(torch, each), None) for each in companions}
    return {name: reason for name, reason in reasons.items() if reason}


def _incompatibilities(torch: Installed, companion: Installed) -> Iterator[str]:
    """Yield each reason why the companion does not work with this torch."""
    ours, theirs = torch.variant, companion.variant
    if ours and theirs:
        # Up to 2.11.0, torchaudio refuses to import beside another minor version of CUDA.
        strict = companion.name == "torchaudio" and facts.numbers(companion.release) <= (2, 11)
        if _toolkit(ours) != _toolkit(theirs) or (strict and ours.startswith("cu") and ours != theirs):
            yield (
                f"{companion.name} {companion.release} is a {theirs} build, "
                f"but torch {torch.release} is a {ours} build"
            )
    requirements = list(companion.records[-1]["requires"]) if companion.records else []
    # conda's builds state no requirement here, but were solved for the torch that conda installed.
    if companion.from_conda and torch.conda and torch.replaced_by_wheel:
        requirements.append(f"torch=={facts.series(torch.conda['version'])}.*")
    for text in requirements:
        if not _satisfies(torch, text):
            yield f"{companion.name} {companion.version} needs {text}, but torch is {torch.version}"


def _satisfies(torch: Installed, requirement: str) -> bool:
    """Return whether torch meets the requirement. One that cannot be read or has a marker passes."""
    try:
        needed, version = Requirement(re.sub(r"\+[\w.]+", "", requirement)), Version(torch.release)
    except (InvalidRequirement, InvalidVersion):
        return True
    # A source build calls itself 2.5.0a0, and conda's 2.5.0.post100.
    names = (version, Version(version.base_version))
    return bool(needed.marker) or any(needed.specifier.contains(name, prereleases=True) for name in names)


def build_check(evidence: Evidence) -> Check | None:
    """Check that a CUDA or ROCm build covers the GPU and its driver. Other builds have no such check."""
    if evidence.wanted_kind != "cuda" or facts.accelerator_of(evidence.variant) not in ("cuda", "rocm"):
        return None
    if not gpu_architectures(evidence) and not evidence.host.driver:
        return Check("device.build", "skipped", "no GPU architecture or driver is known")
    problems = [f"the {evidence.variant} build {each}" for each in build_shortfalls(evidence).values()]
    driver = [f"driver {evidence.host.driver}"] if evidence.host.driver else []
    hardware = " and ".join([*gpu_architectures(evidence), *driver])
    return _check_from("device.build", problems, f"the {evidence.variant} build covers {hardware}")


def gpu_architectures(evidence: Evidence) -> list[str]:
    """Return the architecture of the GPU that was used, or else those of the machine's GPUs."""
    if used := evidence.device.get("architecture"):
        return [used]
    gpus = evidence.host.gpus_for(facts.accelerator_of(evidence.variant))
    return sorted({gpu.architecture for gpu in gpus if gpu.architecture})


def build_shortfalls(evidence: Evidence) -> dict[str, str]:
    """Describe what the build lacks for this machine, under the keys `driver` and `kernels`.

    What torch reported about itself and the device overrides the bundled data and the probes.
    """
    variant, host, device = evidence.variant, evidence.host, evidence.device
    accelerator = facts.accelerator_of(variant)
    gpus = [Gpu(accelerator, "", name) for name in gpu_architectures(evidence)] or [Gpu(accelerator, "")]
    host = replace(host, gpus=tuple(gpus), driver_cuda=device.get("driver_cuda", host.driver_cuda))
    needs = Needs(driver=facts.minimum_driver(variant, host.platform), gpus=_built_for(evidence))
    return {
        each.part: f"{each}, only for {' '.join(needs.gpus)}" if each.part == "kernels" else str(each)
        for each in shortfalls(needs, variant, host)
    }


def _built_for(evidence: Evidence) -> tuple[str, ...]:
    """Return the architectures that the build has kernels for, or nothing if unknown or generic."""
    if (listed := evidence.device.get("built_for")) is None:
        version = evidence.torch.version if evidence.torch else ""
        return facts.architectures(evidence.variant, version, evidence.host.platform) or ()
    # sm_90a is a flavour of sm_90, and gfx90a:xnack- of gfx90a.
    built = tuple(re.sub(r"(?<=_\d\d)[af]$|(?<=_\d{3})[af]$|:.*", "", name) for name in listed)
    return () if any("generic" in name for name in built) else built


def fallback_check(evidence: Evidence, forbidden: bool) -> Check | None:
    """On MPS, report the operators that ran on the CPU. If that is `forbidden`, any fails the check."""
    if evidence.device.get("id") != "mps":
        return None
    operators = list(dict.fromkeys(evidence.fallbacks))
    detail = f"{', '.join(operators)} ran on the CPU (torch names only the first in each process)"
    if refused := evidence.said(NOT_ON_MPS):
        return _check_from("mps.fallback", [f"{refused[1]} would have to run on the CPU"], "")
    if forbidden or not operators:
        return _check_from("mps.fallback", [detail] if operators else [], "no operator fell back to the CPU")
    return Check("mps.fallback", "passed", detail, len(operators))
