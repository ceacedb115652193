"""What a wheel needs that its metadata does not say."""

import ast
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from envkit import progress
from envkit.files import write_atomically
from envkit.lock.model import Package
from envkit.net.session import Session

LARGEST = 60_000_000
"""A larger wheel is not fetched to be examined."""
_BINARY = re.compile(r"\.(so|pyd|dylib|dll)(\.\d+)*$")
_NOT_RUN = re.compile(
    r"(^|/)(tests?|testing|docs?|examples?|_?vendor(ed)?)/|(^|/)(setup|conftest|test_\w+|\w+_test)\.py$"
)


@dataclass(frozen=True)
class Contents:
    imports_pkg_resources: bool = False
    is_for_numpy_1: bool = False
    links_torch: bool = False
    """Whether it calls torch's C++ functions, which change with every release."""
    links_only_cuda: bool = False
    """Whether all of that code also needs torch's CUDA libraries."""


def contents_of(session: Session, package: Package) -> Contents:
    """The file stays in the store, so that installing does not fetch it again."""
    known = session.store.root / package.sha256 / ".contents.json"
    with suppress(OSError, ValueError, TypeError):
        return Contents(**json.loads(known.read_bytes()))
    if session.offline and not session.store.cached(package.sha256, package.filename):
        return Contents()
    path = session.store.fetch([package.url], package.sha256, package.filename, progress.ignore)
    with zipfile.ZipFile(path) as wheel:
        found = _examine(wheel)
    write_atomically(path.with_name(known.name), json.dumps(asdict(found)))
    return found


def _examine(wheel: zipfile.ZipFile) -> Contents:
    sources = (name for name in wheel.namelist() if name.endswith(".py") and not _NOT_RUN.search(name))
    numpy_1, with_torch = False, []
    for binary in map(wheel.read, filter(_BINARY.search, wheel.namelist())):
        # What is built with NumPy 2's headers looks for its API under numpy._core first.
        numpy_1 |= b"_ARRAY_API" in binary and b"numpy.core." in binary and b"numpy._core" not in binary
        if re.search(rb"libc10\.(so|dylib)|c10\.dll", binary) and re.search(rb"_ZN3c10|@c10@@", binary):
            with_torch.append(bool(re.search(rb"(c10|torch)_cuda\.(so|dll)", binary)))
    return Contents(
        any(_imports_pkg_resources(wheel.read(name)) for name in sources),
        numpy_1,
        bool(with_torch),
        bool(with_torch) and all(with_torch),
    )


def _imports_pkg_resources(source: bytes) -> bool:
    if b"pkg_resources" not in source:
        return False
    try:
        return "pkg_resources" in _sure_imports(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return False


def _sure_imports(node: ast.AST) -> Iterator[str]:
    """Not those under `try` or `if`, for which there is usually another way."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield (node.module or "").partition(".")[0]
    elif not isinstance(node, ast.Try | ast.If | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _sure_imports(child)
