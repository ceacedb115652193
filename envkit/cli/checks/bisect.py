"""envkit bisect"""

import os
import sys
from dataclasses import asdict
from datetime import date
from pathlib import Path

import click

from envkit.bisect.search import Culprit, Nightly, bisect
from envkit.bisect.trial import INCOHERENT, Trial
from envkit.cli import options, output
from envkit.errors import InputError
from envkit.lock.diff import Change, changes
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target
from envkit.workspace.project import Project

FORMAT = 1
_COMPARE = "https://github.com/pytorch/pytorch/compare"


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise ValueError(f"'{text}' is not a date. Write it as 2026-12-20.") from None


@click.command(context_settings={"allow_interspersed_args": False})
@options.file
@options.target
@click.option("--good", type=_day, metavar="DATE", required=True, help="A day whose nightly passes.")
@click.option("--bad", type=_day, metavar="DATE", required=True, help="A later day whose nightly fails.")
@click.option(
    "--skip", type=_day, metavar="DATE", multiple=True, help="A day to leave untested; may be repeated."
)
@click.option("--restart", is_flag=True, help="Forget what an interrupted run found.")
@click.option("--device", metavar="NAME", help="The device that verify trains on. Default: the target's.")
@click.option("--full", is_flag=True, help="Judge by `verify --full`.")
@click.option(
    "--timeout",
    type=click.IntRange(min=1),
    metavar="SECONDS",
    help="A nightly is bad if the command, or one of verify's checks, runs longer.",
)
@options.as_json
@options.common
@click.argument("words", metavar="[-- CMD]", nargs=-1)
def command(
    file: Path | None,
    target: str | None,
    good: str,
    bad: str,
    skip: tuple[str, ...],
    restart: bool,
    device: str | None,
    full: bool,
    timeout: int | None,
    as_json: bool,
    words: tuple[str, ...],
) -> None:
    """Find the first nightly in which verify, or your command, fails.

    The command exits 0 for a good nightly, 125 for one that cannot be tested, and otherwise for a bad one.
    The project's lock and environment are left alone, and an interrupted run goes on where it stopped.
    """
    if words and (device or full):
        raise InputError("--device and --full are for verify, not for a command", hint="Leave them out.")
    project = Project.find(file)
    if not (name := project.named_target(target)):
        raise InputError("no target is named", hint="Pass a nightly one, as in --target linux-cuda-nightly.")
    chosen = project.target(name)
    trial = Trial(words, device, full, timeout, () if words else project.manifest.verify_scripts)
    culprit = bisect(project, chosen, good, bad, trial, skip=skip, restart=restart)
    pin = _pin(project, chosen, culprit.last_good)
    if as_json:
        output.out_json(_described(chosen, culprit, pin))
    else:
        _show(project, chosen, culprit, pin)
    sys.exit(1 if culprit.untested else 0)


def _pin(project: Project, target: Target, good: Nightly) -> list[str]:
    """Lines for the manifest. Where it pins versions, a date would clash with them."""
    request = project.request(target)
    if target.channel == "nightly" and not any(
        ".dev" in line.specifier for line in request.pip if line.name in FAMILY
    ):
        return [f"nightly: {good.day}"]
    is_tagged = any("+" in line.specifier for line in request.pip if line.name in FAMILY)
    versions = {name: package.version for name, package in good.lock.family().items()}
    return [
        f"{name}=={version if is_tagged else version.partition('+')[0]}" for name, version in versions.items()
    ]


def _other_changes(culprit: Culprit) -> list[Change]:
    return [c for c in changes(culprit.last_good.lock, culprit.first_bad.lock) if c.name not in FAMILY]


def _compare_url(culprit: Culprit) -> str | None:
    old, new = (nightly.step.commits.get("torch") for nightly in (culprit.last_good, culprit.first_bad))
    return f"{_COMPARE}/{old}...{new}" if old and new else None


def _described(target: Target, culprit: Culprit, pin: list[str]) -> dict[str, object]:
    def build(nightly: Nightly) -> dict[str, object]:
        versions = {name: package.version for name, package in nightly.lock.family().items()}
        return {"date": nightly.day, "versions": versions, "commits": nightly.step.commits}

    return {
        "format": FORMAT,
        "target": target.name,
        "last_good": build(culprit.last_good),
        "first_bad": build(culprit.first_bad),
        "untested": culprit.untested,
        "other_changes": [asdict(change) for change in _other_changes(culprit)],
        "compare": _compare_url(culprit),
        "pin": pin,
        "installs": sum(step.installed for step in culprit.steps.values()),
        "steps": [
            {"date": day, "verdict": s.verdict, "detail": s.detail} for day, s in culprit.steps.items()
        ],
    }


def _show(project: Project, target: Target, culprit: Culprit, pin: list[str]) -> None:
    good, bad = culprit.last_good, culprit.first_bad
    if culprit.untested:
        output.out(
            f"The first bad nightly is {bad.day}, or one that was skipped: {', '.join(culprit.untested)}."
        )
    else:
        output.out(f"The first bad nightly is {bad.day}: {bad.step.detail}")
    rows = [
        [
            *([label, nightly.day] if name == "torch" else ["", ""]),
            name,
            package.version,
            nightly.step.commits.get(name, "unknown"),
        ]
        for label, nightly in (("last good", good), ("first bad", bad))
        for name, package in nightly.lock.family().items()
    ]
    output.out(f"\n{output.table(rows, ['', 'date', 'package', 'version', 'commit'])}\n")
    if gaps := sorted(
        d for d, s in culprit.steps.items() if s.verdict == INCOHERENT and good.day < d < bad.day
    ):
        output.out(f"Between them, with no coherent set: {', '.join(gaps)}")
    for change in _other_changes(culprit):
        output.out(
            f"Also {change.change}: {change.name} {' -> '.join(filter(None, (change.old, change.new)))}"
        )
    if url := _compare_url(culprit):
        output.out(f"Commits: {url}")
    manifest = os.path.relpath(project.path)
    if pin[0].startswith("nightly:"):
        output.out(f"To pin the last good one, merge this into {manifest}:")
        is_declared = target.name in project.manifest.targets
        kept = "  # beside its other settings" * is_declared
        output.out(f"  envkit:\n    targets:\n      {target.name}:\n        {pin[0]}{kept}")
    else:
        output.out(f"To pin the last good one, put this under pip: in {manifest}:")
        output.out("\n".join(f"  - {line}" for line in pin))
