"""Find the nodes that are at fault, from their own proofs and by testing their links in smaller groups."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from envkit.proof.cluster.model import ClusterNode, Fault, FaultKind, LinkResult, TaskProof
from envkit.proof.cluster.placement import Placement

_MOST_PAIRINGS = 3

Results = Mapping[str, LinkResult | None]
"""Each node's worst result. None for a node that did not answer."""
LinkTest = Callable[[Sequence[Sequence[str]]], Results]
"""Tries each of these groups of nodes, all at once."""


def nodes_of(
    placement: Placement, arrived: Mapping[int, str], proofs: Sequence[TaskProof]
) -> list[ClusterNode]:
    """Group the tasks' proofs by node, and mark the nodes that failed, are absent or differ.

    `arrived` gives the node of each rank that was heard from at all.
    """
    nodes = {name: ClusterNode(name) for name in (*placement.tasks_of, *arrived.values())}
    for proof in proofs:
        nodes[proof.node].tasks.append(proof)
    heard, expected = Counter(arrived.values()), Counter(placement.tasks_of)
    if not expected:
        for first in range(0, placement.ranks, placement.tasks_per_node):
            ranks = range(first, min(first + placement.tasks_per_node, placement.ranks))
            name = next((arrived[rank] for rank in ranks if rank in arrived), f"the node of rank {first}")
            nodes.setdefault(name, ClusterNode(name, is_named=False))
            expected[name] += len(ranks)
    for name, node in nodes.items():
        failed = next((task for task in node.tasks if task.outcome == "failed"), None)
        if failed:
            node.fault = Fault("failed", failed.summary)
        elif heard[name] < expected[name]:
            node.fault = Fault(
                "absent", f"{expected[name] - heard[name]} of {expected[name]} tasks never arrived"
            )
        elif len(node.tasks) < heard[name]:
            node.fault = Fault("silent", "arrived, but did not finish its proof in time")
    _blame_outliers([node for node in nodes.values() if not node.fault])
    return list(nodes.values())


def _blame_outliers(nodes: list[ClusterNode]) -> None:
    """Mark the nodes whose environment differs from most, or that lack the GPU that others have."""
    tasks = [task for node in nodes for task in node.tasks]
    if not tasks:
        return
    counts = Counter(frozenset(task.environment.items()) for task in tasks)
    usual = dict(counts.most_common(1)[0][0])  # a tie goes to the first node
    devices = {task.device for task in tasks if task.outcome != "device-absent"} - {"cpu"}
    for node in nodes:
        for task in node.tasks:
            if task.environment != usual:
                node.fault = Fault("other-environment", _difference(task.environment, usual))
            elif devices and task.device == "cpu":
                node.fault = Fault("device-absent", "has no usable GPU, and other nodes have")


def _difference(own: Mapping[str, str], usual: Mapping[str, str]) -> str:
    names = [name for name in {**usual, **own} if own.get(name) != usual.get(name)]
    return "has " + "; ".join(f"{n} {own.get(n, 'absent')}, not {usual.get(n, 'absent')}" for n in names)


@dataclass(frozen=True)
class LinkVerdict:
    faults: dict[str, Fault]
    unexplained: LinkResult | None = None
    """A failure that no node can be blamed for."""


def blame_links(nodes: Sequence[str], link_test: LinkTest) -> LinkVerdict:
    """Test all nodes together. On a failure, find the bad ones in smaller groups, and test the rest."""
    faults: dict[str, Fault] = {}
    while healthy := [node for node in nodes if node not in faults]:
        results = link_test([healthy])
        failures = _failures(results)
        if not failures:
            break
        for failure in failures.values():
            if failure.launch_fault:
                return LinkVerdict(faults, failure)
        found = (
            _that_died(results)
            or _that_fail_alone(healthy, link_test)
            or _that_fail_in_pairs(healthy, link_test)
        )
        if not found:
            return LinkVerdict(faults, most_telling(list(failures.values())))
        faults |= found
    return LinkVerdict(faults)


def most_telling(results: Sequence[LinkResult]) -> LinkResult:
    """Return the result that says most of a failure: a task's own fault before its wait for another."""
    counts = Counter(result.problem for result in results)

    def rank(result: LinkResult) -> tuple[bool, bool, bool, bool, int]:
        return (
            bool(result.problem),
            bool(result.launch_fault),
            not result.is_aborted,
            bool(result.cause),
            counts[result.problem],
        )

    return max(results, key=rank)


def _failures(results: Results) -> dict[str, LinkResult]:
    said = {node: result or LinkResult("stopped answering") for node, result in results.items()}
    return {node: result for node, result in said.items() if result.problem}


def _fault(kind: FaultKind, failure: LinkResult, context: str = "") -> Fault:
    return Fault(kind, f"{context}{failure.problem}", failure.output)


def _that_died(results: Results) -> dict[str, Fault]:
    """Return the nodes that stopped answering, or the few that crashed while the others did not hang.

    An abort shows nothing by itself, since NCCL aborts the ranks that wait for a bad one.
    """
    failures = _failures(results)
    if silent := [node for node, result in results.items() if not result]:
        return {node: _fault("silent", failures[node]) for node in silent}
    crashed = [
        node
        for node, failure in failures.items()
        if failure.cause in ("crashed", "exited") and not failure.is_aborted
    ]
    if any(failure.cause == "hung" for failure in failures.values()) or len(crashed) > len(results) / 2:
        return {}
    return {node: _fault("link", failures[node]) for node in crashed}


def _that_fail_alone(nodes: Sequence[str], link_test: LinkTest) -> dict[str, Fault]:
    """Return the nodes whose own tasks cannot work together."""
    failures = _failures(link_test([[node] for node in nodes]))
    return {node: _fault("link", failure) for node, failure in failures.items()}


def _that_fail_in_pairs(nodes: Sequence[str], link_test: LinkTest) -> dict[str, Fault]:
    """Return the nodes that fail beside a partner which passes with another."""
    passed: set[str] = set()
    failed: dict[frozenset[str], LinkResult] = {}
    faulty: dict[str, Fault] = {}
    if len(nodes) <= 2:
        return faulty  # there is no third node to tell the two apart
    for _ in range(_MOST_PAIRINGS):
        suspects = [node for node in nodes if node not in passed and node not in faulty]
        pairs = _pairs(suspects, sorted(passed), failed)
        if not pairs:
            break
        failures = _failures(link_test(pairs))
        for pair in pairs:
            if of_pair := [failures[node] for node in pair if node in failures]:
                failed[frozenset(pair)] = most_telling(of_pair)
            else:
                passed.update(pair)
        faulty = {
            node: _fault("link", failure, f"fails with {min(both & passed)}, which works with another: ")
            for both, failure in failed.items()
            for node in both - passed
            if both & passed
        }
    return faulty


def _pairs(suspects: list[str], passed: list[str], tried: Container[frozenset[str]]) -> list[list[str]]:
    """Pair each suspect with a node that it has not been tried with, preferring one that has passed."""
    free, pairs = [*passed, *suspects], []
    for node in suspects:
        partners = (other for other in free if other != node and frozenset((node, other)) not in tried)
        if node in free and (partner := next(partners, None)):
            free = [other for other in free if other not in (node, partner)]
            pairs.append([node, partner])
    return pairs
