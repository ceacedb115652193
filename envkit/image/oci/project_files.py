"""Copy the project for a container, without what git ignores and without secrets."""

import fnmatch
import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from envkit import advice, progress
from envkit.backends import git
from envkit.errors import InputError
from envkit.files import relative_path, remove_tree
from envkit.image.oci import secret_scan
from envkit.lock.model import Lock
from envkit.manifest.document import read_text
from envkit.manifest.redaction import for_pack, secret_values
from envkit.manifest.source import LocalSource
from envkit.secrets import is_secret, strip_written_credentials
from envkit.workspace.project import Project


def _any_name_of(patterns: str) -> re.Pattern[str]:
    """Return one expression that matches what any of these shell patterns does."""
    return re.compile("|".join(map(fnmatch.translate, patterns.split())))


_CREDENTIALS = _any_name_of(
    ".env .env.* *.env .envrc .netrc _netrc .pypirc .npmrc .git-credentials kaggle.json "
    "id_rsa id_ecdsa id_ed25519 *.p12 *.pfx .ssh .aws .docker .kube"
)
_OUTPUTS = _any_name_of(".envkit __pycache__ *.sqfs *.pack.tar *.egg-info .*.????????.tmp")


@contextmanager
def copied(project: Project, lock: Lock, destination: Path, skipped: Collection[Path]) -> Iterator[Project]:
    """Copy the project and its local packages, and yield the copy. The `skipped` paths are left out.

    During the block the copy also has what only the install needs: git's history, and local archives.
    """
    sources = [package.source for package in lock.packages]
    local = [source.under(project.root).resolve() for source in sources if isinstance(source, LocalSource)]
    local_folders = [path if path.is_dir() else path.parent for path in local]
    top = Path(os.path.commonpath([project.root, *local_folders]))

    def place(path: Path) -> Path:
        return destination / path.relative_to(top)

    manifests = {project.path, *(path for part in project.manifest.parts for path in part.included)}
    manifests = {path.resolve() for path in manifests}
    known = _known_secrets(project)
    folders = {project.root, *(path for path in local if path.is_dir())}
    files = sorted(_files_in(folders, top, skipped) | {project.path.resolve()})
    for folder in {path.parent for path in files}:
        place(folder).mkdir(parents=True, exist_ok=True)
    for path in files:
        _copy(path, place(path), relative_path(path, project.root), known, path in manifests)
    for path in sorted({*folders, *(script.resolve() for script in project.manifest.verify_scripts)}):
        if path.exists() and not (path.is_relative_to(top) and place(path).exists()):
            raise InputError(
                f"{advice.manifest()} needs {relative_path(path, project.root)}, which is left out of images",
                "A container gets no file that git ignores, --exclude names, or is outside the project.",
                "Put it in the project, and take it out of .gitignore.",
            )
    _settle_links([path for path in files if path.is_symlink()], top, destination)
    archives = [path for path in local if path.is_file() and not place(path).exists()]
    for path in archives:
        place(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, place(path))
    repository = next((folder for folder in (top, *top.parents) if (folder / ".git").exists()), None)
    if repository:
        git.share_history(repository, destination)  # for versions that come from git
    yield Project(place(project.path.resolve()), warns=False)
    remove_tree(destination / ".git")
    for path in archives:
        place(path).unlink()


def _files_in(folders: Collection[Path], top: Path, skipped: Collection[Path]) -> set[Path]:
    """Return the folders' files that may go into a container, and name those left out as credentials."""
    found = {path for folder in folders for path in git.unignored_files(folder)}
    images = {path.parent for path in found if path.name == "oci-layout"}
    left_out = tuple(f"{path}/" for path in (*skipped, *images))
    found = {path for path in found if not f"{path}/".startswith(left_out)}
    found = {path for path in found if not _has_part(path, top, _OUTPUTS)}
    credentials = {path for path in found if _has_part(path, top, _CREDENTIALS)}
    if credentials:
        names = ", ".join(sorted(relative_path(path, top) for path in credentials))
        progress.say(f"Files that usually hold credentials are left out of the image: {names}.")
    return found - credentials


def _settle_links(links: list[Path], top: Path, destination: Path) -> None:
    """Make each copied link into the project lead to the copy, and warn of those that lead elsewhere."""
    broken = []
    for link in links:
        copy, real = destination / link.relative_to(top), Path(os.path.realpath(link))
        copied_to = destination / real.relative_to(top) if real.is_relative_to(top) else None
        if not copied_to or not os.path.lexists(copied_to):
            broken.append(f"{relative_path(link, top)} -> {link.readlink()}")
        elif link.readlink().is_absolute():
            copy.unlink()
            copy.symlink_to(relative_path(copied_to, copy.parent))
    if broken:
        progress.warn(f"these links lead to files that are not in the image: {', '.join(broken)}")


def _has_part(path: Path, top: Path, pattern: re.Pattern[str]) -> bool:
    """Return whether the file's name matches, or that of a folder between it and `top`."""
    return any(map(pattern.match, path.parts[len(top.parts) :]))


def _known_secrets(project: Project) -> list[str]:
    """Return the values of the manifest's secrets, and of those in the caller's variables."""
    of_caller = [value for name, value in os.environ.items() if is_secret(name, value)]
    return [*secret_values(read_text(project.path, project.path.name)), *of_caller]


def _copy(path: Path, copy: Path, shown: str, known: Collection[str], is_manifest: bool) -> None:
    """Copy one file or link. A manifest loses its secrets, and any other file that holds one is refused."""
    if path.is_symlink():
        copy.symlink_to(path.readlink())
        return
    shutil.copy(path, copy)
    text = secret_scan.text_of(copy)
    if text is None:
        return
    if is_manifest and (secret_values(text) or strip_written_credentials(text) != text):
        progress.say(f"The credentials and comments in {shown} are left out of the image.")
        text = for_pack(text, str).text
        copy.write_text(text, "utf-8")
    if found := secret_scan.first_secret(text, known):
        raise InputError(
            f"{shown}:{found.line} holds {found.kind}",
            "An image would carry it to whoever can pull it.",
            f"Take it out, and pass it in an environment variable. Or pass --exclude {shlex.quote(shown)}. "
            f"If it is no secret, end the line with the comment `{secret_scan.ALLOWANCE}`.",
        )
