"""envkit clean"""

from contextlib import nullcontext
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.commands import clean as cleaning
from envkit.net import leases
from envkit.workspace.project import Project


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what would go, and its size.")
@click.option(
    "--keep-days",
    type=click.FloatRange(min=0),
    default=7,
    show_default=True,
    metavar="N",
    help="Spare what was in use this recently: jobs on other nodes cannot be seen.",
)
@click.option(
    "--all", "everything", is_flag=True, help="Do not spare the environment that `rollback` would restore."
)
@options.file
@options.as_json
@options.common
def command(dry_run: bool, keep_days: float, everything: bool, file: Path | None, as_json: bool) -> None:
    """Free this project's old environments, and cached files that no project's lock needs."""
    project = Project.nearest(file)
    session = options.session(None)
    with (
        nullcontext() if dry_run else leases.alone(session.cache),
        project.exclusive() if project and project.home.folder.exists() else nullcontext(),
    ):
        items = cleaning.survey(project, session, keep_days, keep_previous=not everything)
        if not dry_run:
            items = [cleaning.remove(project, item) for item in items]
    total = sum(item.size for item in items)
    if as_json:
        listed = [
            {"kind": i.kind, "label": i.label, "path": str(i.path), "spared": i.spared, "bytes": i.size}
            for i in items
        ]
        output.out_json({"dry_run": dry_run, "bytes": total, "items": listed})
        return
    verb = "would go" if dry_run else "removed"
    alike: dict[tuple[str, cleaning.Spared | None], list[int]] = {}
    rows = []

    def fate(spared: cleaning.Spared | None, size: int) -> list[str]:
        return ["kept", spared] if spared else [verb, output.size(size)]

    for item in items:
        if item.kind == "environment":
            rows.append([f"{item.label} ({item.path.name})", *fate(item.spared, item.size)])
        else:
            alike.setdefault((item.label, item.spared), []).append(item.size)
    for (label, spared), sizes in alike.items():
        rows.append([f"cache: {label} ({len(sizes)})", *fate(spared, sum(sizes))])
    if rows:
        output.out(output.table(rows))
    output.out(f"{'Would free' if dry_run else 'Freed'} {output.size(total)}")
