"""Follow the edges of a graph of dependencies."""

from collections.abc import Iterable, Mapping


def reached(roots: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    """Return the roots and every name that can be reached from them."""
    found, waiting = set(), list(roots)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += edges.get(name, ())
    return found
