"""The `envkit tree` command."""

from collections.abc import Iterator
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.locks import package_json, shown_version
from envkit.commands import contents
from envkit.commands.contents import Branch
from envkit.errors import InputError
from envkit.lock.model import Lock
from envkit.workspace.project import Project


@click.command()
@click.argument("name", required=False)
@click.option("--invert", "-i", metavar="NAME", help="Show what needs this package.")
@options.locked_target
@options.file
@options.as_json
def command(
    name: str | None, invert: str | None, target: str | None, file: Path | None, as_json: bool
) -> None:
    """Show what each package of a lock needs, or only what NAME does. Offline.

    (*) marks a package whose branches are shown elsewhere.
    """
    if name and invert:
        raise InputError("tree starts from one package", hint="Give NAME or --invert NAME.")
    lock = contents.lock_of(Project.find(file), target)
    roots = contents.inverted_tree(lock, invert) if invert else contents.tree(lock, name)
    if as_json:
        key = "needed_by" if invert else "needs"
        answer = {"target": lock.target.name, "complete": lock.format > 1 or not lock.of("pip")}
        output.out_json({**answer, "tree": [_to_json(lock, root, key) for root in roots]})
    else:
        output.err(f"{lock.target.name}:")
        output.out("\n".join(line for root in roots for line in _lines(lock, root)))


def _lines(lock: Lock, branch: Branch) -> Iterator[str]:
    package = branch.package
    facts = [package.manager, *(["direct"] if package.key in lock.direct_keys else [])]
    facts += [f"group {group}" for group in contents.groups_of(lock, package)]
    version = shown_version(package.manager, package.version)
    yield f"{package.name} {version} ({', '.join(facts)})" + (" (*)" if branch.is_repeat else "")
    for each in branch.branches:
        first, *others = _lines(lock, each)
        corner, margin = ("`- ", "   ") if each is branch.branches[-1] else ("|- ", "|  ")
        yield corner + first
        yield from (margin + line for line in others)


def _to_json(lock: Lock, branch: Branch, key: str) -> dict[str, object]:
    branches = [_to_json(lock, each, key) for each in branch.branches]
    return package_json(lock, branch.package) | {"repeated": branch.is_repeat, key: branches}
