"""Find the nodes that are at fault, from their own proofs and by testing their links in smaller groups."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from envkit.proof.cluster.model import ClusterNode, Fault, LinkResult, TaskProof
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
    unexplained: str | None = None


def blame_links(nodes: Sequence[str], link_test: LinkTest) -> LinkVerdict:
    """Test all nodes together. On a failure, find the bad ones in smaller groups, and test the rest."""
    faults: dict[str, Fault] = {}
    while healthy := [node for node in nodes if node not in faults]:
        results = link_test([healthy])
        problems = _problems(results)
        if not problems:
            break
        found = (
            _that_died(results)
            or _that_fail_alone(healthy, link_test)
            or _that_fail_in_pairs(healthy, link_test)
        )
        if not found:
            return LinkVerdict(faults, Counter(problems.values()).most_common(1)[0][0])
        faults |= found
    return LinkVerdict(faults)


def _problems(results: Results) -> dict[str, str]:
    said = {node: result.problem if result else "stopped answering" for node, result in results.items()}
    return {node: problem for node, problem in said.items() if problem}


def _that_died(results: Results) -> dict[str, Fault]:
    """Return the nodes that stopped answering, or the few that crashed while the others did not hang."""
    problems = _problems(results)
    causes = {node: result.cause for node, result in results.items() if result}
    if silent := results.keys() - causes.keys():
        return {node: Fault("silent", problems[node]) for node in silent}
    crashed = [node for node, cause in causes.items() if cause in ("crashed", "exited")]
    # nccl aborts the ranks that wait for a hung one.
    if "hung" in causes.values() or len(crashed) > len(results) / 2:
        return {}
    return {node: Fault("link", problems[node]) for node in crashed}


def _that_fail_alone(nodes: Sequence[str], link_test: LinkTest) -> dict[str, Fault]:
    """Return the nodes whose own tasks cannot work together."""
    problems = _problems(link_test([[node] for node in nodes]))
    return {node: Fault("link", problem) for node, problem in problems.items()}


def _that_fail_in_pairs(nodes: Sequence[str], link_test: LinkTest) -> dict[str, Fault]:
    """Return the nodes that fail beside a partner which passes with another."""
    passed: set[str] = set()
    failed: dict[frozenset[str], str] = {}
    faulty: dict[str, Fault] = {}
    if len(nodes) <= 2:
        return faulty  # there is no third node to tell the two apart
    for _ in range(_MOST_PAIRINGS):
        suspects = [node for node in nodes if node not in passed and node not in faulty]
        pairs = _pairs(suspects, sorted(passed), failed)
        if not pairs:
            break
        problems = _problems(link_test(pairs))
        for pair in pairs:
            if problem := problems.get(pair[0]) or problems.get(pair[1]):
                failed[frozenset(pair)] = problem
            else:
                passed.update(pair)
        faulty = {
            node: Fault("link", f"fails with {min(both & passed)}, which works with another: {problem}")
            for both, problem in failed.items()
            for node in both - passed
            if both & passed
        }
    return faulty


def _pairs(suspects: list[str], passed: list[str], tried: Mapping[frozenset[str], str]) -> list[list[str]]:
    """Pair each suspect with a node that it has not been tried with, preferring one that has passed."""
    free, pairs = [*passed, *suspects], []
    for node in suspects:
        partners = (other for other in free if other != node and frozenset((node, other)) not in tried)
        if node in free and (partner := next(partners, None)):
            free = [other for other in free if other not in (node, partner)]
            pairs.append([node, partner])
    return pairs
