"""The dependency graph, from the log of uv's resolver: its output names only the versions that it chose."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from envkit.errors import EnvkitError
from envkit.graph import reached

VARIABLES = {"RUST_LOG": "uv_resolver::resolver=debug"}

_EDGE = re.compile(
    r"^DEBUG Adding (?:direct dependency|transitive dependency for "
    r"(?P<parent>[\w.-]+)\S*==(?P<version>\S+)): "
    r"(?P<child>[\w.-]+)(?P<extra>\[[^\]]*\])?(?:\{.*\})?(?P<range>.*?)\r?$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Graph:
    roots: frozenset[str]
    edges: Mapping[str, Mapping[str, str]]
    """For each package, the range that it requires of each other."""
    with_extras: frozenset[str]
    """The packages of which an extra is required."""


def read_graph(log: str, versions: Mapping[str, str | None]) -> Graph:
    """`versions` are the chosen ones; a folder or a commit may have none."""
    roots, with_extras = set(), set()
    edges: dict[str, dict[str, str]] = {name: {} for name in versions}
    for edge in _EDGE.finditer(log):
        parent, child = edge["parent"], edge["child"]
        if child not in versions or (parent and versions.get(parent, "") not in (edge["version"], None)):
            continue
        if edge["extra"]:
            with_extras.add(child)
        if not parent:
            roots.add(child)
        elif parent != child:
            # The requirement comes first. Our constraints on the child follow it, in the same form.
            edges[parent].setdefault(child, specifier_of(edge["range"]))
    graph = Graph(frozenset(roots), edges, frozenset(with_extras))
    _check_whole(graph, versions)
    return graph


def specifier_of(uv_range: str) -> str:
    """uv writes intervals joined by |, and 1.0+ for the end of 1.0's local versions."""
    intervals = [re.findall(r"([<>=]+)([^\s,]+)", interval) for interval in uv_range.split("|")]
    lower = [bound for bound in intervals[0] if bound[0] != "<" and bound[0] != "<="]
    upper = [bound for bound in intervals[-1] if bound[0].startswith("<")]
    if len(intervals) == 1 and lower and upper and f"{lower[0][1]}+" == upper[0][1]:
        return f"=={lower[0][1]}"
    gaps = [
        ("!=", before[-1][1])
        for before, after in zip(intervals, intervals[1:], strict=False)  # noqa: RUF007
        if f"{before[-1][1]}+" == after[0][1] or before[-1][1] == after[0][1]
    ]
    if len(intervals) > 1:
        lower = [(">=" if operator == "==" else operator, version) for operator, version in lower]
    clauses = [*lower, *gaps, *upper]
    return ",".join(op + version.removesuffix("+").removesuffix(".dev0") for op, version in clauses)


def _check_whole(graph: Graph, names: Collection[str]) -> None:
    """Should uv's log ever change, this fails aloud where packages could go missing."""
    if stray := sorted(set(names) - reached(graph.roots, graph.edges)):
        raise EnvkitError(
            f"uv did not say why it chose {', '.join(stray)}",
            "Its log is not as the uv that envkit requires writes it.",
            "Install envkit again, and let it bring its own uv.",
        )
