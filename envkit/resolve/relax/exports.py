"""Recognise one machine's `conda env export`, and the lines that belong to that machine."""

from dataclasses import replace

from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement, Requirement
from envkit.manifest.pip_lines import is_conda_leftover
from envkit.manifest.request import Request, without_repeats
from envkit.resolve.relax.changes import Kind, LineChange
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target

_SIGNS_OF_AN_EXPORT = 3


def is_export(request: Request) -> bool:
    """Return whether the manifest looks like `conda env export`, by its build strings and toolchain pins."""
    signs = [spec for spec in request.conda if _has_build(spec) or (spec.version and _is_toolchain(spec))]
    return len(signs) >= _SIGNS_OF_AN_EXPORT


def _has_build(spec: CondaSpec) -> bool:
    return bool(spec.build) and "*" not in spec.build


def _is_toolchain(spec: CondaSpec) -> bool:
    return names.matches_any(spec.name, names.known("platform_only"))


def is_foreign(line: Requirement, target: Target) -> bool:
    """Return whether a package is known to be only for another system or another accelerator."""
    if line.name in names.known("selects_build"):
        return False
    patterns = []
    for system, only_there in names.known("only_on").items():
        if system != target.system:
            patterns += only_there
    # Windows has conda's CUDA packages, but torch's wheels there carry their own libraries.
    if target.accelerator != "cuda" or (target.system == "win" and isinstance(line, PipRequirement)):
        patterns += names.known("cuda_only")
    return names.matches_any(line.name, patterns)


def without_machine_details(request: Request) -> tuple[Request, list[LineChange]]:
    """Remove build strings, builders' paths and other platforms' packages. Also return each change."""
    from_export, changes = is_export(request), []
    conda, pip = [], []
    for spec in request.conda:
        if is_foreign(spec, request.target) or (from_export and _is_toolchain(spec)):
            changes.append(LineChange(Kind.FOREIGN, spec))
        # torch's build string stays, as a hint at its variant.
        elif _has_build(spec) and names.pypi_name(spec.name) not in FAMILY:
            changes.append(LineChange(Kind.BUILD_DROPPED, spec))
            conda.append(replace(spec, build=""))
        else:
            conda.append(spec)
    for line in request.pip:
        if is_foreign(line, request.target):
            changes.append(LineChange(Kind.FOREIGN, line))
        elif is_conda_leftover(line):
            changes.append(LineChange(Kind.PATH_DROPPED, line))
            pip.append(replace(line, url=""))
        else:
            pip.append(line)
    return replace(request, conda=without_repeats(conda), pip=without_repeats(pip)), changes
