"""The `envkit image` command."""

import os
import shlex
from pathlib import Path

import click

from envkit.cli import options, output
from envkit.cli.render.report import show_briefly
from envkit.errors import InputError
from envkit.image import build
from envkit.image.oci import base, self_proof
from envkit.proof.report import Report
from envkit.workspace.project import Project
from envkit.workspace.target_choice import named_or_only

FORMAT = 1


@click.command()
@options.file
@options.target
@click.option(
    "--format",
    "kind",
    type=click.Choice(["squashfs", "oci"]),
    required=True,
    help="One file for a cluster, or a container image.",
)
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(path_type=Path),
    help="The file, or for oci the folder. Default: <target>.sqfs, or without --push <target>.oci.",
)
@click.option(
    "--base",
    "base_name",
    metavar="REF|oci:DIR",
    help=f"For oci: the image to build on. Default: {base.DEFAULT}.",
)
@click.option("--push", metavar="HOST/NAME:TAG", help="For oci: send the image to this registry.")
@click.option(
    "--exclude",
    "excluded",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="For oci: leave out this file or folder of the project; may be repeated.",
)
@click.option("--locked", is_flag=True, help="Refuse a stale or missing lock, and a base that is not pinned.")
@options.no_group
@click.option("--no-verify", is_flag=True, help="Write the image without proving the environment.")
@options.as_json
def command(
    file: Path | None,
    target: str | None,
    kind: str,
    path: Path | None,
    base_name: str | None,
    push: str | None,
    excluded: tuple[Path, ...],
    locked: bool,
    left_out: tuple[str, ...],
    no_verify: bool,
    as_json: bool,
) -> None:
    """Write the proved environment as one file, or as a container image.

    It needs neither root nor Docker. Where this machine lacks the target's GPU, the checks run on the CPU,
    and the image is written but not proved.
    """
    if kind == "squashfs" and (base_name is not None or push is not None or excluded):
        raise InputError("--base, --push and --exclude are for container images", hint="Pass --format oci.")
    project = Project.find(file)
    for each in excluded:
        if not os.path.lexists(project.root / each):
            raise InputError(
                f"there is no {each} to exclude", hint="Give its path from the manifest's folder."
            )
    chosen, session = named_or_only(project, target), options.session(project)

    def show_report(report: Report) -> None:
        if not as_json:
            show_briefly(report)

    how = build.ImageOptions(locked, left_out, None if no_verify else show_report)
    if kind == "squashfs":
        path = path or Path(f"{chosen.name}.sqfs")
        built = build.squashfs(project, session, chosen, path, how)
    else:
        path = path or (Path(f"{chosen.name}.oci") if push is None else None)
        built = build.oci(project, session, chosen, base_name or base.DEFAULT, path, push, excluded, how)
    if as_json:
        output.out_json(_as_json(built, kind, path, push))
        return
    about = f"{chosen.name}, {len(built.lock.packages)} packages, {output.size(built.size)}"
    if path:
        output.out(f"Wrote {path}: {about}.")
    if push:
        output.out(f"Pushed {push}: {about}, of which {output.size(built.sent or 0)} had to be sent.")
    if built.digest:
        output.out(f"digest {built.digest}")
        proof = f"{self_proof.PROGRAM.name} in the container"
    else:
        image = f"--image {shlex.quote(str(path))}"
        output.out(f"Use it with {project.command('run', f'{image} python train.py')}.")
        proof = project.command("verify", image)
    if not built.report or built.report.exit_code:
        output.out(f"It is not proved. On the machine that it is for, run {proof}.")


def _as_json(built: build.Built, kind: str, path: Path | None, push: str | None) -> dict[str, object]:
    return {
        "format": FORMAT,
        "kind": kind,
        "target": built.lock.target.name,
        "lock_digest": built.lock.digest,
        "path": path and str(path.absolute()),
        "size": built.size,
        "digest": built.digest,
        "base_digest": built.base_digest,
        "layers": built.layers,
        "pushed": push,
        "sent": built.sent,
        "proof": built.report and built.report.to_json(),
    }
