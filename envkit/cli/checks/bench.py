"""The `envkit bench` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from envkit import progress
from envkit.bench import page, store, wording
from envkit.bench.comparison import Group, compare
from envkit.bench.measure import measure
from envkit.bench.model import Run
from envkit.bench.plan import Plan
from envkit.bench.publish import publish
from envkit.cli import options, output
from envkit.cli.checks.bench_options import POSITIVE, option, training
from envkit.errors import EnvkitError, InputError
from envkit.wording import counted
from envkit.workspace.project import Project


@click.group()
def command() -> None:
    """Measure how fast an environment trains."""


@command.command()
@training(model="resnet50", dataset="pets, a folder of class folders", batch_size=16, learning_rate=1e-3)
@option("--image-size", type=POSITIVE, default=224, help="Pixels along each side.")
@option("--channels-last", is_flag=True, help="Keep images and weights in the NHWC layout.")
def vision(**given: Any) -> None:
    """Train any image classifier of torchvision."""
    _train("vision", **given)


@command.command()
@training(
    model="google-bert/bert-base-cased", dataset="A CSV of text and label", batch_size=8, learning_rate=5e-5
)
@option("--seq-length", type=POSITIVE, default=128, help="Tokens in a sequence.")
def bert(**given: Any) -> None:
    """Fine-tune a text classifier, by name or from a folder."""
    _train("bert", **given)


@command.command("compare")
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    is_flag=False,
    flag_value="bench.html",
    help="Also write a page with charts: bench.html, or the file named.",
)
@options.file
@options.as_json
def compare_command(paths: tuple[Path, ...], html: Path | None, file: Path | None, as_json: bool) -> None:
    """Line up saved runs from any machines.

    The first run is the baseline. A folder stands for the runs in it. Default: this project's runs.
    """
    if html and html.suffix.lower() not in (".html", ".htm"):
        # `--html a.json b.json` would write the page over a run.
        raise InputError(
            f"--html would write the page to {html}",
            "The word after --html names the page, which must end in .html.",
            "Write `--html bench.html`, or put --html last.",
        )
    groups = compare(store.read_all(paths or [_runs_folder(file)]))
    if html:
        page.page_file(html).write(page.render(groups))
        progress.say(f"Wrote {html}")
    if as_json:
        output.out_json({"format": 1, "runs": [row for group in groups for row in _json_rows(group)]})
    else:
        output.out("\n\n".join(map(_comparison, groups)))


def _train(
    workload: str,
    *,
    file: Path | None,
    target: str | None,
    python: str | None,
    folder: Path | None,
    wandb: bool,
    entity: str | None,
    project: str | None,
    as_json: bool,
    **planned: Any,
) -> None:
    """Measure a workload, then print, save and perhaps publish the run."""
    if (entity or project) and not wandb:
        progress.warn("--entity and --project do nothing without --wandb.")
    plan, offline = Plan(workload, **planned), options.is_given(options.OFFLINE)
    runtime = options.chosen_runtime(file, target, python)
    folder = folder or _runs_folder(file)
    store.check_writable(folder)
    run = measure(runtime, plan, offline, ("wandb",) if wandb else ())
    # Shown first, so that a disk that has filled up meanwhile does not take the figures with it.
    if as_json:
        output.out_json(store.to_json(run))
    else:
        output.out(_summary(run))
    saved = store.save(run, folder)
    progress.say(f"Saved {saved}")
    if wandb:
        progress.say(publish(runtime, offline, run, saved, entity, project))
    if run.failure:
        precision = "" if plan.mixed_precision == "no" else ", without --mixed-precision"
        raise EnvkitError(
            "the run has no score",
            f"Training broke down: {run.failure}.",
            f"Try --learning-rate {plan.learning_rate / 10:g}{precision}."
            " If it happens again, `envkit verify` checks the device.",
        )


def _runs_folder(file: Path | None) -> Path:
    """Return the project's folder of saved runs, or outside a project, the one here."""
    try:
        return Project.find(file).root / store.FOLDER
    except InputError:
        if file:
            raise
        return Path(store.FOLDER)  # --python and compare need no project


def _summary(run: Run) -> str:
    """Return the lines that describe one run."""
    score, figure = run.score, wording.figure
    rows = [("speed", "no score")]
    if score:
        steps = sum(repeat.steps for repeat in run.repeats)
        compute = figure(1000 * sum(repeat.compute_seconds for repeat in run.repeats) / steps)
        loading = figure(1000 * sum(repeat.data_seconds for repeat in run.repeats) / steps)
        timed = f"{counted(len(run.repeats), 'repeat')} of {counted(run.repeats[0].steps, 'step')}"
        rows = [
            ("speed", f"{figure(score.median)} {run.unit} (median; {wording.spread(run)})"),
            ("with loading", f"{figure(score.median_with_loading)} {run.unit}"),
            ("a step", f"{compute} ms compute, {loading} ms data loading"),
            ("timed", f"{timed}, last loss {run.repeats[-1].loss:.4g}"),
        ]
    if run.warmup:
        seconds = figure(run.warmup.compute_seconds + run.warmup.data_seconds)
        rows.append(("warm-up", f"{run.warmup.steps} steps in {seconds} s, not counted"))
    rows += [
        ("peak memory", wording.memory(run)),
        ("torch", ", ".join(filter(None, [run.software.torch, run.software.built_with]))),
        ("lock", wording.lock(run)),
        ("settings", wording.settings_line(run)),
        *(("note", note) for note in run.notes),
    ]
    title = wording.plain(f"{run.settings['model']} on {run.hardware.name} ({wording.device(run)})")
    return f"{output.style(title, bold=True)}\n{output.table(rows, indent='  ')}"


def _comparison(group: Group) -> str:
    lines = [
        output.style(wording.title(group), bold=True),
        wording.settings_line(group.baseline.run),
        output.table([wording.cells(entry) for entry in group.entries], wording.COLUMNS),
    ]
    return "\n".join(lines + wording.remarks(group))


def _json_rows(group: Group) -> list[dict[str, Any]]:
    return [
        asdict(entry)
        | {"path": str(entry.path), "run": store.to_json(entry.run), "baseline": group.baseline.number}
        for entry in group.entries
    ]
