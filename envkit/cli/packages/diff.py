"""envkit diff"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.locks import CHANGE_COLUMNS, change_rows, changes_table
from envkit.commands import diff as comparing
from envkit.errors import InputError
from envkit.lock.diff import Change, changes
from envkit.workspace.project import Project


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
@options.common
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
        pairs = comparing.against_ref(Project.find(file), locks[0] if locks else ref or "HEAD", targets)
    found = {pair.title: changes(pair.old, pair.new) for pair in pairs}
    if as_json or form == "json":
        output.out_json({"diffs": [{"name": t, "changes": list(map(asdict, c))} for t, c in found.items()]})
    elif not found:
        output.out("Nothing is locked.")
    else:
        section = _markdown if form == "markdown" else _plain
        output.out("\n".join(section(title, changed) for title, changed in found.items()))


def _plain(title: str, changed: Sequence[Change]) -> str:
    heading = output.style(title, bold=True)
    return f"{heading}:\n{changes_table(changed, '  ')}" if changed else f"{heading}: no changes"


def _markdown(title: str, changed: Sequence[Change]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$@#!])", r"\\\1", text)

    rows = [CHANGE_COLUMNS, ["---"] * len(CHANGE_COLUMNS), *change_rows(changed)]
    table = "\n".join(f"| {' | '.join(map(escaped, row))} |" for row in rows)
    return f"### {escaped(title)}\n\n{table if changed else 'No changes.'}\n"
