"""The `envkit audit` command."""

import sys
from pathlib import Path

import click

from envkit.audit.audit import audit
from envkit.cli import options, output
from envkit.cli.render.audit import audit_json, show_audit
from envkit.workspace.project import Project


@click.command()
@options.targets
@options.file
@options.as_json
def command(targets: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Check every target's lock for known vulnerabilities and malware. Nothing is installed.

    The names and versions of public packages are sent to OSV. It exits with 1 for a finding that the manifest
    does not ignore, and when a lock or OSV cannot be read.
    """
    project = Project.find(file)
    result = audit(project, options.session(project), targets)
    if as_json:
        output.out_json(audit_json(project, result))
    else:
        show_audit(project, result)
    for target in result.targets:
        if target.error:
            output.show_error(target.error)
    sys.exit(0 if result.has_passed else 1)
