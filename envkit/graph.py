"""Reachability in a graph of dependencies."""

from collections.abc import Iterable, Mapping


def reached(roots: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    """The roots, and all that they lead to."""
    found, waiting = set(), list(roots)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += edges.get(name, ())
    return found
