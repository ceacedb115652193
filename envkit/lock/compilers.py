"""Find the compilers that a lock has, and the CUDA that they must suit."""

import re

from envkit.lock.model import Lock, Package

NVCC = "cuda-nvcc-impl"
"""The conda package with nvcc that envkit locks. Unlike cuda-nvcc, it has no activation script."""
_OWN_CXX = re.compile(r"cxx-compiler|compilers|(gxx|clangxx)(_(linux|osx)-\w+)?")
_OWN_NVCC = re.compile(r"cuda-nvcc(_\w+-\w+)?|cudatoolkit-dev")


def cuda_release(lock: Lock) -> str | None:
    """Return the CUDA release of the lock's torch, such as 12.6, or None if it is not a CUDA build."""
    match = re.fullmatch(r"cu(\d+)(\d)", lock.torch.variant) if lock.torch else None
    return f"{match[1]}.{match[2]}" if match else None


def has_own_cxx(lock: Lock) -> bool:
    """Return whether the manifest brings a C++ compiler, such as `cxx-compiler`, into the environment."""
    return any(_OWN_CXX.fullmatch(package.name) for package in lock.of("conda"))


def own_nvcc(lock: Lock) -> Package | None:
    """Return the package, such as `cuda-nvcc`, by which the manifest brings nvcc into the environment."""
    return next((package for package in lock.of("conda") if _OWN_NVCC.fullmatch(package.name)), None)
