"""The tasks' conversation. Each posts its proof; rank 0 then gives numbered orders, the last an exit code."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from envkit import progress
from envkit.proof.cluster import blame, hostlist
from envkit.proof.cluster.model import ClusterReport, LinkResult, Node, OwnProof
from envkit.proof.cluster.store import Store, StoreError
from envkit.proof.cluster.task import Prove, Task, backend_for

DEFAULT_SECONDS = 300
_SECONDS_TO_LEAVE = 10


@dataclass(frozen=True)
class Patience:
    """The shares of --timeout."""

    seconds: float

    @property
    def arrival(self) -> float:
        """For a task to start, and to prove its device."""
        return self.seconds * 3 / 4

    @property
    def check(self) -> float:
        """For one of its own checks to be silent, so that a hang is still reported in time."""
        return self.seconds / 2

    @property
    def collective(self) -> float:
        return self.seconds / 4

    @property
    def trial(self) -> float:
        """For a task to answer an order."""
        return self.seconds * 3 / 4


class LostError(Exception):
    def __init__(self, why: str, own: OwnProof) -> None:
        super().__init__(why)
        self.why = why
        self.own = own


def meet(task: Task, prove: Prove, patience: Patience, show: Callable[[ClusterReport], None]) -> int:
    """The exit code that all share. Rank 0 calls `show` first: a launcher may kill it once a task fails."""
    seat, started = task.seat, time.monotonic()
    with closing(Store(task.runtime, seat, patience.arrival)) as store:
        store.post(f"hello/{seat.rank}", seat.node)
        own = task.prove(prove)
        store.post(f"proof/{seat.rank}", asdict(own))
        member = _Member(task, own, store, patience)
        try:
            return member.follow() if seat.rank else _Leader(member, started).lead(show)
        except StoreError as error:
            raise LostError(str(error), own) from None


@dataclass(frozen=True)
class _Member:
    task: Task
    own: OwnProof
    store: Store
    patience: Patience

    def follow(self) -> int:
        for number in count():
            key = f"order/{number}"
            seconds = self.patience.seconds + _SECONDS_TO_LEAVE
            if not (order := self.store.collect([key], time.monotonic() + seconds).get(key)):
                break
            if "exit" in order:
                self.store.post(f"bye/{self.own.rank}", True)
                with suppress(StoreError):
                    self.store.flush()
                return int(order["exit"])
            self.take_part(number, order["groups"])
        raise StoreError("rank 0 gave no answer in time")

    def take_part(self, number: int, groups: Sequence[Sequence[int]]) -> None:
        for group in groups:
            if self.own.rank in group:
                name, device = f"group/{number}/{group[0]}", self.own.device or self.task.device
                result = self.task.try_links(device, group, name, self.patience.collective)
                self.store.post(f"links/{number}/{self.own.rank}", asdict(result))


class _Leader:
    def __init__(self, member: _Member, started: float) -> None:
        self.member, self.store, self.started = member, member.store, started
        self.numbers = count()
        self.nodes: dict[str, Node] = {}
        self.bandwidth: float | None = None

    def lead(self, show: Callable[[ClusterReport], None]) -> int:
        self._call_the_roll()
        sound = [node for node in self.nodes.values() if not node.fault]
        verdict = blame.blame_links([node.name for node in sound], self._try_groups)
        for name, fault in verdict.faults.items():
            self.nodes[name].fault = fault
        report = ClusterReport(
            list(self.nodes.values()),
            self.member.task.seat.ranks,
            backend_for((sound[0].tasks[0].device if sound else None) or self.member.task.device),
            datetime.now(UTC).isoformat(timespec="seconds"),
            round(time.monotonic() - self.started, 2),
            verdict.unexplained,
            self.bandwidth if not verdict.unexplained else None,
        )
        show(report)
        self._dismiss(report.exit_code)
        return report.exit_code

    def _call_the_roll(self) -> None:
        seat = self.member.task.seat
        deadline = self.started + self.member.patience.arrival
        with progress.task(f"Waiting for {seat.ranks} tasks"):
            proofs = self._from("proof", range(seat.ranks), deadline)
        arrived = self._from("hello", range(seat.ranks), 0)
        nodes = blame.nodes_of(seat, arrived, [OwnProof(**proof) for _, proof in sorted(proofs.items())])
        self.nodes = {node.name: node for node in nodes}

    def _try_groups(self, groups: Sequence[Sequence[str]]) -> blame.Results:
        number = next(self.numbers)
        ranks = [sorted(task.rank for name in group for task in self.nodes[name].tasks) for group in groups]
        title = hostlist.compress(groups[0]) if len(groups) == 1 else f"{len(groups)} groups of nodes"
        with progress.task(f"Trying the links of {title}"):
            deadline = time.monotonic() + self.member.patience.trial
            self.store.post(f"order/{number}", {"groups": ranks})
            self.member.take_part(number, ranks)
            answers = self._from(f"links/{number}", [rank for group in ranks for rank in group], deadline)
        results: dict[str, LinkResult | None] = {}
        for node in (self.nodes[name] for group in groups for name in group):
            own = [LinkResult(**answers[task.rank]) for task in node.tasks if task.rank in answers]
            node.gflops = min((each.gflops for each in own if each.gflops), default=node.gflops)
            worst = max(own, key=lambda each: (bool(each.cause), bool(each.problem)), default=None)
            results[node.name] = worst if len(own) == len(node.tasks) else None
        rates = [answer["bandwidth"] for answer in answers.values()]
        self.bandwidth = min(rates) if len(groups) == 1 and rates and all(rates) else None
        return results

    def _dismiss(self, exit_code: int) -> None:
        """The store may end with this process, so it waits until the others have read their exit code."""
        listening = [node for node in self.nodes.values() if not node.fault or node.fault.kind != "silent"]
        with suppress(StoreError):
            self.store.post(f"order/{next(self.numbers)}", {"exit": exit_code})
            ranks = [task.rank for node in listening for task in node.tasks if task.rank]
            self._from("bye", ranks, time.monotonic() + _SECONDS_TO_LEAVE)

    def _from(self, topic: str, ranks: Sequence[int], deadline: float) -> dict[int, Any]:
        found = self.store.collect([f"{topic}/{rank}" for rank in ranks], deadline)
        return {int(key.rpartition("/")[2]): value for key, value in found.items()}
