"""Present conda-forge's compilers under the names, and in the layout, that build scripts expect.

conda-forge calls gcc x86_64-conda-linux-gnu-gcc, and spreads CUDA's toolkit over several folders. The
headers of cuBLAS and the other libraries come with the wheels that torch requires, so no second copy is
downloaded.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from envkit.files import write_atomically, write_json
from envkit.install import layout
from envkit.lock.compilers import NVCC
from envkit.lock.model import Lock

_CONDA_NAME = re.compile(r"\w+-conda(?:_cos\d)?-linux-gnu-(.+)")
_FLAG_WITH_A_PATH = rb"""((?:-B|-isystem|-I|-L|-rpath,|-rpath-link,) ?(?:['"]\s+['"])?)"""
"""Python's sysconfig data may go on to a new string between a flag and its path."""
_VARIABLES_FILE = Path("etc", "conda", "env_vars.d", "envkit-compilers.json")


def set_up_environment(lock: Lock, prefix: Path) -> None:
    """Make the compilers that were locked for packages that compile as they run usable in the prefix.

    Compilers that the manifest names set themselves up, with activation scripts.
    """
    names = {package.name for package in lock.of("conda")}
    platform = lock.target.platform
    if f"gcc_impl_{platform}" not in names or f"gcc_{platform}" in names:
        return
    programs = prefix / layout.SPARE_PROGRAMS
    write_programs(prefix, programs)
    if NVCC in names and f"gxx_impl_{platform}" in names:
        home = programs.with_name("cuda")
        write_cuda_home(prefix, prefix, home, programs)
        write_json(prefix / _VARIABLES_FILE, {"CUDA_HOME": str(home), "CXX": str(programs / "g++")})


def escape_compiler_flags(prefix: Path) -> None:
    """Escape the spaces of the prefix in the flags that its Python gives compilers, or every build fails."""
    if " " not in str(prefix):
        return
    in_flag = re.compile(_FLAG_WITH_A_PATH + re.escape(bytes(prefix)))
    escaped = bytes(prefix).replace(b" ", rb"\\ ")  # one backslash, within a string of Python's
    for module in layout.site_packages(prefix).parent.glob("_sysconfigdata_*.py"):
        write_atomically(module, in_flag.sub(lambda found: found[1] + escaped, module.read_bytes()))


def write_programs(tools: Path, folder: Path) -> None:
    """Fill a new folder with gcc, g++, ld and the like, which run those of the conda prefix `tools`."""
    folder.mkdir(parents=True)
    for program in (tools / "bin").iterdir():
        if found := _CONDA_NAME.fullmatch(program.name):
            _write_script(folder / found[1], [program])


def write_cuda_home(
    tools: Path, environment: Path, home: Path, programs: Path, before_nvcc: Sequence[str | Path] = ()
) -> None:
    """Make a folder like NVIDIA's own toolkit, from conda's nvcc in `tools` and the environment's wheels.

    Its nvcc finds the host compiler in `programs` first, and is started through the command `before_nvcc`.
    """
    wheels = sorted((layout.site_packages(environment) / "nvidia").glob("*/"))
    roots = [*tools.glob("targets/*/"), *wheels]
    _link_all(home / "include", (path for root in roots for path in root.glob("include/*")))
    _link_all(home / "lib64", (path for root in roots for path in root.glob("lib/*")))
    for library in sorted((home / "lib64").glob("*.so.*")):
        # Wheels have only libcublas.so.12, and the linker looks for libcublas.so.
        plain = library.with_name(library.name.partition(".so.")[0] + ".so")
        if not plain.is_symlink():
            plain.symlink_to(library.name)
    _link_all(home, tools.glob("nvvm"))
    _link_all(home / "bin", (path for path in (tools / "bin").iterdir() if path.name != "nvcc"))
    _write_script(home / "bin" / "nvcc", [*before_nvcc, tools / "bin" / "nvcc"], programs)


def _link_all(folder: Path, paths: Iterable[Path]) -> None:
    """Put a link to each path in the folder. Of several with one name, the first is taken."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if not (folder / path.name).is_symlink():
            (folder / path.name).symlink_to(path)


def _write_script(path: Path, command: Sequence[str | Path], first_on_path: Path | None = None) -> None:
    """Write a program that runs the command with its own arguments added."""
    setting = f'export PATH={shlex.quote(str(first_on_path))}:"$PATH"\n' if first_on_path else ""
    path.write_text(f'#!/bin/sh\n{setting}exec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
