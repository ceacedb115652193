"""Combinations that install without complaint and then break, and the constraints that prevent them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from envkit.errors import NoSolutionError
from envkit.resolve.conda import Record
from envkit.resolve.intent import Intent
from envkit.targets.facts import numbers, series
from envkit.targets.target import Target


@dataclass(frozen=True)
class Cap:
    name: str
    below: str
    reason: str
    conda_only: bool = False

    def __str__(self) -> str:
        return f"{self.name}<{self.below}"


def caps_for(torch: str | None, intent: Intent) -> tuple[Cap, ...]:
    if torch is None:
        return ()
    release = numbers(torch.partition("+")[0].partition(".dev")[0])
    caps = []
    # pytorch/pytorch#135013: the Windows wheels were rebuilt for NumPy 2 later than the others.
    if release < ((2, 4, 1) if intent.target.system == "win" else (2, 3)):
        caps.append(Cap("numpy", "2", f"torch {series(torch)} was built for NumPy 1"))
    # pytorch/pytorch#123097
    if intent.conda_torch and release < (2, 5):
        reason = f"later MKL lacks a symbol that torch {series(torch)} imports"
        caps.append(Cap("mkl", "2024.1", reason, conda_only=True))
    # Only building against torch needs it, so a manifest that says otherwise has its way.
    asked = [(s.name, s.version) for s in intent.conda] + [(line.name, line.specifier) for line in intent.pip]
    if release < (2, 2) and not any(name == "setuptools" and version for name, version in asked):
        reason = f"torch {series(torch)}'s cpp_extension imports what later ones took out of pkg_resources"
        caps.append(Cap("setuptools", "70", reason))
    return tuple(caps)


def notes(caps: Sequence[Cap], present: Collection[str]) -> list[str]:
    return [f"{cap.name} is held below {cap.below}: {cap.reason}" for cap in caps if cap.name in present]


def explain(error: NoSolutionError, caps: Sequence[Cap]) -> None:
    """The manifest does not show a cap, so a failure that involves one says where it came from."""
    involved = [cap.name for cap in caps if re.search(rf"\b{cap.name} ?<{re.escape(cap.below)}\b", error.why)]
    error.why += "".join(f"\n{note}." for note in notes(caps, involved) if note not in error.why)


OPENMP_REASON = (
    "conda's usual BLAS loads a second OpenMP runtime beside the torch wheel's, which aborts Python"
)
BLAS_WITHOUT_OPENMP = {
    "osx": {"Accelerate": ["libblas * *accelerate"], "BLIS": ["libblas * *blis"]},
    "win": {"OpenBLAS": ["libblas * *openblas", "libopenblas * *pthreads*"]},
}


def openmp_blas(records: Sequence[Record], target: Target) -> set[str]:
    """Conda's BLAS libraries that cannot share a process with a torch wheel. On Linux they can."""
    return {
        package.name
        for package in (record.package for record in records if target.system in BLAS_WITHOUT_OPENMP)
        if package.name == "mkl" or (package.name == "libopenblas" and "openmp" in package.build)
    }


def selects_blas(name: str) -> bool:
    return name in ("blas", "libblas", "libopenblas", "mkl", "mkl-devel", "mkl-include", "openblas")
