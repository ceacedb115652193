"""Find out which source packages compile, and so need a compiler when they are installed."""

import re
from collections.abc import Iterable

from envkit.lock.model import Package
from envkit.resolve.answer import Answer
from envkit.resolve.sources.stated import build_files

_OF_TORCH = re.compile(r"\b(Cpp|CUDA)Extension\b")
_IMPORTS_TORCH = re.compile(r"^\s*(import|from) torch\b", re.M)
_USES_CUDA = re.compile(r"CUDAExtension|nvcc|CUDA_HOME|CUDA_ARCH")
_EXTENSION = re.compile(r"Extension\(|cythonize\(|cffi_modules")
_COMPILING_BACKEND = re.compile(r"""build-backend\s*=\s*["'](mesonpy|scikit_build_core)|ext-modules""")
_RUNS_CMAKE = re.compile(r"""["']cmake[ "']|CMake(Extension|Build)""")
_RUST = re.compile(r"""build-backend\s*=\s*["']maturin|RustExtension|\[\[?tool\.setuptools-rust""")


def compilers_for(packages: Iterable[Package], answer: Answer) -> dict[str, str]:
    """Return the kind of compiler that each source package needs, as `Lock.compilers` has it."""
    compilers = {package.name: _compiler(package, answer) for package in packages if package.needs_building}
    return {name: compiler for name, compiler in compilers.items() if compiler}


def uses_cmake(package: Package, answer: Answer) -> bool:
    """Return whether the package's setup.py runs CMake."""
    return bool(_RUNS_CMAKE.search(build_files(package, answer.indexes).get("setup.py", "")))


def _compiler(package: Package, answer: Answer) -> str | None:
    files = build_files(package, answer.indexes)
    script, pyproject = files.get("setup.py", ""), files.get("pyproject.toml", "")
    has_extension = _EXTENSION.search(script)
    is_of_torch = _OF_TORCH.search(script) or (has_extension and _IMPORTS_TORCH.search(script))
    if is_of_torch and answer.torch_version:
        is_for_cuda = answer.question.target.accelerator == "cuda" and _USES_CUDA.search(script)
        return "cuda" if is_for_cuda else "c++"
    if _RUST.search(script + pyproject):
        return "rust"
    return "c" if has_extension or _COMPILING_BACKEND.search(pyproject) else None
