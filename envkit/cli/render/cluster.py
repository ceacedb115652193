"""Show the report of `verify --distributed`. Nodes that are alike share a line."""

from collections import defaultdict
from collections.abc import Sequence

from envkit.cli import output
from envkit.errors import EnvkitError
from envkit.proof.cluster import hostlist
from envkit.proof.cluster.model import ClusterNode, ClusterReport
from envkit.proof.junit import Suite
from envkit.proof.report import Check
from envkit.wording import counted

_MOST_ROWS = 20
_LAUNCH_FAULTS = {
    "gpus-isolated": (
        "the tasks of a node cannot see each other's GPUs, which NCCL needs",
        "Add --gres-flags=allow-task-sharing to srun, or use --gpus-per-node in place of --gpus-per-task.",
    ),
    "gpu-shared": (
        "two tasks were given the same GPU, which NCCL refuses",
        "Start no more tasks on a node than it has GPUs, and pass no index in --device.",
    ),
}
"""What is wrong, and the cure."""


def show_cluster(report: ClusterReport) -> None:
    alike: dict[tuple[bool, str, str, str], list[ClusterNode]] = defaultdict(list)
    for node in report.nodes:
        alike[not node.fault, _devices(node), _driver(node), _detail(node)].append(node)
    rows = []
    for (passed, devices, driver, detail), nodes in sorted(alike.items(), key=lambda item: item[0][0]):
        verdict = output.style("pass", "green") if passed else output.style("FAIL", "red")
        rows.append([verdict, _names(nodes), devices, driver, _speeds(nodes), detail])
    output.out(output.table(rows[:_MOST_ROWS], ["", "nodes", "devices", "driver", "GFLOP/s", ""]))
    if len(rows) > _MOST_ROWS:
        output.out(f"{len(rows) - _MOST_ROWS} more lines; --json has every node.")
    output.out(f"\n{_links(report).detail}")
    if report.slow:
        output.out(f"At under half the usual speed: {_names(report.slow)}")
    colour = {"proved": "green", "failed": "red"}.get(report.outcome, "yellow")
    output.out(output.style(summary(report), colour, bold=True))
    if report.exit_code == 1:
        output.out(failure_of(report).hint)
    elif report.gpus_used < report.gpus_visible:
        output.out(_unused_gpus(report).detail)


def summary(report: ClusterReport) -> str:
    """Return the outcome in one sentence."""
    size = f"{counted(report.ranks, 'task')} on {counted(len(report.nodes), 'node')}"
    if report.faulty:
        return f"Failed on {len(report.faulty)} of {counted(len(report.nodes), 'node')}."
    if report.launch_fault:
        return f"Failed: {_LAUNCH_FAULTS[report.launch_fault][0]}. No node is at fault."
    if report.link_problem:
        return "Failed: the nodes pass alone, but not together, and no one node is the cause."
    if report.outcome == "device-absent":
        return f"Not proved: no node has the target's device. On the CPU, {size} passed."
    only = " only" if report.outcome == "other-device" else ""
    first = report.nodes[0].tasks[0]
    shared = ", ".join(
        f"{name} {first.environment[name]}" for name in ("torch", "lock") if name in first.environment
    )
    where = (first.device or "").partition(":")[0]
    if report.gpus_used < report.gpus_visible:
        only, where = " only", f"{report.gpus_used} of {report.gpus_visible} {where} GPUs"
    elif report.gpus_used:
        where = counted(report.gpus_used, f"{where} GPU")
    return f"Proved{only} on {where}: {size}, all with {shared}."


def failure_of(report: ClusterReport) -> EnvkitError:
    """Return the failure with its next step, such as the nodes to exclude."""
    if report.outcome == "device-absent":
        hint = "Ask the scheduler for GPUs, as with --gpus-per-node."
    elif report.launch_fault and not report.faulty:
        hint = _LAUNCH_FAULTS[report.launch_fault][1]
    elif len(report.faulty) == len(report.nodes):
        hint = "Every node failed, so fix the cause. `envkit doctor` on one of them may name it."
    elif report.exclude:
        hint = f"For the next job: --exclude={report.exclude}"
    elif report.faulty:
        hint = "The launcher's log names the node that is missing."
    else:
        hint = (
            "Check the firewall, and that NCCL_SOCKET_IFNAME or GLOO_SOCKET_IFNAME names the right network."
        )
    return EnvkitError(summary(report), report.link_problem or "", hint)


def suite_of(report: ClusterReport) -> Suite:
    """Return the report as a JUnit suite, with a case for each node and one for the links."""
    checks = [
        Check(node.name, "failed", node.fault.detail, output=node.fault.output)
        if node.fault
        else Check(node.name, "passed", _devices(node))
        for node in report.nodes
    ]
    checks.append(_links(report))
    if report.gpus_used < report.gpus_visible:
        checks.append(_unused_gpus(report))
    name = f"{report.ranks} tasks over {report.backend}"
    return Suite(name, checks, report.seconds, report.when, summary(report))


def _unused_gpus(report: ClusterReport) -> Check:
    """Return the GPUs that no task used as a skipped check."""
    unused = counted(report.gpus_visible - report.gpus_used, "GPU")
    return Check("other GPUs", "skipped", f"No task used the other {unused}. Start one task for each GPU.")


def _links(report: ClusterReport) -> Check:
    """Return the result of the link tests as one check."""
    healthy = sum(len(node.tasks) for node in report.nodes if not node.fault)
    if report.link_problem:
        detail = f"The links over {report.backend} failed: {report.link_problem}"
        return Check("links", "failed", detail, output=report.link_output)
    if healthy < 2:
        why = "There is only one task" if report.ranks == 1 else "Fewer than two tasks were healthy"
        return Check("links", "skipped", f"{why}, so no link was proved.")
    rate = f"; bus bandwidth {report.bandwidth / 1e9:.3g} GB/s" if report.bandwidth else ""
    detail = (
        f"{healthy} tasks over {report.backend}: all_reduce is exact, and DDP leaves equal weights{rate}."
    )
    if any(task.device == "mps" for node in report.nodes for task in node.tasks):
        detail += " That was on the CPU, since MPS has no distributed backend."
    return Check("links", "passed", detail)


def _names(nodes: Sequence[ClusterNode]) -> str:
    named = hostlist.compress(node.name for node in nodes if node.is_named)
    return ", ".join(filter(None, [named, *(node.name for node in nodes if not node.is_named)]))


def _devices(node: ClusterNode) -> str:
    names = dict.fromkeys(task.device_name for task in node.tasks if task.device_name)
    number = str(node.gpus_used or len(node.tasks))
    if node.gpus_used < node.gpus_visible:
        number += f" of {node.gpus_visible}"
    return f"{number} x {', '.join(names)}" if names else ""


def _driver(node: ClusterNode) -> str:
    return next((task.driver for task in node.tasks if task.driver), "")


def _detail(node: ClusterNode) -> str:
    return node.fault.detail if node.fault else ""


def _speeds(nodes: Sequence[ClusterNode]) -> str:
    """Return the nodes' speed, or the range of their speeds."""
    speeds = sorted(round(node.gflops) for node in nodes if node.gflops)
    return "-".join(map(str, dict.fromkeys(speeds[:1] + speeds[-1:])))
