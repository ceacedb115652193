"""Run the planned steps, starting again after a crash, and gather the evidence."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import asdict
from pathlib import Path
from typing import Any

from envkit import parallel, progress
from envkit.proof import judge, plan
from envkit.proof.evidence import Evidence
from envkit.proof.loading.trials import Loader
from envkit.proof.packages import PackageChecks
from envkit.proof.plan import Batch, CheckPlan, CheckStep
from envkit.proof.report import Check
from envkit.proof.runner import Event, Transcript, run_job

MPS_FALLBACK = "PYTORCH_ENABLE_MPS_FALLBACK"
_GPU_NAMES = {"cuda": "NVIDIA or AMD GPU", "mps": "Apple GPU", "xpu": "supported Intel GPU"}


def collect(evidence: Evidence, asked: CheckPlan) -> None:
    """Run the planned checks in the environment, and add their results to the evidence."""
    batches = asked.batches(evidence.expects_torch)
    names = {step.name for batch in batches for step in batch.setup + batch.steps}
    with progress.task(f"Checking on {evidence.wanted_device}", len(names)) as advance:
        collector = _Collector(evidence, asked, advance)
        try:
            collector.start_early([batch for batch in batches if batch.starts_early])
            for batch in batches:
                collector.run(batch)
            collector.packages.finish()
        finally:
            collector.end_background_work()
    evidence.checks = judge.worst_of_each(evidence.checks)


class _Collector:
    def __init__(self, evidence: Evidence, asked: CheckPlan, advance: progress.Advance) -> None:
        self.evidence, self.asked, self.advance = evidence, asked, advance
        self.started: set[str] = set()
        self.stopped_by = ""
        self.usual_seconds = plan.CPU_SECONDS if evidence.wanted_kind == "cpu" else plan.GPU_SECONDS
        self.cancelled = threading.Event()
        self.early: dict[Batch, Future[Transcript]] = {}
        loader = Loader(
            evidence.runtime.python,
            self._environ(),
            timeout=asked.timeout or self.usual_seconds,
            has_gpu=bool(evidence.host.gpus),
            cancelled=self.cancelled,
        )
        self.packages = PackageChecks(evidence, asked, loader)

    def start_early(self, batches: list[Batch]) -> None:
        """Start these batches in the background. `run` takes their results in when their turn comes."""
        futures = parallel.start(lambda batch: self._run_job(batch.steps, False, lambda _: None), batches)
        self.early = dict(zip(batches, futures, strict=True))

    def end_background_work(self) -> None:
        """Kill the processes whose results are no longer wanted, and wait until they are gone."""
        self.cancelled.set()
        futures: list[Future[Any]] = [*self.early.values(), *self.packages.background]
        wait([future for future in futures if not future.cancel()])

    def run(self, batch: Batch) -> None:
        """Run a batch. After a crash, start a new process for the steps that are left."""
        if batch in self.early and not self.stopped_by:
            self._take_in(self.early[batch].result(), batch.setup)
            for step in batch.steps:
                self._note_start(step.name)
            return
        while not self.stopped_by:
            before = len(self.started)
            waiting = tuple(step for step in batch.steps if step.name not in self.started)
            self._take_in(self._run_job(batch.setup + waiting, batch.loads, self._note_start), batch.setup)
            if all(step.name in self.started for step in batch.steps):
                break
            if len(self.started) == before:
                self.stopped_by = self.stopped_by or "the process kept ending early"
        for step in batch.setup + batch.steps:
            if step.name not in self.started:
                self.started.add(step.name)
                self.evidence.checks.append(Check(step.name, "skipped", f"not run: {self.stopped_by}"))

    def _note_start(self, name: str) -> None:
        if name not in self.started:
            self.started.add(name)
            self.advance(1)

    def _run_job(
        self, steps: tuple[CheckStep, ...], loads: bool, on_start: Callable[[str], None]
    ) -> Transcript:
        """Run these steps in one process. With `loads`, it goes on to load the packages."""
        slow = {step.name for step in steps if step.slow}

        def on_step(step: Event) -> float:
            if name := step.get("name"):
                on_start(name)
            return self.asked.timeout or (plan.SLOW_SECONDS if name in slow else self.usual_seconds)

        request = self._request(steps) | {"load": self.packages.request() if loads else None}
        python = self.evidence.runtime.python
        return run_job(python, self._environ(), request, on_step, cancelled=self.cancelled)

    def _request(self, steps: tuple[CheckStep, ...]) -> dict[str, Any]:
        evidence = self.evidence
        gpu_name = _GPU_NAMES.get(evidence.wanted_kind)
        return {
            "job": "verify",
            "steps": [asdict(step) for step in steps],
            "device": evidence.device.get("id", evidence.wanted_device),
            "found": evidence.device,
            # torch is still asked: a probe can miss a GPU, as on Jetson boards.
            "absent": f"this machine has no {gpu_name}" if gpu_name and not evidence.wanted_gpus else None,
            "seeds": self.asked.seeds,
            "no_fallback": self.asked.no_fallback,
            "scripts": [str(script.absolute()) for script in self.asked.scripts],
            "cwd": str(Path.cwd()) if self.asked.scripts else None,
        }

    def _environ(self) -> dict[str, str]:
        """Return the variables for the process that runs the checks."""
        runtime = self.evidence.runtime
        # Warnings must neither fail a check nor be hidden: one of them names the operator that left MPS.
        dropped = {"PYTHONWARNINGS", "PYTHONINSPECT"}
        if runtime.state_dir:
            dropped.add("PYTHONDONTWRITEBYTECODE")
        environ = {name: value for name, value in runtime.environ.items() if name not in dropped}
        if self.evidence.wanted_kind == "mps":
            environ[MPS_FALLBACK] = "0" if self.asked.no_fallback else environ.get(MPS_FALLBACK, "1")
        return environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}

    def _take_in(self, transcript: Transcript, setup: tuple[CheckStep, ...]) -> None:
        """Add one process's facts and checks to the evidence, and note a failure that ends the proof."""
        evidence = self.evidence
        for event in transcript.all("facts"):
            evidence.facts = event["facts"] | evidence.facts
        checks = list(judge.verdicts(transcript, evidence.device.get("id", evidence.wanted_device)))
        evidence.checks += checks
        if transcript.last("loading"):
            self.packages.loader.add_results(transcript)
        if evidence.device.get("id") == "mps":
            evidence.fallbacks += transcript.mps_fallbacks
        essential = {step.name for step in setup} | {plan.PYTHON.name}
        broken = [check for check in checks if check.status == "failed" and check.figure is None]
        if fatal := next((check for check in broken if check.name in essential), None):
            self.started.add(fatal.name)
            self.stopped_by = f"{fatal.name} failed"
        elif transcript.exit_code is None and not transcript.last("loading"):
            # What hung once would most likely hang each later step too.
            self.stopped_by = f"{checks[-1].name} hung"
