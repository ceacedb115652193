"""What every command that installs an environment says of its proof."""

import sys
from contextlib import nullcontext, redirect_stdout
from typing import TYPE_CHECKING

from envkit.cli import output
from envkit.commands.create import Display, Outcome
from envkit.errors import EXIT_NOT_PROVED, EnvkitError

if TYPE_CHECKING:
    from envkit.proof.report import Report


def show_proof(report: "Report", to_stderr: bool = True) -> None:
    from envkit.cli.render.report import show_briefly  # most runs of `create` prove nothing

    with redirect_stdout(sys.stderr) if to_stderr else nullcontext():
        show_briefly(report)
        scripts = [c.name.removeprefix("script.") for c in report.checks if c.name.startswith("script.")]
        if scripts and report.exit_code == 0:
            output.out(f"Your checks passed: {', '.join(scripts)}")


ONLY_THE_PROOF = Display(lambda old, new: None, show_proof)
"""For a command that shows the lock in its own way."""


def not_proved(outcome: Outcome, verify_command: str) -> EnvkitError | None:
    if outcome.exit_code != EXIT_NOT_PROVED:
        return None
    target = outcome.lock.target
    return EnvkitError(
        f"{target.name} is installed, but not proved",
        f"This machine has no {target.device} device.",
        f"Run {verify_command} on one that has.",
    )


def say_not_proved(error: EnvkitError) -> None:
    output.err(f"Not proved. {error.why} {error.hint}")
