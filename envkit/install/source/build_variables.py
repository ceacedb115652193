"""Work out the variables that make a build compile, for the right GPUs, with the right number of jobs."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from envkit.lock.compilers import cuda_release
from envkit.lock.model import Lock, Package
from envkit.targets import host
from envkit.targets.resources import free_memory, usable_processors

_TORCH_LIST = "TORCH_CUDA_ARCH_LIST"
_JOB_COUNTS = ("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "CARGO_BUILD_JOBS", "NATTEN_N_WORKERS")
_COMPILER_SETTINGS = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CMAKE_ARGS", "CUDA_HOME")
_CUDA_JOB_BYTES = 5 << 30
"""flash-attn's setup.py allows 9 GB for a job of four threads, and envkit gives each job one thread."""
_OTHER_JOB_BYTES = 2 << 30


def for_build(lock: Lock, package: Package, source: Path) -> dict[str, str]:
    """Return the variables for building the package from the folder `source`. The manifest's own win."""
    variables = _forcing_a_build(source) | for_gpus(lock)
    if package.name in lock.compilers:
        given = {**os.environ, **lock.variables}
        jobs = given.get("MAX_JOBS") or str(_affordable_jobs(lock.compilers[package.name]))
        defaults = dict.fromkeys(_JOB_COUNTS, jobs) | {"NVCC_THREADS": "1"}
        variables |= {name: given.get(name) or value for name, value in defaults.items()}
    return variables | {name: value for name, value in lock.literal_variables.items() if name in variables}


def read_by(source: Path) -> list[str]:
    """Return the names of the variables that may change what the folder's build makes."""
    names = set(_COMPILER_SETTINGS)
    with suppress(OSError):
        script = (source / "setup.py").read_text("utf-8", "replace")
        names.update(re.findall(r"""["']([A-Z][A-Z0-9_]+)["']""", script))
    return sorted(names.difference(_JOB_COUNTS, ["NVCC_THREADS"]))


def for_gpus(lock: Lock) -> dict[str, str]:
    """Return the variables that make a build compile for the target's GPUs, whichever this machine has.

    Values in the manifest take precedence. So do the caller's own, if the target names no GPU.
    """
    gpus = lock.target.gpu
    given = lock.literal_variables if gpus else {**os.environ, **lock.literal_variables}
    variables = {}
    if cuda_release(lock):
        variables = _for_cuda(_architectures(lock))
    elif lock.target.accelerator == "rocm":
        variables = dict.fromkeys(("PYTORCH_ROCM_ARCH", "GPU_ARCHS", "HIP_ARCHITECTURES"), ";".join(gpus))
    chosen = {name: given.get(name) or value for name, value in variables.items()}
    if listed := given.get(_TORCH_LIST):
        chosen[_TORCH_LIST] = listed
    return {name: value for name, value in chosen.items() if value}


def capabilities(lock: Lock) -> list[int]:
    """Return the compute capabilities to compile for, such as 86."""
    return [int(re.sub(r"\D", "", architecture)) for architecture in _architectures(lock)]


def _architectures(lock: Lock) -> list[str]:
    """Return the architectures to compile for, such as 86 or 90a.

    They come from the first of: the manifest's list, the target, the caller's list, this machine, and torch.
    """
    listed = lock.literal_variables.get(_TORCH_LIST)
    if not listed and not lock.target.gpu:
        listed = os.environ.get(_TORCH_LIST)
    if listed:
        return [major + minor for major, minor in re.findall(r"(\d+)\.(\d[a-z]?)", listed)]
    return _numbers(lock.target.gpu) or _numbers(_own_gpus()) or _numbers(lock.needs.gpus)


def _numbers(gpus: Iterable[str]) -> list[str]:
    return [gpu.removeprefix("sm_") for gpu in gpus if re.fullmatch(r"sm_\d\d+[a-z]?", gpu)]


@cache
def _own_gpus() -> list[str]:
    return sorted({gpu.architecture for gpu in host.probe().gpus if gpu.architecture})


def _for_cuda(architectures: list[str]) -> dict[str, str]:
    """Spell the architectures as torch, CMake and the packages with a variable of their own do."""
    plain = [re.sub(r"\D", "", architecture) for architecture in architectures]
    return {
        "FORCE_CUDA": "1",
        _TORCH_LIST: ";".join(re.sub(r"(\d[a-z]?)$", r".\1", each) for each in architectures),
        "CUDAARCHS": ";".join(architectures),
        "NVTE_CUDA_ARCHS": ";".join(plain),
        "TCNN_CUDA_ARCHITECTURES": ";".join(plain),
        "NATTEN_CUDA_ARCH": ";".join(f"{each[:-1]}.{each[-1]}" for each in plain),
        # flash-attn knows only the first of each generation, whose code runs on the others.
        "FLASH_ATTN_CUDA_ARCHS": ";".join(dict.fromkeys(f"{each[:-1]}0" for each in plain)),
    }


def _forcing_a_build(source: Path) -> dict[str, str]:
    """Return the switches that stop a setup.py from downloading a wheel, with no hash, in place of compiling.

    flash-attn began that practice, and those who copied it kept the end of the switch's name.
    """
    return {name: "TRUE" for name in read_by(source) if name.endswith("_FORCE_BUILD")}


def _affordable_jobs(compiler: str) -> int:
    """Return how many compilers this machine has the processors and the memory to run at once."""
    memory = free_memory()
    if memory is None:
        return max(1, usable_processors() // 2)
    each = _CUDA_JOB_BYTES if compiler == "cuda" else _OTHER_JOB_BYTES
    return max(1, min(usable_processors(), memory // each))
