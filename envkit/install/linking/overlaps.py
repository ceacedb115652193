"""Decide whose file is installed when several packages write the same path.

A package that torch needs wins over one that the manifest names, and that wins over the rest. Between
equals, the first by name wins.
"""

import ast
import filecmp
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from envkit.install.contents import Owner
from envkit.lock.model import Lock, Package

_PACKAGED_BY_MISTAKE = re.compile(
    r"(?i)\.pyc$|/site-packages/(tests?|testing|docs?|examples?|benchmarks?|scripts)/"
    r"|(^|/site-packages/)(readme|licen[cs]e|copying|notice|authors|change(s|log))(\.(md|rst|txt))?$"
)
_NAMESPACE_WORDS = re.compile(r"\b(extend_path|declare_namespace|pkgutil|pkg_resources)\b")
_LARGEST_STUB = 8192


class Overlap(NamedTuple):
    winner: Owner
    loser: Owner
    paths: list[str]


class CannotUpdateError(Exception):
    """An installed prefix cannot be brought to another lock by the difference alone."""


class Claims:
    """Tracks which package owns each path of a prefix while it is filled."""

    def __init__(self, lock: Lock, prefix: Path, is_update: bool) -> None:
        """In an update, the prefix holds files whose owners are unknown. None of them may be claimed."""
        self._prefix = prefix
        self._is_update = is_update
        self._contested: set[str] = set()
        self._conflicts: dict[str, set[Owner]] = {}
        self.owners: dict[str, Owner] = {}
        self.rank = ranks(lock)

    def hold(self, path: str, owner: Owner) -> None:
        """Record the owner of a file that is already in place."""
        self.owners[path] = owner

    def claim(self, path: str, owner: Owner, content: str | bytes) -> bool:
        """Return whether this package should write the path, and record the claim.

        `content` is what it would write: the bytes, or the name of a file that has them.
        """
        if self._is_update and path not in self.owners and os.path.lexists(f"{self._prefix}/{path}"):
            raise CannotUpdateError
        holder = self.owners.setdefault(path, owner)
        if holder == owner:
            return True
        self._contested.add(path)
        if _is_a_real_conflict(self._prefix / path, path, content):
            self._conflicts.setdefault(path, set()).update((holder, owner))
        self.owners[path] = min(holder, owner, key=self.rank.__getitem__)
        return self.owners[path] == owner

    def winners(self) -> dict[str, Owner]:
        """Return the owner of each path that several packages claimed."""
        return {path: self.owners[path] for path in sorted(self._contested)}

    def overlaps(self) -> Iterator[Overlap]:
        """Yield each pair of packages whose conflict is worth a warning."""
        pairs: dict[tuple[Owner, Owner], list[str]] = {}
        for path, claimants in sorted(self._conflicts.items()):
            winner = self.owners[path]
            for loser in claimants - {winner}:
                pairs.setdefault((winner, loser), []).append(path)
        return (Overlap(winner, loser, paths) for (winner, loser), paths in sorted(pairs.items()))


def ranks(lock: Lock) -> dict[Owner, int]:
    """Return each package's rank, in order. The one with the lowest rank wins a shared path."""
    needed = _needed_by_torch(lock)
    named = set(lock.direct())
    ordered = sorted(lock.packages, key=lambda p: (p not in needed, p not in named, p.name, p.manager))
    return {(package.manager, package.name): place for place, package in enumerate(ordered)}


def _needed_by_torch(lock: Lock) -> set[Package]:
    """Return torch and everything that it depends on."""
    needed: set[Package] = set()
    waiting = [lock.family().get("torch")]
    while waiting:
        package = waiting.pop()
        if package and package not in needed:
            needed.add(package)
            waiting += [lock.find(name, package.manager) or lock.find(name) for name, _ in package.depends]
    return needed


def _is_a_real_conflict(present: Path, path: str, content: str | bytes) -> bool:
    """Return whether the content differs from the present file in a way that could affect the user."""
    if _PACKAGED_BY_MISTAKE.search(path):
        return False
    if isinstance(content, bytes):
        return not present.is_file() or present.read_bytes() != content
    offered = Path(content)
    if not (present.is_file() and offered.is_file()):
        return present.is_file() != offered.is_file()
    if filecmp.cmp(present, offered, shallow=False):
        return False
    return not (_is_stub(present) and _is_stub(offered))


def _is_stub(file: Path) -> bool:
    """Return whether the file is an __init__.py that does nothing, or only declares a namespace package."""
    if file.name != "__init__.py" or file.stat().st_size > _LARGEST_STUB:
        return False
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return False
    statements = module.body[1:] if ast.get_docstring(module) is not None else module.body
    return all(
        isinstance(statement, ast.Pass) or _NAMESPACE_WORDS.search(ast.unparse(statement))
        for statement in statements
    )
