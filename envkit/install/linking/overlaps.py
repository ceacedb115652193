"""Who gets a path that several packages write: what torch needs, then what the user named, then by name."""

import ast
import filecmp
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from envkit.install.contents import Owner
from envkit.lock.model import Lock, Package

_STRAY = re.compile(
    r"(?i)\.pyc$|/site-packages/(tests?|testing|docs?|examples?|benchmarks?|scripts)/"
    r"|(^|/site-packages/)(readme|licen[cs]e|copying|notice|authors|change(s|log))(\.(md|rst|txt))?$"
)
_NAMESPACE_WORDS = re.compile(r"\b(extend_path|declare_namespace|pkgutil|pkg_resources)\b")
_LARGEST_STUB = 8192


class Overlap(NamedTuple):
    winner: Owner
    loser: Owner
    paths: list[str]


class Claims:
    """The package that holds each path of a prefix."""

    def __init__(self, lock: Lock, prefix: Path) -> None:
        self._prefix = prefix
        self._holders: dict[str, Owner] = {}
        self._contested: set[str] = set()
        self._rivals: dict[str, set[Owner]] = {}
        needed, named = _needed_by_torch(lock), set(lock.direct())
        ordered = sorted(lock.packages, key=lambda p: (p not in needed, p not in named, p.name, p.manager))
        self.rank = {(package.manager, package.name): place for place, package in enumerate(ordered)}
        """The lowest wins."""

    def hold(self, path: str, owner: Owner) -> None:
        """For a file that is in place already."""
        self._holders[path] = owner

    def claim(self, path: str, owner: Owner, content: str | bytes) -> bool:
        """Whether the owner is to write the path. `content` is the bytes, or the name of a file with them."""
        holder = self._holders.setdefault(path, owner)
        if holder == owner:
            return True
        self._contested.add(path)
        if _matters(self._prefix / path, path, content):
            self._rivals.setdefault(path, set()).update((holder, owner))
        self._holders[path] = min(holder, owner, key=self.rank.__getitem__)
        return self._holders[path] == owner

    def winners(self) -> dict[str, Owner]:
        return {path: self._holders[path] for path in sorted(self._contested)}

    def overlaps(self) -> Iterator[Overlap]:
        """Those that the user should hear of."""
        pairs: dict[tuple[Owner, Owner], list[str]] = {}
        for path, rivals in sorted(self._rivals.items()):
            for loser in rivals - {self._holders[path]}:
                pairs.setdefault((self._holders[path], loser), []).append(path)
        return (Overlap(*pair, paths) for pair, paths in sorted(pairs.items()))


def _needed_by_torch(lock: Lock) -> set[Package]:
    needed: set[Package] = set()
    waiting = [lock.family().get("torch")]
    while waiting:
        if (package := waiting.pop()) and package not in needed:
            needed.add(package)
            waiting += [lock.find(name, package.manager) or lock.find(name) for name, _ in package.depends]
    return needed


def _matters(present: Path, path: str, content: str | bytes) -> bool:
    if _STRAY.search(path):
        return False
    if isinstance(content, bytes):
        return not present.is_file() or present.read_bytes() != content
    offered = Path(content)
    if not (present.is_file() and offered.is_file()):
        return present.is_file() != offered.is_file()
    return not filecmp.cmp(present, offered, False) and not (_is_stub(present) and _is_stub(offered))


def _is_stub(file: Path) -> bool:
    """An __init__.py that does nothing, or only declares a namespace."""
    if file.name != "__init__.py" or file.stat().st_size > _LARGEST_STUB:
        return False
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return False
    statements = module.body[1:] if ast.get_docstring(module) is not None else module.body
    return all(isinstance(s, ast.Pass) or _NAMESPACE_WORDS.search(ast.unparse(s)) for s in statements)
