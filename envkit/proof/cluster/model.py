"""The messages that tasks send each other, and the report that rank 0 makes of them."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from envkit.proof.cluster import hostlist
from envkit.proof.report import Cause, Outcome, exit_code_of

FORMAT = 1
_SLOW = 0.5
"""A node is listed as slow below this share of the median node's speed."""

FaultKind = Literal["absent", "silent", "failed", "device-absent", "other-environment", "link"]
LaunchFault = Literal["gpus-isolated", "gpu-shared"]
"""A way of giving GPUs to tasks that NCCL cannot work with, however healthy the nodes are."""


@dataclass(frozen=True)
class TaskProof:
    """One task's proof of its own device."""

    rank: int
    node: str
    outcome: Outcome
    summary: str
    environment: dict[str, str] = field(default_factory=dict)
    """The start of the lock's digest, and the versions that were found: PYTHONPATH may differ too."""
    device: str | None = None
    device_name: str | None = None
    driver: str | None = None


@dataclass(frozen=True)
class LinkResult:
    """One task's part in a test of a group's links."""

    problem: str | None = None
    cause: Cause | None = None
    gflops: float | None = None
    bandwidth: float | None = None
    output: str = ""
    """The end of what the failed test printed."""
    is_aborted: bool = False
    """Whether it ended in an abort, which is also how NCCL's watchdog ends a rank that waits for another."""
    launch_fault: LaunchFault | None = None
    gpu: str | None = None
    """The GPU that it used, by a name that is the same for every task on the node."""
    visible_gpus: Sequence[str] = ()


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    detail: str
    output: str = ""
    """For a failed test of the links, the end of what it printed."""


@dataclass
class ClusterNode:
    name: str
    tasks: list[TaskProof] = field(default_factory=list)
    fault: Fault | None = None
    gflops: float | None = None
    """The speed of its slowest device."""
    is_named: bool = True
    """False where the launcher does not tell the name of a node that never arrived."""
    gpus_used: int = 0
    gpus_visible: int = 0
    """How many GPUs its tasks could have used."""

    def count_gpus(self, results: Sequence[LinkResult], backend: str) -> None:
        """Record how many of the node's GPUs took part in a test of the links that gave these results."""
        used = {result.gpu for result in results if result.gpu}
        # An old torch knows a GPU only by its index, which is 0 in every task that sees just its own.
        # But only gloo lets two tasks share a GPU.
        self.gpus_used = len(results) if used and backend != "gloo" else len(used)
        visible = {gpu for result in results for gpu in result.visible_gpus}
        self.gpus_visible = max(len(visible), self.gpus_used)


@dataclass(frozen=True)
class ClusterReport:
    nodes: list[ClusterNode]
    ranks: int
    backend: str
    when: str
    seconds: float
    link_problem: str | None = None
    """A failure of the links that no node could be blamed for."""
    bandwidth: float | None = None
    """The bus bandwidth in bytes a second, among the healthy nodes."""
    link_output: str = ""
    """The end of what one task printed when it met `link_problem`."""
    launch_fault: LaunchFault | None = None

    @property
    def gpus_used(self) -> int:
        return sum(node.gpus_used for node in self.nodes)

    @property
    def gpus_visible(self) -> int:
        return sum(node.gpus_visible for node in self.nodes)

    @property
    def faulty(self) -> list[ClusterNode]:
        return [node for node in self.nodes if node.fault]

    @property
    def exclude(self) -> str:
        """The faulty nodes, as a list for Slurm's --exclude."""
        return hostlist.compress(node.name for node in self.faulty if node.is_named)

    @property
    def slow(self) -> list[ClusterNode]:
        usual = statistics.median([node.gflops for node in self.nodes if node.gflops] or [0])
        return [node for node in self.nodes if node.gflops and node.gflops < _SLOW * usual]

    @property
    def outcome(self) -> Outcome:
        if self.faulty or self.link_problem:
            return "failed"
        return self.nodes[0].tasks[0].outcome

    @property
    def exit_code(self) -> int:
        return exit_code_of(self.outcome)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "outcome": self.outcome,
            "proved": self.outcome == "proved" and self.gpus_used == self.gpus_visible,
            "exit_code": self.exit_code,
            "exclude": self.exclude,
            "gpus_used": self.gpus_used,
            "gpus_visible": self.gpus_visible,
            "slow": [node.name for node in self.slow],
            **asdict(self),
        }
