"""The `envkit clean` command."""

from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.commands.clean import Item, Keep, Spared, clean
from envkit.workspace.links import followed
from envkit.workspace.project import Project


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what would be removed, and its size.")
@click.option(
    "--keep-days",
    type=click.FloatRange(min=0),
    default=7,
    show_default=True,
    metavar="N",
    help="Keep what was used in the last N days, because jobs on other nodes cannot be seen.",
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
@options.common
def command(
    dry_run: bool, keep_days: float, everything: bool, nightlies: bool, file: Path | None, as_json: bool
) -> None:
    """Free this project's old environments, and cached files that no project's lock needs."""
    keep = Keep(keep_days, previous=not everything, nightlies=not nightlies)
    items = clean(Project.nearest(file), options.session(None), keep, dry_run)
    total = sum(item.size for item in items)
    _explain_what_is_kept(items)
    if as_json:
        output.out_json({"dry_run": dry_run, "bytes": total, "items": list(map(_as_json, items))})
        return
    if items:
        output.out(output.table(_rows(items, "would go" if dry_run else "removed")))
    output.out(f"{'Would free' if dry_run else 'Freed'} {output.size(total)}")


def _as_json(item: Item) -> dict[str, object]:
    return {
        "kind": item.kind,
        "label": item.label,
        "path": str(item.path),
        "spared": item.spared,
        "bytes": item.size,
    }


def _rows(items: list[Item], verb: str) -> list[list[str]]:
    """Return a row for each environment, and one for each kind of cache entry."""

    def outcome(spared: Spared | None, size: int) -> list[str]:
        return ["kept", spared] if spared else [verb, output.size(size)]

    rows = []
    cache_sizes: dict[tuple[str, Spared | None], list[int]] = {}
    for item in items:
        if item.kind == "environment":
            rows.append([f"{item.label} ({item.path.name})", *outcome(item.spared, item.size)])
        else:
            cache_sizes.setdefault((item.label, item.spared), []).append(item.size)
    for (label, spared), sizes in cache_sizes.items():
        rows.append([f"cache: {label} ({len(sizes)})", *outcome(spared, sum(sizes))])
    return rows


def _explain_what_is_kept(items: list[Item]) -> None:
    """Say how to free the items that no later `clean` would free by itself."""
    for item in items:
        if item.spared == Spared.OTHER_PROJECT:
            progress.say(
                f"{followed(item.path)} is kept, because it was made for this project at another path, which "
                "may only be unmounted. If you moved the project and no copy uses that folder, delete it."
            )
    if any(item.spared == Spared.NIGHTLY for item in items):
        progress.say(
            "Some nightlies are kept for another branch, or for a project that cannot be reached, because "
            "their index may have dropped them. Add --nightlies to remove them too."
        )
