"""Tell whether a newly installed wheel could clash with packages that neither import nor require it."""

import re
from importlib.metadata import PathDistribution
from pathlib import Path

_COMPILED_FILE = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll)$", re.IGNORECASE)
_END_OF_LIBRARY_NAME = re.compile(rb"\.(?:so|dylib|dll|DLL)[.\d]*\0")
_SYSTEM_LIBRARY = re.compile(
    r"lib(c|m|dl|rt|pthread|util|gcc_s|System)|ld-linux.*|python3\d*|kernel32|vcruntime\d+|api-ms-win-.*",
    re.IGNORECASE,
)
"""Every Python process has loaded these already."""
_SIGNS_OF_SHARED_STATE = (b"__gxx_personality", b"basic_string", b"omp_get_", b"kmp_", b"gemm")
"""C++, OpenMP and BLAS share symbols or threads with their other copies, even when linked statically."""
_MOST_BYTES_READ = 20_000_000


def may_clash(wheel: PathDistribution) -> bool:
    """Return whether the wheel extends torch, or has compiled code that is not self-contained."""
    if any("torch" in line.partition(";")[0] for line in wheel.requires or ()):
        return True
    compiled = [Path(file.locate()) for file in wheel.files or () if _COMPILED_FILE.search(file.name)]
    is_large = sum(file.stat().st_size for file in compiled) > _MOST_BYTES_READ
    return is_large or not all(map(_is_self_contained, compiled))


def _is_self_contained(file: Path) -> bool:
    """Return whether the file is an extension module, as in C or Rust, that names no library of note.

    Its bytes hold the names of the libraries that it links to, and also of those that it opens later.
    """
    content = file.read_bytes()
    if b"PyInit_" not in content or any(sign in content for sign in _SIGNS_OF_SHARED_STATE):
        return False
    for end in _END_OF_LIBRARY_NAME.finditer(content):
        path = content[content.rfind(b"\0", 0, end.start()) + 1 : end.start()].decode("latin-1")
        name = path.rpartition("/")[2].partition(".")[0]
        if name != file.name.partition(".")[0] and not _SYSTEM_LIBRARY.fullmatch(name):
            return False
    return True
