"""The `envkit bisect` command."""

import sys
import textwrap
from pathlib import Path

import click

from envkit import advice
from envkit.bisect.culprit import Culprit
from envkit.bisect.search import bisect
from envkit.bisect.trial import NightlyTest
from envkit.cli import options, output
from envkit.cli.render.locks import shown_version
from envkit.errors import EnvkitError, InputError
from envkit.files import relative_path
from envkit.proof.imports import Imports
from envkit.workspace.project import Project


@click.command(context_settings={"allow_interspersed_args": False})
@options.file
@options.target
@click.option("--good", type=options.day, metavar="DATE", required=True, help="A day whose nightly passes.")
@click.option(
    "--bad", type=options.day, metavar="DATE", required=True, help="A later day whose nightly fails."
)
@click.option(
    "--skip",
    type=options.day,
    metavar="DATE",
    multiple=True,
    help="A day to leave untested; may be repeated.",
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
    name = project.named_target(target)
    if not name:
        raise InputError("no target is named", hint="Pass a nightly one, as in --target linux-cuda-nightly.")
    chosen = project.target(name)
    scripts = () if words else project.manifest.verify_scripts
    trial = NightlyTest(words, device, full, timeout, scripts, Imports.of(project.manifest))
    culprit = bisect(options.session(project), project, chosen, good, bad, trial, skip=skip, restart=restart)
    if as_json:
        what, hint = "the first bad nightly is not certain", "Test the skipped nightlies by other means."
        unsure = EnvkitError(what, f"These were skipped: {', '.join(culprit.untested)}.", hint)
        output.out_json(culprit.to_json(), unsure if culprit.untested else None)
    else:
        _show(project, culprit)
    sys.exit(1 if culprit.untested else 0)


def _show(project: Project, culprit: Culprit) -> None:
    good, bad = culprit.last_good, culprit.first_bad
    if culprit.untested:
        output.out(
            f"The first bad nightly is {bad.day}, or one that was skipped: {', '.join(culprit.untested)}."
        )
    else:
        output.out(f"The first bad nightly is {bad.day}: {bad.step.detail}")
    rows = []
    for label, nightly in (("last good", good), ("first bad", bad)):
        for name, version in nightly.versions.items():
            heading = [label, nightly.day] if name == "torch" else ["", ""]
            rows.append([*heading, name, version, nightly.step.commits.get(name, "unknown")])
    output.out(f"\n{output.table(rows, ['', 'date', 'package', 'version', 'commit'])}\n")
    if gaps := culprit.incoherent_days:
        output.out(f"Between them, with no coherent set: {', '.join(gaps)}")
    for change in culprit.other_changes:
        versions = [shown_version(change.manager, version) for version in (change.old, change.new) if version]
        output.out(f"Also {change.change}: {change.name} {' -> '.join(versions)}")
    if url := culprit.compare_url:
        output.out(f"Commits: {url}")
    manifest, target = relative_path(project.path, Path.cwd()), culprit.request.target
    if culprit.pins_by_date:
        output.out(f"To pin the last good one, merge this into {manifest}:")
        kept = "  # beside its other settings" if target.name in project.manifest.targets else ""
        lines = advice.block(["targets", target.name, "nightly"], good.day)
        output.out(textwrap.indent(lines, "  ") + kept)
    else:
        output.out(f"To pin the last good one, put this under {advice.list_of('pip')} in {manifest}:")
        output.out("\n".join(f"  {advice.item(line)}" for line in culprit.pin))
