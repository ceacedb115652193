"""Check that this machine has the compilers for a source package, and point the build at the right GPUs."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envkit.errors import EnvkitError
from envkit.lock.model import Lock, Package

_CONDA_CXX = re.compile(r"cxx-compiler|compilers|(gxx|clangxx)(_(linux|osx)-\w+)?")
_CONDA_NVCC = re.compile(r"cuda-nvcc(_\w+-\w+)?|cudatoolkit-dev")
_ARCH_LISTS = ("TORCH_CUDA_ARCH_LIST", "CUDAARCHS", "PYTORCH_ROCM_ARCH")
_USUAL_TOOLKIT = "/usr/local/cuda"


class Nvcc(NamedTuple):
    where: str
    """Its path, or a description of the lock's package that brings it."""
    release: str
    """Its CUDA release, such as 12.6, or empty if it does not run."""


def require(lock: Lock, to_build: Sequence[Package]) -> None:
    """Refuse the builds if one needs a compiler that is missing. Call it before anything is downloaded."""
    names = [package.name for package in to_build if package.name in lock.compilers]
    faults = []
    dependencies = []
    if names and not _has_cxx(lock):
        faults.append("There is no C++ compiler.")
        dependencies.append("cxx-compiler")
    wanted = cuda_release(lock)
    if wanted and any(lock.compilers[name] == "cuda" for name in names):
        nvcc = _nvcc(lock)
        # torch builds extensions with any nvcc of its own major release.
        if not nvcc or nvcc.release.partition(".")[0] != wanted.partition(".")[0]:
            faults.append(f"torch is built for CUDA {wanted}, and {_described(nvcc)}.")
            dependencies += _toolkit_packages(wanted)
    if faults:
        raise EnvkitError(
            f"{', '.join(names)} must be compiled, and this machine lacks the tools",
            "\n".join(faults),
            "\n  - ".join(["Install or load them, or add to the manifest:\ndependencies:", *dependencies]),
        )


def cuda_release(lock: Lock) -> str | None:
    """Return the CUDA release of the lock's torch, such as 12.6, or None if it is not a CUDA build."""
    match = re.fullmatch(r"cu(\d+)(\d)", lock.torch.variant) if lock.torch else None
    return f"{match[1]}.{match[2]}" if match else None


def gpu_variables(lock: Lock) -> dict[str, str]:
    """Return the variables that make a build compile for the target's GPUs, whichever this machine has.

    Values in the manifest take precedence. So do the caller's own, if the target names no GPU.
    """
    gpus = lock.target.gpu
    variables = {}
    if cuda_release(lock):
        variables["FORCE_CUDA"] = "1"
        numbers = [gpu.removeprefix("sm_") for gpu in gpus if re.fullmatch(r"sm_\d\d+[a-z]?", gpu)]
        if numbers:
            # torch spells sm_90a as 9.0a, and CMake as 90a.
            variables["TORCH_CUDA_ARCH_LIST"] = ";".join(re.sub(r"(\d[a-z]?)$", r".\1", n) for n in numbers)
            variables["CUDAARCHS"] = ";".join(numbers)
    elif lock.target.accelerator == "rocm" and gpus:
        variables["PYTORCH_ROCM_ARCH"] = ";".join(gpus)
    given = lock.variables if gpus else {**os.environ, **lock.variables}
    return variables | {name: given[name] for name in ("FORCE_CUDA", *_ARCH_LISTS) if name in given}


def toolkit_variables(lock: Lock, prefix: Path) -> dict[str, str]:
    """Return the variables that make a build use the nvcc that `require` found."""
    home = ""
    if _conda_nvcc(lock):
        home = str(prefix / "Library" if sys.platform == "win32" else prefix)
    elif cuda_release(lock) and "CUDA_HOME" not in {*os.environ, *lock.variables}:
        nvcc = _nvcc(lock)
        home = _toolkit_of(nvcc.where) if nvcc else ""
    return {"CUDA_HOME": home, "CUDA_PATH": home} if home else {}


def _toolkit_of(program: str) -> str:
    """Ask nvcc for its toolkit's folder. torch guesses that from its path, wrongly for a link or wrapper."""
    with suppress(OSError):
        command = [program, "--dryrun", "-c", "none.cu"]
        output = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
        if found := re.search(r"^#\$ _HERE_=(.+)$", output, re.M):
            return str(Path(found[1].strip(), "nvcc").resolve().parents[1])
    return ""


def _has_cxx(lock: Lock) -> bool:
    """Return whether the lock or this machine has a C++ compiler."""
    if sys.platform == "win32":
        # setuptools finds Visual Studio through this program, whatever PATH holds.
        finder = Path(
            os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer/vswhere.exe"
        )
        return bool(shutil.which("cl")) or finder.exists()
    if any(_CONDA_CXX.fullmatch(package.name) for package in lock.of("conda")):
        return True
    chosen_command = (lock.variables.get("CXX") or os.environ.get("CXX", "")).split()
    programs = chosen_command[:1] or ["c++", "g++", "clang++"]
    return any(map(shutil.which, programs))


def _conda_nvcc(lock: Lock) -> Package | None:
    """Return the lock's conda package that brings nvcc, if it has one."""
    return next((package for package in lock.of("conda") if _CONDA_NVCC.fullmatch(package.name)), None)


def _nvcc(lock: Lock) -> Nvcc | None:
    """Return the lock's own nvcc, or else the one that torch would find on this machine."""
    if package := _conda_nvcc(lock):
        return Nvcc(f"the lock's {package.name}", ".".join(package.version.split(".")[:2]))
    environ = {**os.environ, **lock.variables}
    if home := environ.get("CUDA_HOME") or environ.get("CUDA_PATH"):
        program = shutil.which("nvcc", path=Path(home, "bin"))
    else:
        program = shutil.which("nvcc") or shutil.which("nvcc", path=Path(_USUAL_TOOLKIT, "bin"))
    if not program:
        return None
    try:
        output = subprocess.run(
            [program, "--version"], capture_output=True, text=True, errors="replace"
        ).stdout
    except OSError:
        output = ""
    release = re.search(r"release (\d+\.\d+)", output)
    return Nvcc(program, release[1] if release else "")


def _described(nvcc: Nvcc | None) -> str:
    """Describe the nvcc that was found, or its absence, for an error message."""
    if not nvcc:
        return "there is no nvcc (it is looked for in CUDA_HOME if that is set, else on PATH)"
    return f"{nvcc.where} is for CUDA {nvcc.release}" if nvcc.release else f"{nvcc.where} does not run"


def _toolkit_packages(release: str) -> list[str]:
    """Return the conda dependencies that provide nvcc for a CUDA release."""
    if int(release.partition(".")[0]) < 12:  # conda-forge has nvcc itself only from 12 on
        return [f"cudatoolkit-dev={release}"]
    return ["cuda-nvcc", "cuda-libraries-dev", f"cuda-version={release}"]
