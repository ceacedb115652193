"""The result of a bisection: the last good nightly, the first bad one, and how to pin the good one."""

from dataclasses import asdict, dataclass

from envkit import advice
from envkit.bisect.trial import INCOHERENT, DayResult
from envkit.lock.diff import Change, changes
from envkit.lock.model import Lock
from envkit.manifest.request import Request
from envkit.targets.facts import FAMILY

FORMAT = 1


@dataclass(frozen=True)
class Nightly:
    day: str
    lock: Lock
    step: DayResult

    @property
    def versions(self) -> dict[str, str]:
        return {name: package.version for name, package in self.lock.family().items()}

    def to_json(self) -> dict[str, object]:
        return {"date": self.day, "versions": self.versions, "commits": self.step.commits}


@dataclass(frozen=True)
class Culprit:
    request: Request
    last_good: Nightly
    first_bad: Nightly
    untested: list[str]
    """Days between the two that were skipped, any of which may be the first bad one."""
    steps: dict[str, DayResult]
    """By day, in the order taken."""

    @property
    def incoherent_days(self) -> list[str]:
        """The days in between on which torch and its companions had no matching nightlies."""
        between = (day for day in self.steps if self.last_good.day < day < self.first_bad.day)
        return sorted(day for day in between if self.steps[day].verdict == INCOHERENT)

    @property
    def other_changes(self) -> list[Change]:
        return [each for each in changes(self.last_good.lock, self.first_bad.lock) if each.name not in FAMILY]

    @property
    def compare_url(self) -> str | None:
        old, new = (nightly.step.commits.get("torch") for nightly in (self.last_good, self.first_bad))
        return f"https://github.com/pytorch/pytorch/compare/{old}...{new}" if old and new else None

    @property
    def pins_by_date(self) -> bool:
        """Whether to advise `nightly: DATE`. It would clash with nightly versions in the manifest."""
        return self.request.target.channel == "nightly" and not self._specifiers_hold(".dev")

    @property
    def pin(self) -> list[str]:
        """Lines for the manifest that keep the last good nightly."""
        if self.pins_by_date:
            return [advice.setting("nightly", self.last_good.day)]
        pins = [f"{name}=={version}" for name, version in self.last_good.versions.items()]
        return pins if self._specifiers_hold("+") else [pin.partition("+")[0] for pin in pins]

    def _specifiers_hold(self, part: str) -> bool:
        """Return whether any version that the manifest gives the torch family has this text."""
        return any(part in line.specifier for line in self.request.pip if line.name in FAMILY)

    def to_json(self) -> dict[str, object]:
        return {
            "format": FORMAT,
            "target": self.request.target.name,
            "last_good": self.last_good.to_json(),
            "first_bad": self.first_bad.to_json(),
            "untested": self.untested,
            "other_changes": [asdict(change) for change in self.other_changes],
            "compare": self.compare_url,
            "pin": self.pin,
            "installs": sum(step.installed for step in self.steps.values()),
            "steps": [{"date": d, "verdict": s.verdict, "detail": s.detail} for d, s in self.steps.items()],
        }
