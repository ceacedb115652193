"""Decide whether a compiled file that cannot load is one that its package needs, or an optional back end."""

from __future__ import annotations

import ast
import mmap
import os
import re
from pathlib import Path
from typing import Callable, Iterator

from ..inventory import read_text
from . import native

_BACK_END = re.compile(
    r"(?<![a-z])(cpu|cuda|cu(?=\d)|gpu|rocm|hip|xpu|sycl|mps|metal|npu|hpu|tensorrt|trt|openvino|opencl|vulkan"
    r"|nccl|mpi(?!\d)|mpich|openmpi|ucx|tbb|ffmpeg|sox|avx|backends?|plugins?|providers?|tests?)(?![a-z])"
)
_TORCH_SYMBOL = re.compile(r"(?i:symbol(?: not found)?): _*(Z\w*?(3c10|2at|5torch|6caffe2)|(aoti_)?torch_)")
_GPU_LIBRARY = re.compile(r"lib(cu|nv|amdhip|(torch|c10)_(cuda|hip|xpu))")
_DESKTOP = re.compile(r"lib(E?GL|OpenGL|X|xcb|xkb|wayland|gtk|pulse|asound)")


def first_needed_error(
    paths: list[str], sources: list[Path], pulse: Callable[[], None], for_torch_only: bool
) -> tuple[str, str] | None:
    """Return the first needed file that does not load, with the loader's message.

    `sources` are the folders and files of the package's Python code. `pulse` tells envkit that the job is
    alive.
    """
    loaded = native.loaded_libraries()
    errors = native.errors_of([path for path in paths if os.path.realpath(path) not in loaded], pulse)
    working = [path for path in paths if not errors.get(path)]
    for path, error in errors.items():
        if not error or any(_family(path) == _family(other) for other in working):
            continue
        if _TORCH_SYMBOL.search(error):
            return path, error
        if _is_back_end(path, sources) and working:
            continue
        if _contains(path, rb"libtorch(_cpu|_python)?\.(so|dylib)|libc10\.(so|dylib)"):
            # torchao is Python, and tries whatever GPU kernels it finds in its folder.
            is_for_gpu = _GPU_LIBRARY.match(native.absent_library(error))
            if not is_for_gpu or list(_mentions(_stem(path).rstrip("0123456789"), sources)):
                return path, error
            continue
        if not for_torch_only and _is_needed(path, error, sources, bool(working)):
            return path, error
    return None


def is_only_tried(path: str, sources: list[Path]) -> bool:
    """Return whether the package's code imports the file, and only ever inside `try`."""
    return {is_guarded for is_guarded, is_import in _mentions(_stem(path), sources) if is_import} == {True}


def _is_needed(path: str, error: str, sources: list[Path], others_work: bool) -> bool:
    """Return whether the package needs a file that does not use torch, by how its code loads it."""
    absent, is_module = native.absent_library(error), _contains(path, rb"PyInit_" + _stem(path).encode())
    # A plain library may count on symbols of the program that loads it, or be for another platform.
    if _DESKTOP.match(absent) or not (absent or is_module):
        return False
    guards = {is_guarded for is_guarded, _ in _mentions(_stem(path), sources)}
    if guards:
        return False in guards
    return is_module and not others_work and not _is_back_end(path, sources)


def _stem(path: str) -> str:
    return Path(path).name.partition(".")[0]


def _family(path: str) -> tuple[Path, str]:
    """Return a key that is equal for alternatives, such as core6 and core7, or ops_cpu and ops_cuda124."""
    return Path(path).parent, re.sub(r"[\d_-]", "", _BACK_END.sub("", _stem(path).lower()))


def _is_back_end(path: str, sources: list[Path]) -> bool:
    """Return whether the file's path inside its package names a back end, such as cuda or ffmpeg."""
    inside = [Path(path).relative_to(folder) for folder in sources if folder in Path(path).parents]
    return bool(_BACK_END.search(str(inside[0] if inside else Path(path).name).lower()))


def _contains(path: str, pattern: bytes) -> bool:
    """Return whether the file's bytes match the pattern anywhere."""
    try:
        with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return bool(re.search(pattern, content))
    except (OSError, ValueError):
        return False


def _mentions(stem: str, sources: list[Path]) -> Iterator[tuple[bool, bool]]:
    """Yield, for each place that names the file, whether it is inside `try` and whether it is an import."""
    word = re.sub(r"^lib", "", stem)
    named = re.compile(rf"(.*[./])?(lib)?{re.escape(word)}\d*(\.(abi3\.)?(so|dylib)[.\d]*)?")
    for source in sources:
        for path in source.rglob("*.py") if source.is_dir() else [source]:
            text = read_text(path)
            if word in text and not {"test", "tests"} & set(path.relative_to(source).parts):
                try:
                    yield from _guards(ast.parse(text), named, False)
                except (SyntaxError, ValueError, RecursionError):
                    continue


def _guards(node: ast.AST, named: re.Pattern[str], is_guarded: bool) -> Iterator[tuple[bool, bool]]:
    """Do as `_mentions`, for the imports and strings under one node."""
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        names = [getattr(node, "module", None), *(alias.name for alias in node.names)]
    else:
        # Python 3.7 keeps a literal's text in `s`.
        names = [vars(node).get("value", vars(node).get("s"))]
    if any(isinstance(name, str) and named.fullmatch(name) for name in names):
        yield is_guarded, isinstance(node, (ast.Import, ast.ImportFrom))
    tried = node.body if isinstance(node, ast.Try) and node.handlers else []
    for child in ast.iter_child_nodes(node):
        yield from _guards(child, named, is_guarded or child in tried)
