"""Provide the options, the steps and the output that `add` and `remove` share."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from envkit import advice, progress
from envkit.cli import options, output
from envkit.cli.environments.cure import offering_a_cure
from envkit.cli.render.creating import ONLY_THE_PROOF, not_proved, say_not_proved
from envkit.cli.render.locking import outcome_json, show_team
from envkit.cli.render.locks import show_news
from envkit.commands.add import change
from envkit.commands.add.lines import Edit
from envkit.commands.add.typed_line import Why
from envkit.commands.create import InstallOptions
from envkit.commands.lock import LockOutcome
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.manifest.editing.edits import Place
from envkit.manifest.pyproject.listed import group_among, group_name
from envkit.net.session import Session
from envkit.targets.target import Target
from envkit.workspace.labels import PYPROJECT
from envkit.workspace.project import Project
from envkit.workspace.transaction import transaction

Editor = Callable[[Session, bytes, Sequence[Target]], tuple[bytes, list[Edit]]]
"""Takes the manifest's bytes and the project's targets, and returns the new bytes and the edits made."""
_REASONS = {
    Why.SPELLING: "it is spelt that way",
    Why.LISTED: "it was listed there",
    Why.HAS_SOURCE: "the project says where it is",
    Why.LOCKED: "the lock already has it from there",
    Why.TORCH: "the target chooses torch's build",
    Why.ALL_CONDA: "so do the manifest's other packages",
    Why.HAS_WHEELS: "it has wheels",
    Why.NO_WHEELS: "pip has no wheels of it",
    Why.NOT_ON_CONDA: "conda has none that suits every target",
}


class Flags(NamedTuple):
    group: str | None
    target: str | None
    no_install: bool
    no_verify: bool
    relax: bool
    file: Path | None
    as_json: bool


shared_options = options.together(
    click.option("--group", "-g", metavar="NAME", help="Edit this group's lines."),
    options.target_option("target", "Edit this target's own lines."),
    click.option("--no-install", is_flag=True, help="Change only the manifest and the locks."),
    options.no_verify,
    options.relax,
    options.file,
    options.as_json,
)
"""The options that both commands take. Their values make a `Flags`."""


def place_of(project: Project, group: str | None, target: str | None) -> Place:
    """Return the list of dependencies that --group or --target names."""
    if group and target:
        hint = "Pass one of them. A selector limits a group's line to some machines, as 'NAME # [cuda]'."
        raise InputError("--group does not go with --target", hint=hint)
    name = group_among((group or "").strip().lower(), project.manifest.groups)
    if name and name not in project.manifest.groups and advice.is_toml():
        name = group_name(name)
    return Place(name, project.target(target).name if target else "")


def edit(project: Project, editor: Editor, flags: Flags) -> None:
    """Edit the manifest, lock and install in one transaction, print the result, and exit."""
    session = options.session(project)
    with offering_a_cure(session), transaction(project, session) as pending:
        targets = change.targets_of(pending.project)
        before = project.path.read_bytes()
        after, edits = editor(session, before, targets)
        pending.edit_manifest(before, after)
        for each in edits:
            if each.why in _REASONS:
                output.err(f"{each.line} comes from {each.manager}: {_REASONS[each.why]}")
        edited = pending.project
        _warn_of_unused_groups(edited, edits, targets)
        if edited.manifest.urls() != project.manifest.urls():  # a new line may bring a login for its server
            session = options.session(edited)
        how = None if flags.no_install else InstallOptions(verify=not flags.no_verify)
        show_locks = partial(_show_locks, edited)
        changed = change.apply(pending, session, targets, how, show_locks, ONLY_THE_PROOF, flags.relax)
    _show_result(project, edits, changed, flags.as_json)
    sys.exit(changed.environment.exit_code if changed.environment else 0)


def _warn_of_unused_groups(project: Project, edits: Sequence[Edit], targets: Sequence[Target]) -> None:
    """Warn of each group that has gained a line which no lock will hold."""
    used = set[str]().union(*map(project.manifest.installed_groups, targets))
    for group in sorted({each.place.group for each in edits if each.action != "removed"} - used - {""}):
        groups = sorted({*project.manifest.installed_groups(targets[0]), group})
        line = advice.block(["targets", targets[0].name, "groups"], groups)
        progress.warn(
            f"no target installs the group {group}, so it is not locked. To install it, set:\n{line}"
        )


def _show_locks(project: Project, outcomes: Sequence[LockOutcome]) -> None:
    """Print what changed in each lock, and where the targets now differ."""
    written = [each for each in outcomes if each.status == "written"]
    show_news([(each.old, each.new) for each in written if each.new])
    if written:
        show_team(project, outcomes)


def _show_result(project: Project, edits: Sequence[Edit], changed: change.Changed, as_json: bool) -> None:
    """Print the edits and the state of the environment, as text or as JSON."""
    environment = changed.environment
    unproved = not_proved(environment, project.command("verify")) if environment else None
    if unproved:
        say_not_proved(unproved)
    if as_json:
        installed = environment and {
            "target": environment.lock.target.name,
            "prefix": str(environment.prefix),
            "installed": environment.installed,
            "report": environment.report and environment.report.to_json(),
        }
        answer = {
            "edits": [
                {"action": each.action, "manager": each.manager, "line": each.line}
                | {key: name or None for key, name in asdict(each.place).items()}
                | {"reason": _REASONS.get(each.why)}
                for each in edits
            ],
            "targets": [outcome_json(project, outcome) for outcome in changed.locks],
            "environment": installed,
        }
        output.out_json(answer, unproved)
        return
    for each in edits:
        output.out(_worded(each))
    if project.path.name == PYPROJECT and project.root != Path.cwd().resolve() and Path(PYPROJECT).exists():
        output.err(
            f"The manifest is {relative_path(project.path, Path.cwd())}, and not this folder's {PYPROJECT}."
        )
    if environment:
        state = "is updated" if environment.installed else "is up to date"
        output.out(f"{environment.lock.target.name} {state}")
    else:
        output.err(f"Nothing was installed: {project.command('create')} does that.")


def _worded(edit: Edit) -> str:
    """Return an edit as a sentence, such as `Added six (pip, group dev)`."""
    verb = {"added": "Added", "replaced": "Changed to", "kept": "Already listed:", "removed": "Removed"}
    where = [f"{kind} {name}" for kind, name in asdict(edit.place).items() if name]
    line = f"{edit.line} # {edit.selector}" if edit.selector else edit.line
    return f"{verb[edit.action]} {line} ({', '.join([edit.manager, *where])})"
