"""Do one command's work on several targets, and print one summary."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from envkit.cli import output
from envkit.cli.main import explain
from envkit.commands.targets import listing
from envkit.errors import EnvkitError, UnfitMachineError, worst_exit_code
from envkit.targets import host
from envkit.workspace import locks
from envkit.workspace.project import Project


class Outcome(NamedTuple):
    exit_code: int
    words: str
    """What happened, for the summary."""
    details: dict[str, object]
    """The target's own JSON."""


def on_each(project: Project, names: Sequence[str], work: Callable[[str], Outcome], as_json: bool) -> int:
    """Do the work on the named targets, or with no names on all that this machine can run.

    A failure does not stop the others, and the target of later commands stays. Return the exit code.
    """
    targets = locks.chosen_targets(project, names)
    obstacles = {} if names else {each.target: each.obstacle for each in listing(project, host.probe())}
    skipped = {target.name: obstacle for target in targets if (obstacle := obstacles.get(target))}
    if len(skipped) == len(targets):
        why = "\n".join(f"{name}: {obstacle}" for name, obstacle in skipped.items())
        raise UnfitMachineError("this machine can run none of the targets", why, "Name one with --target.")
    outcomes = {}
    for name in [target.name for target in targets if target.name not in skipped]:
        output.err(output.style(f"== {name}", bold=True))
        with project.home.keeping_choice():
            outcomes[name] = _outcome(work, name)
    failed = [name for name, each in outcomes.items() if each.exit_code]
    if as_json:
        answers = [
            {"target": name, "exit_code": each.exit_code} | each.details for name, each in outcomes.items()
        ]
        output.out_json(
            {"targets": answers, "skipped": skipped},
            EnvkitError(f"not all passed: {', '.join(failed)}", hint="See each one's error."),
        )
    rows = [
        [name, output.style(each.words, "red" if each.exit_code else "green")]
        for name, each in outcomes.items()
    ]
    rows += [[name, f"skipped: {obstacle}"] for name, obstacle in skipped.items()]
    output.err(f"\n{output.table(rows)}")
    return worst_exit_code(each.exit_code for each in outcomes.values())


def _outcome(work: Callable[[str], Outcome], name: str) -> Outcome:
    try:
        return work(name)
    except (EnvkitError, OSError) as raised:
        error = explain(raised)
        output.show_error(error)
        return Outcome(error.exit_code, f"failed: {error.what}", {"error": output.error_json(error)})
