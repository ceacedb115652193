"""The `envkit verify` command."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from envkit.cli import options, output
from envkit.cli.checks.distributed import verify_distributed
from envkit.cli.render.mismatch import report_mismatch
from envkit.cli.render.report import failure_of, report_markdown, show_report
from envkit.errors import InputError, worst_exit_code
from envkit.image.squashfs import entering
from envkit.install.layout import INVENTORY
from envkit.install.runtime import Runtime
from envkit.proof.devices import check_device
from envkit.proof.history import REPORT_FORMAT, last_imports
from envkit.proof.imports import Imports
from envkit.proof.junit import Suite, junit_file, junit_xml
from envkit.proof.proof import prove
from envkit.proof.report import Report
from envkit.workspace.drift import edited_files
from envkit.workspace.project import Project
from envkit.workspace.state_cache import quick_state

device_option = click.option(
    "--device", metavar="NAME", help="cpu, mps, cuda, xpu, cuda:1... Default: the target's, or the best here."
)
timeout_option = click.option(
    "--timeout",
    type=click.IntRange(min=1),
    metavar="SECONDS",
    help="Call a check hung after this long. Default: 60, on a GPU 180, and 600 for compilers and scripts. "
    "With --distributed, the time in which a bad node is named: 300.",
)
skip_import_option = click.option(
    "--skip-import",
    "skipped",
    metavar="NAME",
    multiple=True,
    help="Leave this package or module unchecked; may be repeated, and * matches any text.",
)


@click.command()
@options.file
@options.target
@options.python
@options.image
@click.option("--all", "every", is_flag=True, help="Every installed target.")
@device_option
@click.option(
    "--full", is_flag=True, help="Add autocast, compile, an operator sweep, every GPU, DDP and more."
)
@click.option(
    "--distributed", is_flag=True, help="Under srun or torchrun: prove every node, and their links."
)
@click.option("--no-fallback", is_flag=True, help="On MPS, fail if an operator falls back to the CPU.")
@click.option(
    "--script",
    "scripts",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Your own check, which passes by exiting 0; may be repeated. ENVKIT_DEVICE names the device.",
)
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Repeat the seeded checks N times, and report the worst figures.",
)
@skip_import_option
@timeout_option
@options.as_json
@click.option("--markdown", is_flag=True, help="Print the result as Markdown.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here.")
def command(
    file: Path | None,
    target: str | None,
    python: str | None,
    image: Path | None,
    every: bool,
    device: str | None,
    full: bool,
    distributed: bool,
    no_fallback: bool,
    scripts: tuple[Path, ...],
    seeds: int,
    skipped: tuple[str, ...],
    timeout: int | None,
    as_json: bool,
    markdown: bool,
    junit: Path | None,
) -> None:
    """Prove an environment by training in it, and by loading the packages that were asked for.

    Exits 0 when it passed, 1 when a check failed, and 4 when it passed on the CPU because the target's
    device is absent.
    """
    options.refuse_clash({"--json": as_json, "--markdown": markdown})
    options.refuse_with_any("--image", image, {"--target": target, "--python": python, "--all": every})
    if junit:
        junit_file(junit).check()

    def choose(warns: bool = True) -> tuple[list[Runtime], Callable[..., Report]]:
        if image:
            runtimes, declared, imports = _in_image(file, image, warns)
        else:
            runtimes, declared, imports = _chosen(file, target, python, every, warns)
        return runtimes, partial(
            _prove_with_files,
            full=full,
            no_fallback=no_fallback,
            scripts=tuple(dict.fromkeys(script.absolute() for script in (*declared, *scripts))),
            imports=imports,
            skip_once=skipped,
            seeds=seeds,
            timeout=timeout,
        )

    if distributed:
        if every or markdown:
            raise InputError("--distributed takes neither --all nor --markdown", hint="Leave them out.")
        check_device(device)
        sys.exit(verify_distributed(choose, device, timeout, as_json, junit))
    runtimes, prove_as_asked = choose()
    reports: list[Report] = []
    for runtime in runtimes:
        report = prove_as_asked(runtime, device)
        if markdown:
            output.out(report_markdown(report))
        elif not as_json:
            if reports:
                output.out()
            show_report(report)
        reports.append(report)
    exit_code = worst_exit_code(report.exit_code for report in reports)
    if as_json:
        each = [report.to_json() for report in reports]
        result = {"format": REPORT_FORMAT, "exit_code": exit_code, "reports": each} if every else each[0]
        worst = next(report for report in reports if report.exit_code == exit_code)
        output.out_json(result, failure=failure_of(worst) if exit_code else None)
    if junit:
        junit_file(junit).write(junit_xml([Suite.of(report) for report in reports]))
    sys.exit(exit_code)


def _prove_with_files(runtime: Runtime, device: str | None, **how: Any) -> Report:
    """Prove the environment. If envkit installed it, a file that was edited since then fails the proof."""
    prefix = runtime.state_dir.parents[1] if runtime.state_dir else None
    edited = edited_files(prefix) if prefix and (prefix / INVENTORY).exists() else []
    return prove(runtime, device, edited_files=list(map(str, edited)), **how)


def _in_image(
    file: Path | None, image: Path, is_first: bool
) -> tuple[list[Runtime], tuple[Path, ...], Imports]:
    """Return what `_chosen` returns, for an image. Only a job's first task reads all of it, or warns."""
    project = Project.nearest(file)
    runtime = entering.runtime_to_prove(image, project if is_first else None, checks_content=is_first)
    if not project:
        return [runtime], (), Imports()
    return [runtime], project.manifest.verify_scripts, Imports.of(project.manifest)


def _chosen(
    file: Path | None, target: str | None, python: str | None, every: bool, warns: bool
) -> tuple[list[Runtime], tuple[Path, ...], Imports]:
    """Return the environments to prove, and the scripts and imports that their manifest declares."""
    if every and (target or python):
        raise InputError("--all covers every installed target", hint="Leave out --target and --python.")
    if python:
        runtime = options.chosen_runtime(file, target, python)
        return [runtime], (), last_imports(runtime.state_dir)
    project = Project.find(file)
    # With nothing installed, `installed` says what to do.
    generations = (project.all_installed() if every else []) or [project.installed(target)]
    if warns:
        for generation in generations:
            report_mismatch(project, generation.target, quick_state(project, generation).mismatch)
    runtimes = [generation.runtime() for generation in generations]
    return runtimes, project.manifest.verify_scripts, Imports.of(project.manifest)
