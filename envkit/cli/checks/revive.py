"""The `envkit revive` command."""

import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.creating import ONLY_THE_PROOF, show_proof
from envkit.cli.render.revival import (
    change_json,
    failures_json,
    manifest_diff,
    show_failures,
    show_removals,
    show_scripts,
    trial_printer,
    worded,
)
from envkit.errors import EnvkitError, InputError
from envkit.files import relative_path
from envkit.proof.report import Report
from envkit.revive.reading.declared import Declared, manifest_to_revive
from envkit.revive.reading.entry_scripts import Role
from envkit.revive.reading.imports import ProjectImports, top_module_of
from envkit.revive.revival import Revival, ReviveDisplay, revive
from envkit.revive.trials import Limits
from envkit.targets.target import Target
from envkit.wording import a_few
from envkit.workspace.finding import nearest_manifest
from envkit.workspace.labels import PYPROJECT
from envkit.workspace.project import Project


@click.command()
@click.option("--check", metavar="CMD", help="A command that must succeed too, as 'python demo.py'.")
@click.option(
    "--dry-run", is_flag=True, help="Search and show the changes, but write nothing in the project."
)
@click.option("--max-trials", type=click.IntRange(1), default=40, metavar="N", help="Default: 40.")
@click.option(
    "--max-minutes",
    type=click.IntRange(1),
    default=20,
    metavar="N",
    help="Start no trial after this. Default: 20.",
)
@options.target_option("target", "The target. Default: the one that `create` would choose.")
@click.option(
    "--file",
    "-f",
    type=click.Path(dir_okay=False, exists=True, path_type=Path),
    help="The manifest. Default: this folder's. If it has none, environment.yml is written.",
)
@options.as_json
def command(
    check: str | None,
    dry_run: bool,
    max_trials: int,
    max_minutes: int,
    target: str | None,
    file: Path | None,
    as_json: bool,
) -> None:
    """Find the changes under which this checkout's code runs, and write them to the manifest.

    It installs and runs code that the repository names, also with --dry-run.
    """
    project = Project(file or manifest_to_revive(Path.cwd()))
    words, limits = _words(check), Limits(max_trials, max_minutes)
    show = ReviveDisplay(
        partial(_show_start, project), trial_printer(), ONLY_THE_PROOF._replace(report=_show_proof), worded
    )
    revival = revive(
        project,
        options.session(project),
        show,
        target_name=target,
        check=words,
        limits=limits,
        dry_run=dry_run,
    )
    failure = _failure(revival)
    if as_json:
        output.out_json(_answer(project, revival), failure)
    else:
        _show_result(project, revival)
    if failure:
        raise failure
    sys.exit(revival.environment.exit_code if revival.environment else 0)


def _show_proof(report: Report) -> None:
    """Print the proof without its warning about the project's imports, which `revive` lists itself."""
    show_proof(
        replace(report, findings=tuple(each for each in report.findings if each.id != "project-imports"))
    )


def _words(check: str | None) -> list[str]:
    """Split the --check command as a shell would."""
    try:
        words = shlex.split(check or "", posix=sys.platform != "win32")
    except ValueError as error:
        raise InputError("cannot read --check", f"{error}.", "Quote it as for a shell.") from None
    if check is not None and not words:
        raise InputError("--check is empty", hint="Give a command, as --check 'python demo.py'.")
    return [word.strip('"') for word in words] if sys.platform == "win32" else words


def _source(project: Project, declared: Declared) -> str | None:
    return declared.source.relative_to(project.root).as_posix() if declared.source else None


def _show_start(project: Project, declared: Declared, imports: ProjectImports, target: Target) -> None:
    source = _source(project, declared)
    output.err(
        f"Taking the dependencies from {source}." if source else "The project declares no dependencies."
    )
    if declared.source != project.path and nearest_manifest(project.root) == project.root / PYPROJECT:
        output.err(f"The {project.path.name} that it writes will be the manifest, in place of {PYPROJECT}.")
    output.err(f"Its code imports: {', '.join(dict.fromkeys(map(top_module_of, imports))) or 'no packages'}.")
    output.err(f"revive now installs and runs code that this repository names, for {target.name}.")


def _diff(project: Project, revival: Revival) -> str:
    """Return the changes to the manifest as a unified diff."""
    before = revival.declared.manifest if revival.declared.source else b""
    source = _source(project, revival.declared) or "nothing"
    return "\n".join(manifest_diff(before, revival.manifest or before, source, project.path.name))


def _show_result(project: Project, revival: Revival) -> None:
    for line in _diff(project, revival).splitlines():
        output.out(output.style(line, {"+": "green", "-": "red"}.get(line[:1])))
    show_removals(revival.best.plan)
    show_scripts(revival)
    show_failures(revival, project.root)
    if revival.environment:
        state = "Revived" if revival.is_revived else "Partly revived"
        output.out(
            f"{state}. {project.command('create')} rebuilds it, and {project.command('run', 'CMD')} uses it."
        )
    elif revival.manifest:
        output.out("Nothing was written: run it again without --dry-run.")


def _failure(revival: Revival) -> EnvkitError | None:
    """Return the error to end with, or None if the main scripts run."""
    if revival.is_revived:
        return None
    why = "The best environment is kept." if revival.environment else "The project is as it was."
    hint = "Add what is missing with `envkit add`, or correct the code, and run it again."
    if revival.was_cut_short:
        why = f"The search reached its limit after {revival.trials} trials. {why}"
        hint = "Run it again with a higher --max-trials or --max-minutes. It reuses what it has downloaded."
    failed = [each.name for each in revival.scripts if each.role == Role.MAIN and each.status == "fails"]
    subject = a_few(failed, 3) or "the project's main code"
    return EnvkitError(f"{subject} {'do' if len(failed) > 1 else 'does'} not run", why, hint)


def _answer(project: Project, revival: Revival) -> dict[str, object]:
    unrevived = "partial" if revival.manifest else "failed"
    return {
        "outcome": "revived" if revival.is_revived else unrevived,
        "source": _source(project, revival.declared),
        "manifest": str(project.path),
        "target": revival.best.request.target.name,
        "trials": revival.trials,
        "reached_limit": revival.was_cut_short,
        "changes": list(map(change_json, revival.best.plan)),
        "diff": _diff(project, revival),
        "failures": failures_json(revival, project.root),
        "scripts": [each._asdict() for each in revival.scripts],
        "unchecked": [relative_path(file, project.root) for file in revival.unparsed],
        "prefix": revival.environment and str(revival.environment.prefix),
    }
