"""The `envkit ci` command."""

from dataclasses import asdict
from pathlib import Path

import click

from envkit import progress
from envkit.ci.github import Image, write_workflows
from envkit.ci.matrix import hosted_runner, jobs_for
from envkit.cli import options, output
from envkit.errors import InputError
from envkit.image.checks import check_is_linux
from envkit.image.oci.reference import PASSWORD, USER, Reference
from envkit.secrets import variables_in
from envkit.workspace.project import Project


@click.group()
def command() -> None:
    """Set up continuous integration."""


@command.command()
@options.file
def matrix(file: Path | None) -> None:
    """Print the declared targets and their runners as JSON.

    The result is a GitHub Actions matrix. Offline.
    """
    output.out_json({"include": [asdict(job) for job in jobs_for(Project.find(file))]})


@command.command()
@options.file
@click.option(
    "--envkit",
    "spec",
    metavar="SPEC",
    help="Where the workflows install envkit from: a git URL with a commit, or a path in the repository. "
    "Default: what they say now, else the URL that this envkit came from.",
)
@click.option(
    "--task",
    metavar="NAME",
    help="A task of the manifest to run after each proof, or '' for none. Default: what they say now.",
)
@click.option(
    "--image", metavar="HOST/NAME", help="Add a workflow that builds a container image, and pushes it there."
)
@click.option("--image-target", metavar="NAME", help="The target of that image. Default: the only Linux one.")
@click.option("--force", is_flag=True, help="Replace workflows even if they were edited.")
def github(
    file: Path | None,
    spec: str | None,
    task: str | None,
    image: str | None,
    image_target: str | None,
    force: bool,
) -> None:
    """Write GitHub Actions workflows that prove and update the locks.

    They read the targets from the manifest each time they run, so a new target needs no new workflow.
    """
    project = Project.find(file)
    jobs = jobs_for(project)
    if image_target and image is None:
        raise InputError("--image-target needs --image", hint="Add --image HOST/NAME.")
    to_push = None if image is None else _image(project, image, image_target)
    written = write_workflows(project.path, spec, task, project.manifest.tasks, force=force, image=to_push)
    for path, has_changed in written.items():
        output.out(f"{path}: {'written' if has_changed else 'unchanged'}")
    rows = [[job.label, ", ".join(job.runner)] for job in jobs]
    output.out("\n" + output.table(rows, ["proves", "runner"]))
    output.out(
        "\nA pull request opened with the default token starts no checks by itself. To have them start,\n"
        "store a token that may write contents and pull requests as the secret ENVKIT_TOKEN."
    )
    if image and not image.startswith("ghcr.io/"):
        output.out(f"Store the registry's login as the secrets {USER} and {PASSWORD}.")
    if needed := sorted({name for url in project.manifest.urls() for name in variables_in(url)}):
        progress.warn(f"the manifest's URLs need {', '.join(needed)}: set them under env: in each workflow")


def _image(project: Project, repository: str, target_name: str | None) -> Image:
    """Return the image that --image and --image-target describe."""
    reference = Reference(repository, "--image")
    if not reference.host or reference.repository != repository:
        why = "The workflow tags each image with its commit."
        raise InputError("--image needs a host and no tag", why, "Write it as ghcr.io/lab/train.")
    candidates = [target for target in project.targets() if target.system == "linux"]
    if not target_name and len(candidates) != 1:
        raise InputError(f"this project has {len(candidates)} Linux targets", hint="Pass --image-target.")
    target = project.target(target_name) if target_name else candidates[0]
    check_is_linux(target)
    return Image(repository, target.name, hosted_runner(target))
