"""Known bad combinations of a torch release and a target."""

from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from envkit.targets import facts
from envkit.targets.facts import numbers
from envkit.targets.target import Target


class Advisory(NamedTuple):
    subject: str
    """The torch release and the target, in words."""
    problem: str
    remedy: str
    link: str
    gives_wrong_numbers: bool
    """Whether the fault changes results with no error, so that no proof can rule it out."""

    def __str__(self) -> str:
        return f"{self.subject}: {self.problem} {self.remedy} See {self.link}"


def advisories_for(torch_version: str, target: Target, macos: str | None = None) -> list[Advisory]:
    """Return the known faults of this torch on this target.

    `macos` is the machine's own version. Without it, every version that the target may run on counts.
    """
    subject = f"torch {torch_version} on {target.name}"
    return [
        Advisory(subject, row["problem"], row["remedy"], row["link"], row.get("wrong-numbers", False))
        for row in facts.data("advisories")
        if _applies(row, torch_version, target) and _on_macos(row.get("macos", {}), target.macos, macos)
    ]


def _applies(row: dict[str, Any], version: str, target: Target) -> bool:
    return (
        row.get("accelerator", target.accelerator) == target.accelerator
        and row.get("system", target.system) == target.system
        and _within(row["torch"], version)
    )


def _on_macos(span: dict[str, str], oldest: str | None, exact: str | None) -> bool:
    if exact:
        return _within(span, exact)
    return not oldest or "fixed" not in span or numbers(oldest) < numbers(span["fixed"])


def _within(span: dict[str, str], version: str) -> bool:
    try:
        parsed = Version(version)
    except InvalidVersion:
        return False
    # A nightly has the bugs of the release that it leads to, and may predate that release's fixes.
    reached = "since" not in span or numbers(parsed.base_version) >= numbers(span["since"])
    return reached and ("fixed" not in span or parsed < Version(span["fixed"]))
