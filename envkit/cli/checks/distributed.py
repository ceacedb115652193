"""envkit verify --distributed. Only rank 0 writes to stdout, and only rank 0 writes files."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from envkit import progress
from envkit.cli import output
from envkit.cli.render import cluster
from envkit.errors import EnvkitError
from envkit.files import write_atomically
from envkit.install.runtime import Runtime
from envkit.proof.cluster.meeting import DEFAULT_SECONDS, LostError, Patience, meet
from envkit.proof.cluster.model import ClusterReport
from envkit.proof.cluster.seat import Seat, find_seat
from envkit.proof.cluster.task import Task
from envkit.proof.devices import own_device
from envkit.proof.junit import junit_xml
from envkit.proof.report import Report

Choose = Callable[[bool], tuple[list[Runtime], Callable[..., Report]]]
"""Finds this node's environment, and `prove` with the user's options. Given True, it warns of a stale one."""


def verify_distributed(
    choose: Choose, kind: str | None, timeout: int | None, as_json: bool, junit: Path | None
) -> int:
    seat, patience = find_seat(os.environ), Patience(timeout or DEFAULT_SECONDS)
    if seat.rank:
        progress.listen(progress.Listener())
        output.end_answers()

    def show(report: ClusterReport) -> None:
        if as_json:
            output.out_json(
                report.to_json() | {"summary": cluster.summary(report)}, cluster.failure_of(report)
            )
        else:
            cluster.show_cluster(report)
        output.print_answer(report.exit_code, as_json, None)
        output.end_answers()
        if junit:
            write_atomically(junit, junit_xml([cluster.suite_of(report)]))

    try:
        (runtime,), prove = choose(seat.rank == 0)
    except EnvkitError as error:
        return _give_up(error.reworded(f"{seat.node}: {error.what}"), speaks=not seat.local_rank)
    task = Task(seat, runtime, seat.device(kind or own_device(runtime), os.environ))
    prove_own = partial(prove, timeout=patience.check, may_write=seat.rank == 0, may_add_checks=False)
    try:
        return meet(task, prove_own, patience, show)
    except LostError as lost:
        is_at_fault = seat.rank == 0 or lost.own.outcome == "failed"
        return _give_up(_explained(lost, seat), not seat.local_rank if is_at_fault else seat.is_deputy)


def _explained(lost: LostError, seat: Seat) -> EnvkitError:
    if lost.own.outcome == "failed":
        hint = f"Run `envkit doctor` there, or pass --exclude={seat.node} to the next job."
        return EnvkitError(f"{seat.node} cannot take part", lost.own.summary, hint)
    where = f"{seat.host}:{seat.port}"
    if seat.rank == 0:
        hint = "If that port is taken, set MASTER_PORT to a free one."
        return EnvkitError(f"rank 0 on {seat.node} cannot use torch's store at {where}", lost.why, hint)
    return EnvkitError(
        f"{seat.first_node}, which runs rank 0, does not answer {seat.node}",
        f"At {where}: {lost.why}",
        f"Without a report from rank 0, pass --exclude={seat.first_node} to the next job.",
    )


def _give_up(error: EnvkitError, speaks: bool) -> int:
    """Hundreds of tasks may meet the same error. Its code is 1, as that of the tasks that miss this one."""
    if speaks:
        output.show_error(error)
    output.set_failure(error)
    return 1
