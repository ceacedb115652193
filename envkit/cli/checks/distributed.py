"""The `envkit verify --distributed` command. Only rank 0 writes to stdout or to files."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from envkit import progress
from envkit.cli import output
from envkit.cli.render import cluster
from envkit.errors import EnvkitError
from envkit.install.runtime import Runtime
from envkit.proof.cluster.coordination import DEFAULT_SECONDS, NoRankZeroError, Timeouts, prove_together
from envkit.proof.cluster.model import ClusterReport
from envkit.proof.cluster.placement import Placement, find_placement
from envkit.proof.cluster.task import Task
from envkit.proof.devices import own_device
from envkit.proof.junit import junit_file, junit_xml
from envkit.proof.report import Report

Choose = Callable[[bool], tuple[list[Runtime], Callable[..., Report]]]
"""Finds this node's environment, and `prove` with the user's options. Given True, it warns of a stale one."""


def verify_distributed(
    choose: Choose, kind: str | None, timeout: int | None, as_json: bool, junit: Path | None
) -> int:
    """Run this task's part of the proof, and return the exit code that all tasks share."""
    placement, timeouts = find_placement(os.environ), Timeouts(timeout or DEFAULT_SECONDS)
    if placement.rank:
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
            junit_file(junit).write(junit_xml([cluster.suite_of(report)]))

    try:
        (runtime,), prove = choose(placement.rank == 0)
    except EnvkitError as error:
        return _give_up(error.reworded(f"{placement.node}: {error.what}"), speaks=placement.local_rank == 0)
    task = Task(placement, runtime, placement.device(kind or own_device(runtime), os.environ))
    prove_own = partial(prove, timeout=timeouts.check, may_write=placement.rank == 0, may_add_checks=False)
    try:
        return prove_together(task, prove_own, timeouts, show)
    except NoRankZeroError as lost:
        is_at_fault = placement.rank == 0 or lost.own.outcome == "failed"
        speaks = placement.local_rank == 0 if is_at_fault else placement.is_backup_reporter
        return _give_up(_explained(lost, placement), speaks)


def _explained(lost: NoRankZeroError, placement: Placement) -> EnvkitError:
    """Return the error for a task that could not reach rank 0."""
    if lost.own.outcome == "failed":
        hint = f"Run `envkit doctor` there, or pass --exclude={placement.node} to the next job."
        return EnvkitError(f"{placement.node} cannot take part", lost.own.summary, hint)
    where = f"{placement.host}:{placement.port}"
    if placement.rank == 0:
        hint = "If that port is taken, set MASTER_PORT to a free one."
        return EnvkitError(f"rank 0 on {placement.node} cannot use torch's store at {where}", lost.why, hint)
    return EnvkitError(
        f"{placement.first_node}, which runs rank 0, does not answer {placement.node}",
        f"At {where}: {lost.why}",
        f"Without a report from rank 0, pass --exclude={placement.first_node} to the next job.",
    )


def _give_up(error: EnvkitError, speaks: bool) -> int:
    """End with exit code 1. Hundreds of tasks may meet one error, so only one that `speaks` prints it."""
    if speaks:
        output.show_error(error)
    output.set_failure(error)
    return 1
