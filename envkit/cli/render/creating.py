"""Show the proof of a new environment, for every command that installs one."""

import sys
from contextlib import nullcontext, redirect_stdout

from envkit.cli import output
from envkit.cli.render.report import show_briefly
from envkit.commands.create import Created, CreateDisplay
from envkit.errors import EXIT_NOT_PROVED, EnvkitError
from envkit.proof.report import Report


def show_proof(report: Report, to_stderr: bool = True) -> None:
    """Print the proof's summary, and name the user's own checks that passed."""
    with redirect_stdout(sys.stderr) if to_stderr else nullcontext():
        show_briefly(report)
        scripts = [c.name.removeprefix("script.") for c in report.checks if c.name.startswith("script.")]
        if scripts and report.exit_code == 0:
            output.out(f"Your checks passed: {', '.join(scripts)}")


ONLY_THE_PROOF = CreateDisplay(lambda old, new: None, show_proof)
"""For a command that shows the lock in its own way."""


def not_proved(created: Created, verify_command: str) -> EnvkitError | None:
    """Return the error to report if the environment was installed where its device is absent."""
    if created.exit_code != EXIT_NOT_PROVED:
        return None
    target = created.lock.target
    return EnvkitError(
        f"{target.name} is installed, but not proved",
        f"This machine has no {target.device} device.",
        f"Run {verify_command} on one that has.",
    )


def say_not_proved(error: EnvkitError) -> None:
    output.err(f"Not proved. {error.why} {error.hint}")
