"""The `envkit clean` command."""

from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.commands.clean import USUAL_DAYS, Item, Keep, Spared, clean
from envkit.wording import counted
from envkit.workspace.links import followed
from envkit.workspace.project import Project


@click.command()
@click.option(
    "--dry-run", is_flag=True, help="Only show what would be removed, with its size and number of files."
)
@click.option(
    "--keep-days",
    type=click.FloatRange(min=0),
    metavar="N",
    help=f"Keep what was used in the last N days, on any machine. Default: {USUAL_DAYS}, and every "
    "environment that another machine has used.",
)
@click.option(
    "--all", "everything", is_flag=True, help="Also remove the environment that `rollback` would restore."
)
@click.option(
    "--nightlies",
    is_flag=True,
    help="Also remove nightlies that only another branch, or a project that cannot be reached, locks.",
)
@options.file
@options.as_json
def command(
    dry_run: bool,
    keep_days: float | None,
    everything: bool,
    nightlies: bool,
    file: Path | None,
    as_json: bool,
) -> None:
    """Free this project's old environments, and cached files that no project's lock needs."""
    keep = Keep(keep_days, previous=not everything, nightlies=not nightlies)
    items = clean(Project.nearest(file), options.session(None), keep, dry_run)
    total = sum(item.size for item in items)
    files = sum(item.files for item in items)
    _explain_what_is_kept(items)
    if as_json:
        output.out_json(
            {"dry_run": dry_run, "bytes": total, "files": files, "items": list(map(_as_json, items))}
        )
        return
    if items:
        output.out(output.table(_rows(items, "would go" if dry_run else "removed")))
    output.out(f"{'Would free' if dry_run else 'Freed'} {output.size(total)} in {counted(files, 'file')}")


def _as_json(item: Item) -> dict[str, object]:
    return {
        "kind": item.kind,
        "label": item.label,
        "path": str(item.path),
        "spared": item.spared,
        "bytes": item.size,
        "files": item.files,
    }


def _rows(items: list[Item], verb: str) -> list[list[str]]:
    """Return a row for each environment, and one for each kind of cache entry."""

    def row(label: str, alike: list[Item]) -> list[str]:
        if spared := alike[0].spared:
            return [label, "kept", spared]
        size, files = sum(item.size for item in alike), sum(item.files for item in alike)
        return [label, verb, f"{output.size(size)} in {counted(files, 'file')}"]

    rows = [row(f"{item.label} ({item.path.name})", [item]) for item in items if item.kind == "environment"]
    cached: dict[tuple[str, Spared | None], list[Item]] = {}
    for item in items:
        if item.kind == "cache":
            cached.setdefault((item.label, item.spared), []).append(item)
    rows += [row(f"cache: {label} ({len(alike)})", alike) for (label, _), alike in cached.items()]
    return rows


def _explain_what_is_kept(items: list[Item]) -> None:
    """Say how to free the items that no later `clean` would free by itself."""
    for item in items:
        if item.spared == Spared.OTHER_PROJECT:
            progress.say(
                f"{followed(item.path)} is kept, because it was made for this project at another path, which "
                "may only be unmounted. If you moved the project and no copy uses that folder, delete it."
            )
    if any(item.spared == Spared.OTHER_MACHINE for item in items):
        progress.say(
            "Jobs on other machines cannot be seen from here, so what they used is kept. If none of them "
            f"runs for longer than {USUAL_DAYS} days, add --keep-days {USUAL_DAYS}. If all have ended, add "
            "--keep-days 0."
        )
    if any(item.spared == Spared.NIGHTLY for item in items):
        progress.say(
            "Some nightlies are kept for another branch, or for a project that cannot be reached, because "
            "their index may have dropped them. Add --nightlies to remove them too."
        )
