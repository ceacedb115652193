"""The messages that tasks send each other, and the report that rank 0 makes of them."""

import statistics
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from envkit.proof.cluster import hostlist
from envkit.proof.report import Cause, Outcome, exit_code_of

FORMAT = 1
_SLOW = 0.5
"""A node is listed as slow below this share of the median node's speed."""

FaultKind = Literal["absent", "silent", "failed", "device-absent", "other-environment", "link"]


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


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    detail: str


@dataclass
class ClusterNode:
    name: str
    tasks: list[TaskProof] = field(default_factory=list)
    fault: Fault | None = None
    gflops: float | None = None
    """The speed of its slowest device."""
    is_named: bool = True
    """False where the launcher does not tell the name of a node that never arrived."""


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
            "proved": self.outcome == "proved",
            "exit_code": self.exit_code,
            "exclude": self.exclude,
            "slow": [node.name for node in self.slow],
            **asdict(self),
        }
