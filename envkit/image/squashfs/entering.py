"""Put this process inside an image, and say if the image is older than the project."""

import errno
import json
import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envkit import progress
from envkit.errors import EnvkitError, InputError, UnfitMachineError
from envkit.image import places
from envkit.image.squashfs import apptainer, namespace
from envkit.image.squashfs import format as image_format
from envkit.image.squashfs.namespace import Obstacle
from envkit.install import local_sources
from envkit.install.layout import INSTALLED_LOCK
from envkit.install.runtime import Runtime, runtime_of_prefix
from envkit.lock.reader import read_lock
from envkit.lock.staleness import stale_reasons
from envkit.targets.host import host_platform
from envkit.wording import a_few
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

MOUNT_VARIABLE = "ENVKIT_IMAGE_MOUNT"
_OBSTACLES = {
    Obstacle.NO_FUSE: ("You cannot open /dev/fuse", "to let users open /dev/fuse"),
    Obstacle.NO_USER_NAMESPACES: (
        "User namespaces are turned off",
        "to allow unprivileged user namespaces (user.max_user_namespaces, or AppArmor's restriction)",
    ),
    Obstacle.NO_MOUNTS: (
        "A user namespace may not mount FUSE here",
        "for Linux 4.18 or later with no rule against such mounts",
    ),
}
"""What is missing, and what to ask the site."""


def use(path: Path, project: Project, must_be_current: bool) -> tuple[Generation, dict[str, str]]:
    """Enter the image, and return its environment and a job's variables.

    It warns if the image is out of date, or with `must_be_current` fails.
    """
    image = image_format.read(path)
    try:
        generation = _enter(image, checks_content=False)
        if project.has_manifest:
            _check_against(project, generation, image, must_be_current)
        return generation, generation.environ()
    except OSError as error:
        if error.errno != errno.EIO:
            raise
        raise image_format.damaged(path, f"A file in it cannot be read: {error.strerror}.") from None


def runtime_to_prove(path: Path, project: Project | None, checks_content: bool) -> Runtime:
    """Enter the image and return its runtime. A container passes its own prefix for `path`."""
    if path == places.PREFIX and (path / INSTALLED_LOCK).exists():
        runtime = runtime_of_prefix(path, read_lock(path / INSTALLED_LOCK))
    else:
        image = image_format.read(path)
        generation = _enter(image, checks_content)
        if _has_editables(generation) and not generation.project.is_dir():
            why = f"It takes its editable packages from {generation.project}, which is not there."
            hint = "Run `envkit image --format squashfs` where the project is now."
            raise EnvkitError(f"{path} has lost its project", why, hint)
        if project:
            _check_against(project, generation, image, refuse=False)
        runtime = generation.runtime()
    return replace(runtime, state_dir=None)  # nothing can be written there


def _enter(image: image_format.ImageFile, checks_content: bool) -> Generation:
    """Mount the image, and return its environment. With Apptainer, this starts envkit's command again."""
    record = image.record
    if record["platform"] != host_platform():
        why = f"It is for {record['platform']}, and this is {host_platform()}."
        raise UnfitMachineError(f"{image.path} cannot run on this machine", why, "Run it on such a machine.")
    has_restarted = apptainer.has_restarted()
    if not _is_inside(image):
        if has_restarted:
            raise image_format.damaged(
                image.path, "Apptainer has mounted it, and its environment cannot be read."
            )
        if checks_content:
            image.check_content()
        _mount(image)
    return Generation(places.PREFIX, record | {"prefix": places.PREFIX, "created": 0})


def _is_inside(image: image_format.ImageFile) -> bool:
    with suppress(OSError, ValueError):
        return bool(json.loads((places.PREFIX / image_format.RECORD).read_bytes()) == image.record)
    return False


def _mount(image: image_format.ImageFile) -> None:
    """Mount the image in a namespace, or else through Apptainer."""
    chosen = os.environ.get(MOUNT_VARIABLE, "")
    if chosen not in ("", "apptainer"):
        raise InputError(f"{MOUNT_VARIABLE} is '{chosen}'", hint="Set it to apptainer, or unset it.")
    obstacle = None if chosen else namespace.obstacle()
    if not chosen and not obstacle:
        namespace.mount(image)
        return
    if program := apptainer.find():
        apptainer.restart_in(program, image.path)
    what = f"this machine cannot mount {image.path.name}"
    if not obstacle:
        why = f"{MOUNT_VARIABLE} asks for Apptainer, which is not on PATH."
        raise UnfitMachineError(what, why, f"Load its module, or unset {MOUNT_VARIABLE}.")
    missing, request = _OBSTACLES[obstacle]
    hint = (
        f"Load the site's module for Apptainer, if it has one. Otherwise ask it for Apptainer, or {request}."
    )
    raise UnfitMachineError(what, f"{missing}, and Apptainer is not on PATH.", hint)


def _check_against(
    project: Project, generation: Generation, image: image_format.ImageFile, refuse: bool
) -> None:
    """Warn if the image is not what the project would build now, or with `refuse` fail."""
    try:
        why = _difference(project, generation, image)
    except EnvkitError as error:
        why = f"it cannot be compared with the project, since {error.what}"
    if not why:
        return
    words = f"image --format squashfs --target {generation.target}"
    # An image that another checkout built is not this one's to replace.
    output = f"--output {shlex.quote(str(image.path))}" if generation.project == project.root else ""
    hint = f"Run {project.command(words, output)}."
    if refuse:
        raise EnvkitError(f"{image.path.name} is out of date", f"{why[0].upper()}{why[1:]}.", hint)
    progress.warn(f"{image.path.name} is out of date: {why}. {hint}")


def _has_editables(generation: Generation) -> bool:
    return any(package.editable and package.is_local for package in generation.lock.packages)


def _difference(project: Project, generation: Generation, image: image_format.ImageFile) -> str | None:
    """Return how the image differs from the project's lock, manifest or local packages, if it does."""
    own, lock = generation.lock, project.lock(generation.target)
    if not lock:
        return f"this project has no lock of {generation.target}"
    same_variables = (lock.variables, lock.run_variables) == (own.variables, own.run_variables)
    if lock.digest != image.record["whole_digest"] or not same_variables:
        return "the lock has changed since it was built"
    if reasons := list(stale_reasons(lock, project.request(project.target(generation.target)))):
        return f"the manifest has changed ({reasons[0]})"
    if generation.project != project.root and _has_editables(generation):
        return f"it takes its editable packages from {generation.project}"
    if changed := local_sources.changed(generation.prefix, own, project.root):
        return f"a local package has changed ({a_few(changed, 3)})"
    return None
