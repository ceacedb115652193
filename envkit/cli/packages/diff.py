"""The `envkit diff` command."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.locks import CHANGE_COLUMNS, change_rows, changes_table
from envkit.cli.render.markdown import as_text, markdown_table
from envkit.commands import diff as comparing
from envkit.errors import InputError
from envkit.lock.diff import Change, changes
from envkit.workspace.project import Project

_STALE = "The lock is stale. `envkit lock` has yet to take in:"


@click.command()
@click.argument("locks", nargs=-1, metavar="[REF | OLD NEW]")
@options.targets
@click.option("--ref", metavar="REF", help="The git ref to compare with. Default: HEAD.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "markdown", "json"]),
    default="table",
    help="Default: table.",
)
@options.file
@options.as_json
def command(
    locks: tuple[str, ...],
    targets: tuple[str, ...],
    ref: str | None,
    form: str,
    file: Path | None,
    as_json: bool,
) -> None:
    """Show what changed in the locks since a git ref, or between two lock files or locked targets."""
    if len(locks) > 2 or (locks and ref) or (len(locks) == 2 and targets):
        raise InputError("diff compares two things", hint="Give one git ref, or two locks without --target.")
    if len(locks) == 2:
        pairs = [comparing.of_two(*locks, file)]
    else:
        ref = locks[0] if locks else ref
        pairs = comparing.against_ref(Project.find(file), ref or "HEAD", targets)
    found = [(pair, changes(pair.old, pair.new)) for pair in pairs]
    if as_json or form == "json":
        diffs = [{"name": p.title, "changes": list(map(asdict, c)), "stale": p.stale} for p, c in found]
        output.out_json({"diffs": diffs})
    elif not found:
        output.out("Nothing is locked.")
    else:
        section = _markdown if form == "markdown" else _plain
        output.out("\n".join(section(pair, changed) for pair, changed in found))


def _plain(pair: comparing.Pair, changed: Sequence[Change]) -> str:
    heading = output.style(pair.title, bold=True)
    lines = [changes_table(changed, "  ")] if changed else []
    if pair.stale:
        lines += [f"  {_STALE}", *(f"    {reason}" for reason in pair.stale)]
    return "\n".join([f"{heading}:", *lines]) if lines else f"{heading}: no changes"


def _markdown(pair: comparing.Pair, changed: Sequence[Change]) -> str:
    parts = [markdown_table(CHANGE_COLUMNS, change_rows(changed))] if changed else []
    if pair.stale:
        parts += [_STALE, "\n".join(f"- {as_text(reason)}" for reason in pair.stale)]
    return "\n\n".join([f"### {as_text(pair.title)}", *(parts or ["No changes."])]) + "\n"
