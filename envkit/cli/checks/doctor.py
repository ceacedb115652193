"""The `envkit doctor` command."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import click

from envkit import advice, progress
from envkit.cli import options, output
from envkit.cli.checks.verify import device_option, skip_import_option, timeout_option
from envkit.cli.render import report
from envkit.cli.render.markdown import as_text, fenced, markdown_table
from envkit.errors import EnvkitError
from envkit.install.runtime import Runtime, runtime_of_python
from envkit.proof.anonymous import anonymous
from envkit.proof.doctor import Diagnosis, diagnose
from envkit.proof.history import last_imports
from envkit.proof.imports import Imports
from envkit.workspace.project import Project

_LIMIT = "The checks are small, so they miss bugs that need large tensors. `envkit verify --full` tries more."


@click.command()
@options.file
@options.target
@options.python
@device_option
@skip_import_option
@timeout_option
@options.as_json
@click.option("--markdown", is_flag=True, help="For a bug report: Markdown with no credentials or user name.")
def command(
    file: Path | None,
    target: str | None,
    python: str | None,
    device: str | None,
    skipped: tuple[str, ...],
    timeout: int | None,
    as_json: bool,
    markdown: bool,
) -> None:
    """Diagnose this machine and any environment, even one where `import torch` crashes.

    With no --python or --target it takes the environment last installed here, else the python on PATH.
    Exits 1 when it finds an error.
    """
    options.refuse_clash({"--json": as_json, "--markdown": markdown})
    runtime = _chosen(file, target, python)
    imports = last_imports(runtime.state_dir) if python or not runtime.lock else _declared(file)
    diagnosis = diagnose(runtime, device, imports=imports, skip_once=skipped, timeout=timeout)
    if as_json:
        output.out_json(
            diagnosis.to_json(), report.failure_of(diagnosis.report) if diagnosis.exit_code else None
        )
    elif markdown:
        # Before escaping, which would disguise a name such as jo_doe.
        output.out(_markdown(_with_texts(diagnosis, anonymous)))
    else:
        _show(diagnosis)
    sys.exit(diagnosis.exit_code)


def _chosen(file: Path | None, target: str | None, python: str | None) -> Runtime:
    """Return the environment to examine: the named one, else the last installed, else the Python on PATH."""
    try:
        return options.chosen_runtime(file, target, python)
    except EnvkitError as error:
        if file or target or python:
            raise
        on_path = shutil.which("python") or shutil.which("python3") or sys.executable
        progress.say(f"Examining {on_path}: {error.what}.")
        return runtime_of_python(on_path)


def _declared(file: Path | None) -> Imports:
    """Return the manifest's `imports:`, or none if it cannot be read."""
    try:
        return Imports.of(Project.find(file).manifest)
    except EnvkitError as error:
        progress.warn(f"the manifest's imports: is not used: {error.what}")
        return Imports()


def _show(diagnosis: Diagnosis) -> None:
    for title, lines in (("Machine", diagnosis.machine), ("Environment", diagnosis.environment)):
        output.out(output.style(title, bold=True))
        output.out(output.table(list(lines.items()), indent="  "))
    output.out(f"{output.style('Checks', bold=True)}\n  {diagnosis.report.summary}")
    report.show_findings(diagnosis.findings, diagnosis.report.advisories)
    report.show_outputs(report.unexplained(diagnosis.report))
    if not diagnosis.exit_code:
        output.out(f"\nNo errors found. {_LIMIT}")
    if diagnosis.target:
        output.out(f"\nThis machine as a target, for {advice.manifest()}:\n\n{diagnosis.target}")


def _markdown(diagnosis: Diagnosis) -> str:
    checks = diagnosis.report
    blocks = [
        "### envkit doctor",
        markdown_table(["Machine", ""], list(diagnosis.machine.items())),
        markdown_table(["Environment", ""], list(diagnosis.environment.items())),
        f"**{as_text(checks.summary)}**",
        *report.findings_markdown(diagnosis.findings, checks.advisories),
        report.checks_markdown(checks),
        *report.outputs_markdown([check for check in checks.checks if check.output][:3]),
    ]
    if diagnosis.target:
        blocks += ["This machine as a target:", fenced(diagnosis.target)]
    return "\n\n".join(blocks)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of the value with `change` applied to every string in it."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_with_texts(item, change) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _with_texts(getattr(value, f.name), change) for f in fields(value)})
    return value
