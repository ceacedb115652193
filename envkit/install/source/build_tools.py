"""Install a lock's build tools for the length of one build, and point the build at them."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from envkit import processes
from envkit.files import remove_tree, write_atomically
from envkit.install import layout, toolchain
from envkit.install.activation import program_folders
from envkit.install.linking import archives
from envkit.install.source import build_variables, compilers
from envkit.lock.compilers import NVCC, own_nvcc
from envkit.lock.model import Lock, Package
from envkit.net.session import Session

_LINKERS = {"LDSHARED": "CC", "LDCXXSHARED": "CXX"}
_RUN_PATH = re.compile(r" -Wl,-rpath,(\\ |\S)+")
_NVCC_FILTER = Path(__file__).parents[2] / "jobs" / "nvcc.py"


@contextmanager
def provided(
    session: Session, lock: Lock, package: Package, prefix: Path, environ: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Yield the variables `environ` with the compilers for the package. `prefix` is its environment."""
    # In the cache, files can be linked, and `clean` frees what a kill leaves. But gcc, nvcc and build
    # scripts all split a path at its spaces.
    parent = None if " " in str(session.cache.resolve()) else session.cache
    folder = Path(tempfile.mkdtemp(prefix=".tools-", dir=parent)).resolve()
    try:
        tools, programs = folder / "prefix", folder / "bin"
        needed = compilers.locked_tools(lock, package)
        variables: dict[str, str] = {}
        path = []
        if needed:
            title = f"Installing {len(needed)} packages of build tools"
            archives.install_conda(session, needed, tools, lock.target.platform, title)
            path = program_folders(tools)
        if any(tool.name.startswith("gxx_impl") for tool in needed):
            _drop_run_path(tools)
            toolchain.write_programs(tools, programs)
            variables |= {"CC": str(programs / "gcc"), "CXX": str(programs / "g++")}
            path.insert(0, programs)
        if any(tool.name == NVCC for tool in needed):
            variables |= _with_conda_nvcc(lock, tools, prefix, folder)
        elif own_nvcc(lock):
            variables |= _with_conda_nvcc(lock, prefix, prefix, folder)
        else:
            variables |= compilers.machine_toolkit(lock)
        if "CUDACXX" in variables:
            path.insert(0, Path(variables["CUDACXX"]).parent)
        variables = {name: value for name, value in variables.items() if name not in lock.variables}
        variables |= _linking_without_run_path(prefix, {**environ, **variables})
        yield {**environ, **variables, "PATH": os.pathsep.join([*map(str, path), environ["PATH"]])}
    finally:
        remove_tree(folder)


def _drop_run_path(tools: Path) -> None:
    """Stop gcc from making what it links look for libraries in `tools`, which is about to be removed."""
    for specs in tools.glob("lib/gcc/*/*/specs"):
        write_atomically(specs, re.sub(rb"-rpath [^\s}]+", b"", specs.read_bytes()))


def _linking_without_run_path(prefix: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """Return Python's commands for linking an extension, without the run path of this one environment.

    The wheel is used in later ones too. There, the run path of Python's own program finds their libraries.
    """
    names = [name for name in _LINKERS if name not in environ]
    if sys.platform != "linux" or not names:
        return {}
    script = "import sys, sysconfig; print(*sysconfig.get_config_vars(*sys.argv[1:]), sep='\\n')"
    printed = processes.run([layout.python_in(prefix), "-I", "-S", "-c", script, *names], text=True).stdout
    commands = {}
    for name, command in zip(names, printed.splitlines(), strict=False):
        if _RUN_PATH.search(command):
            compiler, _, flags = _RUN_PATH.sub("", command).partition(" ")
            commands[name] = f"{environ.get(_LINKERS[name], compiler)} {flags}"
    return commands


def _with_conda_nvcc(lock: Lock, tools: Path, environment: Path, folder: Path) -> dict[str, str]:
    """Return the variables for the nvcc in the conda prefix `tools`. New files go in `folder`."""
    if sys.platform == "win32":
        library = tools / "Library"
        libraries = os.pathsep.join(filter(None, [str(library / "lib"), os.environ.get("LIB")]))
        return {"CUDA_HOME": str(library), "CUDA_PATH": str(library), "LIB": libraries}
    if not any(tools.glob("targets/*/include")):  # cudatoolkit-dev has NVIDIA's own layout
        return {"CUDA_HOME": str(tools), "CUDA_PATH": str(tools)}
    home = folder / "cuda"
    gpus = " ".join(map(str, build_variables.capabilities(lock)))
    narrowing: list[str | Path] = [layout.python_in(environment), "-I", "-S", _NVCC_FILTER, gpus]
    toolchain.write_cuda_home(tools, environment, home, folder / "bin", narrowing)
    return {
        **dict.fromkeys(("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"), str(home)),
        "CUDACXX": str(home / "bin" / "nvcc"),
        # CUDA's driver is not on a login node, so the linker gets the toolkit's stand-in for it.
        "LIBRARY_PATH": os.pathsep.join(
            filter(None, [str(home / "lib64" / "stubs"), os.environ.get("LIBRARY_PATH")])
        ),
    }
