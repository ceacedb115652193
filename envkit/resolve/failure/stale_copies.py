"""Find the packages that fail only because an extra index holds an old copy of PyPI's project."""

from dataclasses import replace
from itertools import takewhile

from envkit.backends.indexes import Indexes
from envkit.backends.uv.failures import WheelConflictError
from envkit.manifest.request import Request
from envkit.resolve.answer import Answer, Solve

_MOST_ROUNDS = 4


def from_pypi_that_locks(request: Request, answer: Answer, solve: Solve) -> list[str]:
    """Return the manifest's `from-pypi` plus the names with which it solves, or none if it still fails."""
    names = set(request.from_pypi)
    for _ in range(_MOST_ROUNDS):
        failure = answer.failure
        if not isinstance(failure, WheelConflictError):
            break
        stale = {
            name for name in failure.packages if name not in names and _is_stale_copy(name, answer.indexes)
        }
        if not stale:
            break
        names |= stale
        answer = solve(replace(request, from_pypi=tuple(sorted(names))))
    return [] if answer.failure else sorted(names)


def _is_stale_copy(name: str, indexes: Indexes) -> bool:
    """Return whether the first extra index with the project has some of the default index's files, not all.

    A private project only shares its name with PyPI's, which may be an attacker's, so the hashes must agree.
    """
    ahead = takewhile(lambda index: index != indexes.default, indexes.in_order())
    pages = (indexes.on_page(f"{index}/{name}/") for index in ahead)
    copies = next(filter(None, pages), [])
    if not copies:
        return False
    originals = {file.link.filename: file.link.sha256 for file in indexes.on_default(name)}
    is_copy = all(
        file.link.filename in originals and file.link.sha256 in ("", originals[file.link.filename])
        for file in copies
    )
    return is_copy and len(copies) < len(originals)
