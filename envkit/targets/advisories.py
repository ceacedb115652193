"""Known bad combinations of a torch release and a target."""

from typing import Any

from packaging.version import InvalidVersion, Version

from envkit.targets import facts
from envkit.targets.facts import numbers
from envkit.targets.target import Target


def advisories_for(torch_version: str, target: Target, macos: str | None = None) -> list[str]:
    """`macos` is the machine's own. Without it, the target may run on any from its oldest up."""
    return [
        f"torch {torch_version} on {target.name}: {row['problem']} {row['remedy']} See {row['link']}"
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
