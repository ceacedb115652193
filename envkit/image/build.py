"""Build a target's image: lock, install, prove, and write it in either format."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from envkit.errors import InputError, UnfitMachineError
from envkit.image import places, staging
from envkit.image.checks import check_is_linux, warn_of_leftovers
from envkit.image.oci import base, config, project_files, self_proof, writer
from envkit.image.oci.reference import Reference
from envkit.image.oci.registry import Registry
from envkit.image.squashfs.writer import SquashfsWriter, image_file
from envkit.lock.model import Lock
from envkit.net.session import Session
from envkit.output_file import is_stream
from envkit.proof.report import Report
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace import locks, selection
from envkit.workspace.project import Project
from envkit.workspace.target_choice import check_machine, check_platform


@dataclass(frozen=True)
class ImageOptions:
    must_be_fresh: bool
    """Whether to refuse a stale or missing lock, and a base that is not pinned."""
    left_out: tuple[str, ...]
    show_report: Callable[[Report], None] | None
    """None leaves the environment unproved."""


@dataclass(frozen=True)
class Built:
    """An image that has been written. Only a container image has the fields after `size`."""

    lock: Lock
    report: Report | None
    size: int
    digest: str | None = None
    """A container image's own."""
    base_digest: str | None = None
    layers: int | None = None
    sent: int | None = None
    """How many bytes of layers a push had to send."""


def squashfs(project: Project, session: Session, target: Target, output: Path, how: ImageOptions) -> Built:
    """Write the target's environment as one file. Editable packages stay where they are."""
    if is_stream(output):
        raise InputError(f"an image cannot be written to {output}", hint="Give --output the name of a file.")
    image_file(output).check()
    warn_of_leftovers(output)
    left_out = selection.check_groups(project, how.left_out)
    whole = _lock_of(project, session, target, how)
    with staging.stage(session, whole.without(left_out)) as stage:
        squashing = SquashfsWriter(stage)
        stage.install(project.path)
        report = stage.prove(project, how.show_report, project.path) if how.show_report else None
        stage.finish()
        squashing.write(whole, project.root, output)
        return Built(stage.lock, report, output.stat().st_size)


def oci(
    project: Project,
    session: Session,
    target: Target,
    base_name: str,
    output: Path | None,
    push: str | None,
    excluded: Sequence[Path],
    how: ImageOptions,
) -> Built:
    """Write the target's container image to a folder, a registry or both.

    The `excluded` paths start from the project's folder.
    """
    destination = _destination(push) if push is not None else None
    base.check_name(base_name)
    if output:
        writer.check_output(output)
        warn_of_leftovers(output)
    left_out = selection.check_groups(project, how.left_out)
    lock = _lock_of(project, session, target, how).without(left_out)
    registry = Registry(session, target, destination)
    with staging.stage(session, lock) as stage:
        pins = project.lock_path(target.name).with_name(base.PINS)
        base_image = base.get(base_name, lock, session, registry, pins, may_pin=not how.must_be_fresh)
        skipped = [path.resolve() for path in (output, session.cache) if path]
        skipped += [Path(os.path.normpath(project.root / path)) for path in excluded]
        with project_files.copied(project, lock, places.under(stage.root, places.PROJECT), skipped) as copy:
            stage.install(copy.path)
        report = stage.prove(copy, how.show_report, project.path) if how.show_report else None
        manifest = Path("/", copy.path.relative_to(stage.root))
        stage.finish(self_proof.add(stage, manifest))
        run_config = config.run_config(stage, base_image, manifest.parent)
        with writer.replacing_output(output) if output else nullcontext(stage.scratch / "oci") as folder:
            written = writer.write(stage, base_image, run_config, folder)
        sent = registry.push(output or folder, written.sizes) if destination else None
    size = sum(written.sizes.values())
    return Built(lock, report, size, written.digest, base_image.digest, len(written.sizes), sent)


def _destination(text: str) -> Reference:
    reference = Reference(text, "--push")
    if not reference.host or reference.digest:
        hint = "Write it as HOST/NAME:TAG, such as ghcr.io/lab/train:v1."
        raise InputError(f"--push {text} needs a registry's host, and takes no digest", hint=hint)
    return reference


def _lock_of(project: Project, session: Session, target: Target, how: ImageOptions) -> Lock:
    """Return the target's lock, once it is known that this machine can build its image."""
    check_is_linux(target)
    if sys.platform != "linux":
        workflow = project.command("ci github", f"--image HOST/NAME --image-target {target.name}")
        hint = f"Run this on Linux, or let a workflow build and push it: {workflow}."
        raise UnfitMachineError(
            "images are built only on Linux", "The environment is installed and proved first.", hint
        )
    check_platform(target, "run this command.")
    lock = (
        locks.require_fresh(project, target) if how.must_be_fresh else locks.updated(project, session, target)
    )
    check_machine(lock, host.probe(), with_gpu=False)
    return lock
