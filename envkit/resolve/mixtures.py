"""Combinations that install without complaint and then break, and the constraints that prevent them."""

from collections.abc import Sequence
from dataclasses import dataclass

from envkit.resolve.conda import Record
from envkit.targets.facts import numbers
from envkit.targets.target import Target


@dataclass(frozen=True)
class Cap:
    name: str
    below: str
    reason: str
    conda_only: bool = False

    def __str__(self) -> str:
        return f"{self.name}<{self.below}"


def caps_for(torch: str | None, target: Target, conda_torch: bool) -> tuple[Cap, ...]:
    if torch is None:
        return ()
    release = numbers(torch.partition("+")[0].partition(".dev")[0])
    caps = []
    # pytorch/pytorch#135013: the Windows wheels were rebuilt for NumPy 2 later than the others.
    if release < ((2, 4, 1) if target.system == "win" else (2, 3)):
        caps.append(Cap("numpy", "2", "this torch was built for NumPy 1"))
    # pytorch/pytorch#123097
    if conda_torch and release < (2, 5):
        caps.append(Cap("mkl", "2024.1", "later MKL lacks a symbol that this torch imports", conda_only=True))
    return tuple(caps)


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
