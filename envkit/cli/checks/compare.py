"""The `envkit compare` command."""

import math
import shutil
import sys
from pathlib import Path

import click

from envkit import progress
from envkit.cli import options, output
from envkit.cli.render.comparison import comparison_json, show_comparison, verdict_in_words
from envkit.cli.render.mismatch import report_mismatch
from envkit.compare.job import SCRATCH, UserJob
from envkit.compare.judge import Criteria, matches
from envkit.compare.runs import FEWEST_RUNS, compare
from envkit.compare.sides import other_side, other_targets_changed, side_of
from envkit.compare.values import DEFAULT_RTOL, Tolerance
from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.install.activation import program_folders
from envkit.workspace.entering.tasks import command_line
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project
from envkit.workspace.state import State, drift_error
from envkit.workspace.state_cache import quick_tasks

_SIZE = click.FloatRange(min=0, max=1e300)


@click.command(cls=options.CommandWithProgram, context_settings={"allow_interspersed_args": False})
@options.file
@options.target
@click.option(
    "--against", metavar="REF|TARGET", help="A git ref or another target. Default: the previous environment."
)
@click.option(
    "--metrics",
    type=click.Path(path_type=Path),
    help="Read this file, which the command writes, in place of its output: CSV, JSON or lines.",
)
@click.option(
    "--rtol", type=_SIZE, metavar="X", default=DEFAULT_RTOL, show_default=True, help="Relative tolerance."
)
@click.option("--atol", type=_SIZE, metavar="X", default=1e-7, show_default=True, help="Absolute tolerance.")
@click.option(
    "--runs",
    type=click.IntRange(FEWEST_RUNS, 100),
    metavar="N",
    default=5,
    show_default=True,
    help=f"Runs on each side of a job that varies by itself. One that does not gets {FEWEST_RUNS}.",
)
@click.option("--no-seed", is_flag=True, help="Do not seed Python, NumPy and torch before the job starts.")
@click.option(
    "--ignore",
    metavar="LABEL",
    multiple=True,
    help="Leave these numbers out; may be repeated, and * matches.",
)
@click.option(
    "--keep", metavar="LABEL", multiple=True, help="Compare these numbers even if they look like times."
)
@options.as_json
@click.argument(
    "words", metavar="[--] COMMAND [ARGUMENT]...", nargs=-1, required=True, type=click.UNPROCESSED
)
def command(
    file: Path | None,
    target: str | None,
    against: str | None,
    metrics: Path | None,
    rtol: float,
    atol: float,
    runs: int,
    no_seed: bool,
    ignore: tuple[str, ...],
    keep: tuple[str, ...],
    as_json: bool,
    words: tuple[str, ...],
    is_program: bool,
) -> None:
    """Run a task or a command in the previous environment and in the current one, and compare its numbers.

    It measures the training inside the job, and reads what the job prints. Each run has a new folder in
    ENVKIT_SCRATCH. Exits 0 only if the numbers agree.
    """
    if math.isnan(rtol + atol):
        raise InputError("a tolerance is not a number", hint="Write one such as 1e-3.")
    project = Project.find(file)
    own_target = None if is_program else quick_tasks(project).targets.get(words[0])
    generation = project.installed(target or own_target)
    state = State(project, generation)
    report_mismatch(project, generation.target, state.mismatch)
    if state.edited_files:
        raise drift_error(state)
    current = side_of("current", generation)
    job = _job(project, generation, words, is_program, metrics)
    old = other_side(project, options.session(project), generation, against)
    progress.say(
        f"The command runs {FEWEST_RUNS} to {runs} times in each of {old.name} and current. "
        f"Each run has an empty folder in ${SCRATCH}."
    )
    found = compare(old, current, job, Criteria(Tolerance(rtol, atol), ignore, keep), runs, not no_seed)
    for pattern in keep:
        if not any(matches(series.key, [pattern]) for series in found.series):
            labels = [series.label for series in found.series]
            hint = f"{did_you_mean(pattern, labels)}Run it without --keep to see what is left out."
            raise InputError(f"--keep {pattern} matches no label", "So it was not compared.", hint)
    uncovered = other_targets_changed(project, generation, against)
    if as_json:
        failure = EnvkitError(verdict_in_words(found), hint="Run it without --json to see the curves.")
        output.out_json(comparison_json(found) | {"not_covered": uncovered}, failure)
    else:
        show_comparison(found)
    if uncovered:
        progress.warn(
            f"this covers only {generation.target}. The lock of {', '.join(uncovered)} has changed too, and "
            "was not compared. To cover it, run `compare` with that --target on a machine that can run it."
        )
    sys.exit(0 if found.verdict == "agree" else 1)


def _job(
    project: Project, current: Generation, words: tuple[str, ...], is_program: bool, metrics: Path | None
) -> UserJob:
    """Return the task or the program that the words name. After `--`, a program of that name comes first."""
    name, *arguments = words
    tasks = project.manifest.tasks
    if name in tasks and not (is_program and shutil.which(name, path=current.environ()["PATH"])):
        return UserJob(command_line(name, tasks[name], arguments), project.root, metrics)
    # A path into the current environment stands for the program of that name on each side.
    if Path(name).name != name and Path(name).parent.resolve() in program_folders(current.prefix):
        name = Path(name).name
    return UserJob([name, *arguments], metrics=metrics)
