"""Decide whether the lock's compilers or this machine's build a package, and check that they are there."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envkit import advice
from envkit.errors import EnvkitError
from envkit.graph import reached
from envkit.lock.compilers import NVCC, cuda_release, has_own_cxx, own_nvcc
from envkit.lock.model import Lock, Package

_COMMON_TOOLS = ("gxx_impl_", "sysroot_", "ninja", "cmake", "make")
"""How the names of the build tools that every kind of package may use begin."""
_USUAL_TOOLKIT = "/usr/local/cuda"


class Nvcc(NamedTuple):
    where: str
    """Its path, or a description of the lock's package that brings it."""
    release: str
    """Its CUDA release, such as 12.6, or empty if it does not run."""


def locked_tools(lock: Lock, package: Package) -> list[Package]:
    """Return those of the lock's build tools that this package is built with on this machine.

    Plain C often needs the system's headers, which only the system's compiler finds, so that one goes first.
    """
    kind = lock.compilers.get(package.name)
    if not kind or (kind == "c" and _has_cxx(lock)):
        return []
    needs = {tool.name: dict(tool.depends).keys() for tool in lock.build_tools}
    own = {"cuda": "cuda-", "rust": "rust"}.get(kind, _COMMON_TOOLS)
    roots = [name for name in needs if name.startswith(_COMMON_TOOLS) or name.startswith(own)]
    wanted = reached(roots, needs)
    return [tool for tool in lock.build_tools if tool.name in wanted]


def require(lock: Lock, to_build: Sequence[Package]) -> None:
    """Refuse the builds if neither the lock nor this machine has their compilers.

    Call it before anything is downloaded.
    """
    names = [package.name for package in to_build if package.name in lock.torch_extensions]
    tools = [tool.name for tool in lock.build_tools]
    faults = []
    if names and f"gxx_impl_{lock.target.platform}" not in tools and not _has_cxx(lock):
        faults.append("There is no C++ compiler.")
    wanted = cuda_release(lock)
    needs_nvcc = any(lock.compilers[name] == "cuda" for name in names)
    if wanted and needs_nvcc and NVCC not in tools:
        nvcc = _nvcc(lock)
        # torch builds extensions with any nvcc of its own major release.
        if not nvcc or nvcc.release.partition(".")[0] != wanted.partition(".")[0]:
            faults.append(f"torch is built for CUDA {wanted}, and {_described(nvcc)}.")
    if faults:
        what = f"{', '.join(names)} must be compiled, and this machine lacks the tools"
        raise EnvkitError(what, "\n".join(faults), _cure(lock, names[0], wanted if needs_nvcc else None))


def _cure(lock: Lock, name: str, cuda: str | None) -> str:
    """Return the next step for a package whose compilers are missing. `cuda` is the release that it needs."""
    if own := [variable for variable in ("CUDA_HOME", "CXX") if variable in lock.variables]:
        return f"Correct {' and '.join(own)} in {advice.manifest()}, or remove it to get conda-forge's tools."
    if lock.target.system == "osx":
        return "Install Apple's compilers with `xcode-select --install`."
    if lock.target.system == "win" and not _has_cxx(lock):
        return "Install Visual Studio's Build Tools for C++."
    if cuda and int(cuda.partition(".")[0]) < 12:
        return (
            f"Install or load CUDA {cuda} and a C++ compiler that it supports. "
            "conda-forge has nvcc only from CUDA 12, so with a torch for that envkit brings them."
        )
    if lock.target.accelerator in ("rocm", "xpu") or any(n.code == "no-build-tools" for n in lock.notes):
        return "Install or load them."
    relock = advice.command(f"lock --target {lock.target.name} --update {name}")
    return f"Run {relock}, which locks the tools too."


def machine_toolkit(lock: Lock) -> dict[str, str]:
    """Return the variables that make a build use the nvcc that `require` found on this machine."""
    if not cuda_release(lock) or "CUDA_HOME" in {*os.environ, *lock.variables}:
        return {}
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
    """Return whether the environment or this machine has a C++ compiler."""
    if sys.platform == "win32":
        # setuptools finds Visual Studio through this program, whatever PATH holds.
        finder = Path(
            os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer/vswhere.exe"
        )
        return bool(shutil.which("cl")) or finder.exists()
    if has_own_cxx(lock):
        return True
    chosen_command = (lock.variables.get("CXX") or os.environ.get("CXX", "")).split()
    programs = chosen_command[:1] or ["c++", "g++", "clang++"]
    return any(map(shutil.which, programs))


def _nvcc(lock: Lock) -> Nvcc | None:
    """Return the lock's own nvcc, or else the one that torch would find on this machine."""
    if package := own_nvcc(lock):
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
