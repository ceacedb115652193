"""Coordinate the tasks of a distributed proof.

Each task says hello, and rank 0 welcomes it with a prefix for the keys of this attempt. Under that prefix the
task posts its own proof. Rank 0 then gives numbered orders, the last of which is the exit code.

torchrun's store outlives a restart, and its nodes count restarts differently. So only a welcome that answers
a task's own random token shows that the prefix is not an earlier attempt's.
"""

import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from envkit import progress
from envkit.proof.cluster import blame, hostlist
from envkit.proof.cluster.model import ClusterNode, ClusterReport, LinkResult, TaskProof
from envkit.proof.cluster.store import MessageStore, StoreError
from envkit.proof.cluster.task import Prove, Task, backend_for
from envkit.wording import counted

DEFAULT_SECONDS = 300
_SECONDS_TO_LEAVE = 10
_SECONDS_TO_REPLY = 10
"""How long a task that has finished its proof may take to answer its welcome."""
_SECONDS_BETWEEN_WELCOMES = 0.5


@dataclass(frozen=True)
class Timeouts:
    """Divides --timeout among the stages."""

    seconds: float

    @property
    def arrival(self) -> float:
        """The seconds that a task has to start and to prove its device."""
        return self.seconds * 3 / 4

    @property
    def check(self) -> float:
        """The seconds that one check may be silent, so that a hang is still reported in time."""
        return self.seconds / 2

    @property
    def collective(self) -> float:
        """The seconds that a collective operation may take."""
        return self.seconds / 4

    @property
    def link_test(self) -> float:
        """The seconds that a task has to answer an order to test its links."""
        return self.seconds * 3 / 4


class NoRankZeroError(Exception):
    """This task cannot reach the store on rank 0's node. `own` is its own proof."""

    def __init__(self, why: str, own: TaskProof) -> None:
        super().__init__(why)
        self.why = why
        self.own = own


def prove_together(
    task: Task, prove: Prove, timeouts: Timeouts, show: Callable[[ClusterReport], None]
) -> int:
    """Take part in the proof, and return the exit code that all tasks share.

    Rank 0 calls `show` before any task exits, since a launcher may kill it once one fails.
    """
    placement, started = task.placement, time.monotonic()
    with closing(MessageStore(task.runtime, placement, timeouts.arrival)) as store:
        token = uuid.uuid4().hex
        store.post(f"hello/{placement.rank}", {"node": placement.node, "token": token})
        own = task.prove(prove)
        member = _Participant(task, own, store, timeouts, token)
        try:
            return member.follow() if placement.rank else _Leader(member, started).lead(show)
        except StoreError as error:
            raise NoRankZeroError(str(error), own) from None


@dataclass(frozen=True)
class _Participant:
    task: Task
    own: TaskProof
    store: MessageStore
    timeouts: Timeouts
    token: str
    """A random name for this task in this attempt. Rank 0's is the attempt's prefix."""

    def follow(self) -> int:
        """Post the task's proof, carry out rank 0's orders until one gives the exit code, and return that."""
        attempt = self._await(f"welcome/{self.token}")
        self.store.post(f"{attempt}/proof/{self.own.rank}", asdict(self.own))
        for number in count():
            order = self._await(f"{attempt}/order/{number}")
            if "exit" in order:
                break
            self.take_part(attempt, number, order["groups"])
        self.store.post(f"{attempt}/bye/{self.own.rank}", True)
        with suppress(StoreError):
            self.store.flush()
        return int(order["exit"])

    def take_part(self, attempt: str, number: int, groups: Sequence[Sequence[int]]) -> None:
        """Test the links of this task's group, if it is in one, and post the result."""
        for group in groups:
            if self.own.rank in group:
                name, device = f"{attempt}/group/{number}/{group[0]}", self.own.device or self.task.device
                result = self.task.try_links(device, group, name, self.timeouts.collective)
                self.store.post(f"{attempt}/links/{number}/{self.own.rank}", asdict(result))

    def _await(self, key: str) -> Any:
        """Return a message from rank 0, or raise StoreError if it does not come in time."""
        found = self.store.collect([key], time.monotonic() + self.timeouts.seconds + _SECONDS_TO_LEAVE)
        if key not in found:
            raise StoreError("rank 0 gave no answer in time")
        return found[key]


class _Leader:
    def __init__(self, member: _Participant, started: float) -> None:
        self.member, self.store, self.started = member, member.store, started
        self.attempt = member.token
        self.hellos: dict[int, dict[str, str]] = {}
        self.numbers = count()
        self.nodes: dict[str, ClusterNode] = {}
        self.bandwidth: float | None = None

    def lead(self, show: Callable[[ClusterReport], None]) -> int:
        """Gather the proofs, test the links, show the report, and return the exit code."""
        self._collect_proofs()
        healthy = [node for node in self.nodes.values() if not node.fault]
        verdict = blame.blame_links([node.name for node in healthy], self._try_groups)
        for name, fault in verdict.faults.items():
            self.nodes[name].fault = fault
        unexplained = verdict.unexplained or LinkResult()
        report = ClusterReport(
            list(self.nodes.values()),
            self.member.task.placement.ranks,
            backend_for((healthy[0].tasks[0].device if healthy else None) or self.member.task.device),
            datetime.now(UTC).isoformat(timespec="seconds"),
            round(time.monotonic() - self.started, 2),
            unexplained.problem,
            self.bandwidth if not unexplained.problem else None,
            unexplained.output,
            unexplained.launch_fault,
        )
        show(report)
        self._send_exit_code(report.exit_code)
        return report.exit_code

    def _collect_proofs(self) -> None:
        """Welcome the tasks as they arrive, and sort their proofs by node."""
        placement = self.member.task.placement
        deadline = max(self.started + self.member.timeouts.arrival, time.monotonic() + _SECONDS_TO_REPLY)
        proofs = {0: asdict(self.member.own)}
        with progress.task(f"Waiting for {counted(placement.ranks, 'task')}"):
            waiting = set(range(1, placement.ranks))
            while waiting and time.monotonic() < deadline:
                self._welcome(waiting)
                pause = time.monotonic() + _SECONDS_BETWEEN_WELCOMES
                proofs |= self._collect_from(f"{self.attempt}/proof", waiting, pause)
                waiting -= proofs.keys()
        arrived = {0: placement.node} | {rank: hello["node"] for rank, hello in sorted(self.hellos.items())}
        nodes = blame.nodes_of(
            placement, arrived, [TaskProof(**proof) for _, proof in sorted(proofs.items())]
        )
        self.nodes = {node.name: node for node in nodes}

    def _welcome(self, ranks: Iterable[int]) -> None:
        """Tell this attempt's prefix to those of the ranks that have said hello and not been told."""
        for rank, hello in self._collect_from("hello", ranks, 0).items():
            if hello != self.hellos.get(rank):
                self.hellos[rank] = hello
                self.store.post(f"welcome/{hello['token']}", self.attempt)

    def _try_groups(self, groups: Sequence[Sequence[str]]) -> blame.Results:
        """Order each group of nodes to test its links, and return each node's worst result."""
        number = next(self.numbers)
        ranks = [sorted(task.rank for name in group for task in self.nodes[name].tasks) for group in groups]
        title = hostlist.compress(groups[0]) if len(groups) == 1 else f"{len(groups)} groups of nodes"
        with progress.task(f"Trying the links of {title}"):
            deadline = time.monotonic() + self.member.timeouts.link_test
            self.store.post(f"{self.attempt}/order/{number}", {"groups": ranks})
            self.member.take_part(self.attempt, number, ranks)
            answers = self._collect_from(
                f"{self.attempt}/links/{number}", [rank for group in ranks for rank in group], deadline
            )
        results: dict[str, LinkResult | None] = {}
        for node in (self.nodes[name] for group in groups for name in group):
            own = [LinkResult(**answers[task.rank]) for task in node.tasks if task.rank in answers]
            node.gflops = min((each.gflops for each in own if each.gflops), default=node.gflops)
            node.count_gpus(own, backend_for(node.tasks[0].device or "cpu"))
            results[node.name] = blame.most_telling(own) if len(own) == len(node.tasks) else None
        rates = [answer["bandwidth"] for answer in answers.values()]
        self.bandwidth = min(rates) if len(groups) == 1 and rates and all(rates) else None
        return results

    def _send_exit_code(self, exit_code: int) -> None:
        """Post the exit code, and wait until the others have read it, since the store ends here."""
        listening = [node for node in self.nodes.values() if not node.fault or node.fault.kind != "silent"]
        with suppress(StoreError):
            self.store.post(f"{self.attempt}/order/{next(self.numbers)}", {"exit": exit_code})
            self._welcome(range(self.member.task.placement.ranks))  # those that came too late need it too
            ranks = [task.rank for node in listening for task in node.tasks if task.rank]
            self._collect_from(f"{self.attempt}/bye", ranks, time.monotonic() + _SECONDS_TO_LEAVE)

    def _collect_from(self, topic: str, ranks: Iterable[int], deadline: float) -> dict[int, Any]:
        """Return each rank's message on this topic, for those that post one by the deadline."""
        found = self.store.collect([f"{topic}/{rank}" for rank in ranks], deadline)
        return {int(key.rpartition("/")[2]): value for key, value in found.items()}
