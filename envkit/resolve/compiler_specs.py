"""Name the conda-forge packages that make up each compiler."""

from collections.abc import Iterable

from envkit.lock.compilers import NVCC
from envkit.manifest.model import CondaSpec
from envkit.targets.target import Target

Cuda = tuple[int, ...]
"""A release of CUDA, such as (12, 6)."""
FIRST_NVCC: Cuda = (12, 0)
"""conda-forge has no nvcc for an earlier CUDA."""


def gcc_specs(target: Target, program: str, cuda: Cuda | None) -> list[CondaSpec]:
    """Return the specs of "gcc" or "gxx", building for the oldest glibc that the target allows."""
    # 12 is new enough for torch's C++20, and nvcc takes it. Before 12.3, nvcc fails on pybind11 beside it.
    version = "11.*" if cuda and cuda < (12, 3) else "12.*"
    return [
        CondaSpec(f"{program}_impl_{target.platform}", version),
        CondaSpec(f"sysroot_{target.platform}", f"<={target.glibc}"),
    ]


def nvcc_specs(target: Target, wheels: Iterable[str]) -> list[CondaSpec]:
    """Return the specs of nvcc, and of the headers that the environment's wheels, given by name, lack."""
    names = [NVCC, "cuda-cudart-dev"]
    if target.system == "linux":
        names.append("cuda-driver-dev")
    if not any(name.startswith("nvidia-cublas") for name in wheels):
        names.append("cuda-libraries-dev")
    return list(map(CondaSpec, names))


def cuda_version_specs(cuda: Cuda) -> list[CondaSpec]:
    """Return the specs that hold conda's CUDA packages to a release, and then merely to its major version."""
    return [CondaSpec("cuda-version", f"{cuda[0]}.{cuda[1]}.*"), CondaSpec("cuda-version", f"{cuda[0]}.*")]
