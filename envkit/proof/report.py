"""The report of a proof: its checks, findings and outcome, and their JSON."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from envkit.errors import EXIT_NOT_PROVED, EnvkitError
from envkit.proof.history import REPORT_FORMAT, ThoroughFailure
from envkit.proof.imports import Imports
from envkit.proof.loading.model import CHECK_PREFIX, PROJECT_CHECK, USE_PREFIX, LoadFailure
from envkit.wording import a_few, counted

Status = Literal["passed", "failed", "skipped"]
Severity = Literal["error", "warning", "note"]
Outcome = Literal["proved", "other-device", "device-absent", "no-torch", "failed"]
Cause = Literal["crashed", "hung", "exited", "old-python", "unusable-device", "misplaced", "cannot-check"]
SEVERITIES = ("error", "warning", "note")
UNRECOGNISED = "unrecognised"
_NAMED_FAILURES = 4
_NAMED_PACKAGES = 6


def exit_code_of(outcome: Outcome) -> int:
    return {"failed": 1, "device-absent": EXIT_NOT_PROVED}.get(outcome, 0)


class DeviceAbsentError(EnvkitError):
    exit_code = EXIT_NOT_PROVED


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str = ""
    figure: float | None = None
    tolerance: float | None = None
    output: str = ""
    """For a check that raised, crashed or hung: the end of what it printed, with the traceback."""
    cause: Cause | None = None
    """Set for the kinds of failure that findings tell apart."""
    kept: bool = False
    """True if it ran in an earlier environment that equals this one in all that the check depends on."""

    def to_json(self) -> dict[str, Any]:
        finite = self.figure is not None and math.isfinite(self.figure)
        return asdict(self) | {"figure": self.figure if finite else None}


@dataclass(frozen=True)
class Finding:
    """A recognised problem, with its cause and a fix."""

    id: str
    severity: Severity
    problem: str
    cause: str
    fix: str
    """Lines to paste. Those that start with # are advice."""


@dataclass(frozen=True)
class Report:
    python: str
    wanted_device: str
    """What --device, the target or the machine called for."""
    device: str | None
    """Where the checks ran; None when they did not get that far."""
    checks: tuple[Check, ...]
    when: str
    seconds: float
    full: bool = False
    expects_torch: bool = True
    device_name: str | None = None
    target: str | None = None
    target_device: str | None = None
    """The device that a proof must run on: the target's, or with no lock the machine's or the build's."""
    lock_digest: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    advisories: tuple[str, ...] = ()
    known_faults: tuple[str, ...] = ()
    """The advisories' faults that give wrong numbers with no error, on the wanted device."""
    unresolved: ThoroughFailure | None = None
    """Checks that an earlier generation failed, and that have not run since."""
    imports: Imports = field(default_factory=Imports)
    load_failures: tuple[LoadFailure, ...] = ()
    load_warnings: tuple[LoadFailure, ...] = ()
    kept_from: str | None = None
    """When torch trained, if that was in an earlier environment."""

    def named(self, status: Status) -> list[str]:
        """Return the names of the checks with this status."""
        return [check.name for check in self.checks if check.status == status]

    @property
    def outcome(self) -> Outcome:
        if self.named("failed"):
            return "failed"
        if not self.expects_torch:
            return "no-torch"
        if self.device != self.wanted_device:
            return "device-absent"
        return "proved" if self.wanted_device.partition(":")[0] == self.target_device else "other-device"

    @property
    def exit_code(self) -> int:
        return exit_code_of(self.outcome)

    @property
    def summary(self) -> str:
        """The outcome in one sentence."""
        failed, skipped = self.named("failed"), self.named("skipped")
        kept = sum(check.kept and check.status == "passed" for check in self.checks)
        tally = f"{len(self.named('passed')) - kept} checks passed"
        if self.kept_from:
            tally += f", {kept} kept from the earlier proof"
        if skipped:
            tally += f", {len(skipped)} skipped"
        if failed:
            where = f" on {self.device}" if self.device else ""
            return f"Failed{where}: {a_few(failed, _NAMED_FAILURES)}."
        if self.unresolved and self.outcome != "device-absent":
            return (
                f"Not fully proved: {tally}, but an earlier environment failed "
                f"{a_few(self.unresolved.checks, _NAMED_FAILURES)}. "
                f"Run `envkit verify {self.unresolved.flags}` to check this one."
            )
        if self.outcome == "no-torch":
            return f"Python starts{self._loaded}. The lock holds no torch, so there was no training to check."
        if self.outcome == "device-absent":
            return f"Not proved: this machine has no {self.wanted_device} device. On the CPU, {tally}."
        if self.outcome == "other-device":
            used = "the CPU" if self.device == "cpu" else self.device
            return f"Proved only {used}, not {self.target_device}: {tally}."
        trained = f"torch {self.versions.get('torch', '')} trained on {self.device}"
        if self.kept_from:
            trained = f"the same {trained} earlier"
        if self.known_faults:
            faults = counted(len(self.known_faults), "known fault")
            return (
                f"Passed, but this torch has {faults} that can give wrong numbers on {self.device} "
                f"(`envkit verify` lists them): {trained}{self._loaded}; {tally}."
            )
        return f"Proved: {trained}{self._loaded}; {tally}."

    @property
    def _loaded(self) -> str:
        """The clauses that say which packages were used, which only imported, and whose imports ran."""
        passed = self.named("passed")
        used = [name.removeprefix(USE_PREFIX) for name in passed if name.startswith(USE_PREFIX)]
        loaded = [name.removeprefix(CHECK_PREFIX) for name in passed if name.startswith(CHECK_PREFIX)]
        own = [
            name.removeprefix(f"{PROJECT_CHECK}.") for name in passed if name.startswith(f"{PROJECT_CHECK}.")
        ]
        if PROJECT_CHECK in passed:
            own.append("your other files" if own else "your files")
        clauses = {
            "used": used,
            "only imported": [name for name in loaded if name not in (*used, "torch")],
            "ran the imports of": own,
        }
        return "".join(
            f"; {verb} {a_few(names, _NAMED_PACKAGES)}" for verb, names in clauses.items() if names
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "format": REPORT_FORMAT,
            "outcome": self.outcome,
            "proved": self.outcome == "proved",
            "exit_code": self.exit_code,
            "summary": self.summary,
            "when": self.when,
            "kept_from": self.kept_from,
            "seconds": self.seconds,
            "full": self.full,
            "target": self.target,
            "lock_digest": self.lock_digest,
            "python": self.python,
            "wanted_device": self.wanted_device,
            "device": self.device,
            "device_name": self.device_name,
            "versions": self.versions,
            "checks": [check.to_json() for check in self.checks],
            "findings": [asdict(finding) for finding in self.findings],
            "advisories": list(self.advisories),
            "unresolved": self.unresolved.checks if self.unresolved else [],
            "known_faults": list(self.known_faults),
            "imports": {"also": list(self.imports.also), "skip": list(self.imports.skip)},
            "load_failures": [asdict(failure) for failure in self.load_failures],
            "load_warnings": [asdict(failure) for failure in self.load_warnings],
        }
