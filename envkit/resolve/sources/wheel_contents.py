"""Look inside a wheel for the needs that its metadata does not state."""

import ast
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from envkit import progress
from envkit.backends.indexes import Indexes
from envkit.backends.remembered import remembered
from envkit.errors import NetworkError
from envkit.lock.model import Package

_BINARY = re.compile(r"\.(so|pyd|dylib|dll)(\.\d+)*$")
_NOT_RUN = re.compile(
    r"(^|/)(tests?|testing|docs?|examples?|_?vendor(ed)?)/|(^|/)(setup|conftest|test_\w+|\w+_test)\.py$"
)


@dataclass(frozen=True)
class Contents:
    """What the code in a wheel turned out to need."""

    imports_pkg_resources: bool = False
    is_for_numpy_1: bool = False
    links_torch: bool = False
    """Whether it calls torch's C++ functions, which change with every release."""
    links_only_cuda: bool = False
    """Whether all the code that links torch also needs torch's CUDA libraries."""


def contents_of(indexes: Indexes, package: Package) -> Contents:
    """Examine a wheel, or raise NetworkError if it is neither cached nor delivered.

    The file stays in the store, so that installing does not fetch it again.
    """
    session = indexes.session

    def fetch() -> Contents:
        try:
            path = session.store.fetch([package.url], package.sha256, package.filename, progress.ignore)
        except NetworkError as error:
            purpose = f"Locking reads {package.label} to learn which torch, NumPy and setuptools it needs."
            raise error.reworded(why=f"{error.why}\n{purpose}") from None
        return _examine(path)

    if package.is_local:
        return _examine(indexes.path(package.url))
    return remembered(session, package.sha256 or package.url, Contents, fetch)


def _examine(path: Path) -> Contents:
    """Search a wheel's compiled files for the symbols that they use, and its Python files for imports."""
    is_for_numpy_1 = False
    needs_cuda = []  # one entry for each compiled file that links torch
    with zipfile.ZipFile(path) as wheel:
        for binary in map(wheel.read, filter(_BINARY.search, wheel.namelist())):
            # What is built with NumPy 2's headers looks for its API under numpy._core first.
            if b"_ARRAY_API" in binary and b"numpy.core." in binary and b"numpy._core" not in binary:
                is_for_numpy_1 = True
            if re.search(rb"libc10\.(so|dylib)|c10\.dll", binary) and re.search(rb"_ZN3c10|@c10@@", binary):
                needs_cuda.append(bool(re.search(rb"(c10|torch)_cuda\.(so|dll)", binary)))
        sources = [name for name in wheel.namelist() if name.endswith(".py") and not _NOT_RUN.search(name)]
        return Contents(
            imports_pkg_resources=any(_imports_pkg_resources(wheel.read(name)) for name in sources),
            is_for_numpy_1=is_for_numpy_1,
            links_torch=bool(needs_cuda),
            links_only_cuda=bool(needs_cuda) and all(needs_cuda),
        )


def _imports_pkg_resources(source: bytes) -> bool:
    if b"pkg_resources" not in source:
        return False
    try:
        return "pkg_resources" in _unconditional_imports(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return False  # a template or Python 2 code, which nothing can import


def _unconditional_imports(node: ast.AST) -> Iterator[str]:
    """Yield the top-level modules that are imported outside `try` and `if`, which usually have a fallback."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield (node.module or "").partition(".")[0]
    elif not isinstance(node, ast.Try | ast.If | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _unconditional_imports(child)
