"""Do one task's work on its own device: its proof, and its part in each test of the links."""

import re
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from envkit.errors import EnvkitError
from envkit.install.runtime import Runtime
from envkit.proof import judge, plan
from envkit.proof.cluster.model import LaunchFault, LinkResult, TaskProof
from envkit.proof.cluster.placement import Placement
from envkit.proof.report import Report
from envkit.proof.runner import Transcript, run_job
from envkit.targets import host

_LINKS = plan.CheckStep("links", "training.links.try_links")
_SECONDS_TO_RAISE = 3
"""A rank that waits in vain raises by itself, and must not be taken for the hung one."""
_SOURCE_LINE = re.compile(r"\[\S+\.(?:cc|cpp|h):\d+] ")
_LAUNCH_FAULTS: dict[str, LaunchFault] = {
    "invalid device ordinal": "gpus-isolated",
    "Duplicate GPU detected": "gpu-shared",
}
"""NCCL's words for each."""

Prove = Callable[[Runtime, str], Report]


@dataclass(frozen=True)
class Task:
    placement: Placement
    runtime: Runtime
    device: str

    def prove(self, prove: Prove) -> TaskProof:
        """Prove this task's device."""
        placement, lock = self.placement, self.runtime.lock
        try:
            report = prove(self.runtime, self.device)
        except EnvkitError as error:
            return TaskProof(placement.rank, placement.node, "failed", error.what)
        failure = next((check for check in report.checks if check.status == "failed"), None)
        cause = next((finding.problem for finding in report.findings if finding.severity == "error"), None)
        return TaskProof(
            placement.rank,
            placement.node,
            report.outcome,
            f"{report.summary} {cause or failure.detail}" if failure else report.summary,
            ({"lock": lock.digest[:12]} if lock else {}) | report.versions,
            report.device,
            report.device_name,
            host.probe().driver,
        )

    def try_links(self, device: str, group: Sequence[int], name: str, seconds: float) -> LinkResult:
        """Test the links with the ranks in `group`. `name` keeps their messages apart from other groups'."""
        placement = self.placement
        if device == "mps":  # it has no distributed backend
            device = "cpu"
        request = {
            "job": "verify",
            "steps": [asdict(step) for step in (plan.IMPORT, plan.DEVICE, _LINKS)],
            "device": device,
            "absent": None,
            "seeds": 1,
            "group": {
                "rank": group.index(placement.rank),
                "ranks": len(group),
                "backend": backend_for(device),
                "host": placement.host,
                "port": placement.port,
                "prefix": f"{placement.prefix}/{name}",
                "seconds": seconds,
            },
        }
        said = run_job(
            self.runtime.python, self.runtime.environ, request, lambda _: seconds + _SECONDS_TO_RAISE
        )
        return link_result(said, device)


def link_result(said: Transcript, device: str) -> LinkResult:
    """Return what the transcript of one task's test of the links shows."""
    facts = {name: value for event in said.all("facts") for name, value in event["facts"].items()}
    result = LinkResult(gflops=facts.get("gflops"), gpu=facts.get("gpu"), visible_gpus=facts.get("gpus", ()))
    failures = [check for check in judge.verdicts(said, device) if check.status == "failed"]
    if said.last("end"):
        # gloo's threads can abort a Python that is shutting down, which says nothing of the links.
        failures = [check for check in failures if check.name != "exit"]
    if not failures:
        return replace(result, bandwidth=facts.get("bandwidth"))
    first, last = failures[0], failures[-1]
    output = first.output or last.output
    is_aborted = last.cause == "crashed" and said.exit_code == -signal.SIGABRT
    return replace(
        result,
        problem=f"{first.name}: {_SOURCE_LINE.sub('', first.detail)}",
        cause=last.cause,
        output=output,
        is_aborted=is_aborted,
        launch_fault=next((fault for words, fault in _LAUNCH_FAULTS.items() if words in output), None),
    )


def backend_for(device: str) -> str:
    """Return torch's distributed backend for the device."""
    on_linux = {"cuda": "nccl", "xpu": "xccl"}.get(device.partition(":")[0], "gloo")
    return on_linux if sys.platform == "linux" else "gloo"
