"""The `envkit outdated` command."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from envkit import advice
from envkit.cli import options, output
from envkit.cli.render.notes import shown_time, worded_all
from envkit.commands.outdated import Outdated, reports
from envkit.workspace.project import Project


@click.command()
@options.targets
@options.file
@options.as_json
def command(targets: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Show what is newer than the locks, and whether the release that a nightly waits for is out."""
    project = Project.find(file)
    found = reports(project, options.session(project), targets)
    for report in found:
        if report.error:
            output.show_error(report.error)
        elif not as_json:
            _show(report)
    if as_json:
        output.out_json({"targets": [_to_json(report) for report in found]})
    sys.exit(max((report.error.exit_code for report in found if report.error), default=0))


def _show(report: Outdated) -> None:
    name = output.style(report.target, bold=True)
    if report.newer:
        rows = [
            [
                n.name,
                n.manager,
                n.locked,
                n.newest,
                "yes" if n.direct else "",
                n.pin or "",
                shown_time(n.waiting_until) if n.waiting_until else "",
            ]
            for n in report.newer
        ]
        waiting = "waiting until" if any(n.waiting_until for n in report.newer) else ""
        columns = ("package", "from", "locked", "newest", "direct", "pinned by", waiting)
        output.out(f"{name}:\n{output.table(rows, columns, '  ')}")
        output.out(
            f"  {advice.command(f'lock --target {report.target} --update [NAME]')} moves what its pins allow."
        )
    else:
        output.out(f"{name}: nothing is newer")
    for sentence in worded_all([*report.yanked, *report.undated]):
        output.out(f"  {sentence}")
    if release := report.release:
        news = f"torch {release.version}, the stable release that this lock was waiting for, is out."
        output.out(f"  {output.style(news, 'green', bold=True)} To move to it:")
        for step in (*release.edits, release.command):
            output.out(f"    {step}")


def _to_json(report: Outdated) -> dict[str, object]:
    if error := report.error:
        return {"target": report.target, "error": output.error_json(error)}
    return {
        "target": report.target,
        "newer": [asdict(newer) for newer in report.newer],
        "yanked": [{"name": each.subject, **each.data} for each in report.yanked],
        "stable_release": report.release and asdict(report.release),
    }
