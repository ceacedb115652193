"""Recognise one machine's `conda env export`, and the lines that belong to that machine."""

from collections.abc import Collection
from dataclasses import replace

from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.pip_lines import is_conda_leftover
from envkit.manifest.request import Request
from envkit.notes import Note, note
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target

_EXPORT_SIGNS = 3


def is_export(request: Request) -> bool:
    signs = [spec for spec in request.conda if _has_build(spec) or (spec.version and _is_toolchain(spec))]
    return len(signs) >= _EXPORT_SIGNS


def _has_build(spec: CondaSpec) -> bool:
    return bool(spec.build) and "*" not in spec.build


def _is_toolchain(spec: CondaSpec) -> bool:
    return names.matches_any(spec.name, names.known("platform_only"))


def is_foreign(line: CondaSpec | PipRequirement, target: Target) -> bool:
    """Whether it is known to be for another system or another accelerator."""
    if line.name in names.known("selects_build"):
        return False
    patterns = [
        p for system, listed in names.known("only_on").items() if system != target.system for p in listed
    ]
    # Windows has conda's CUDA packages, but torch's wheels there carry their own libraries.
    if target.accelerator != "cuda" or (target.system == "win" and isinstance(line, PipRequirement)):
        patterns += names.known("cuda_only")
    return names.matches_any(line.name, patterns)


def without_machine(request: Request) -> tuple[Request, list[Note]]:
    """The request without build strings and other platforms' packages, and a note of each change."""
    export, target = is_export(request), request.target
    conda = [s for s in request.conda if not (is_foreign(s, target) or (export and _is_toolchain(s)))]
    pip = [line for line in request.pip if not is_foreign(line, target)]
    # torch's build string stays, as a hint at its variant.
    built = [spec for spec in conda if _has_build(spec) and names.pypi_name(spec.name) not in FAMILY]
    dropped: list[CondaSpec | PipRequirement] = [spec for spec in request.conda if spec not in conda]
    dropped += [line for line in request.pip if line not in pip]
    leftovers = list(filter(is_conda_leftover, pip))
    changes: dict[str, Collection[CondaSpec | PipRequirement]] = {
        "dropped-foreign": dropped,
        "dropped-builds": built,
        "dropped-paths": leftovers,
    }
    notes = [
        note(code, ", ".join(sorted({e.name for e in lines}))) for code, lines in changes.items() if lines
    ]
    return replace(
        request,
        conda=tuple(dict.fromkeys(replace(spec, build="") if spec in built else spec for spec in conda)),
        pip=tuple(dict.fromkeys(replace(line, url="") if line in leftovers else line for line in pip)),
    ), notes
