"""A source package's files: a local folder, a git commit or an unpacked sdist."""

import os
import shutil
from pathlib import Path
from urllib.parse import parse_qs

from envkit import progress
from envkit.backends import git
from envkit.errors import EnvkitError, InputError
from envkit.files import discard, sha256_of, staged_folder
from envkit.install import downloads
from envkit.install.cache import listing
from envkit.lock.model import Package
from envkit.manifest.model import LOCAL
from envkit.net.session import Session


def local_path(package: Package, root: Path) -> Path:
    path = (root / package.url.removeprefix(LOCAL)).resolve()
    if not path.exists():
        hint = "Run envkit in a full checkout of the project."
        raise InputError(f"there is no {path}", f"{package.name} is installed from there.", hint)
    if package.sha256 and sha256_of(path) != package.sha256:
        why = "It has changed since it was locked."
        raise EnvkitError(f"{path} does not match its sha256", why, "Run `envkit lock`.")
    return path


def subdirectory(package: Package) -> str:
    name = parse_qs(package.url.partition("#")[2]).get("subdirectory", [""])[0]
    if Path(name).anchor or ".." in Path(name).parts:
        raise InputError(f"{package.name}'s subdirectory {name} lies outside it", hint="Fix the requirement.")
    return name


def copy_into(session: Session, package: Package, folder: Path) -> Path:
    """Put a commit or an sdist in a new folder, and return the place to build from."""
    if package.is_git:
        shutil.copytree(_checkout(session, package), folder, symlinks=True)
        return folder / subdirectory(package)
    with progress.task(f"Downloading {package.filename}", unit="bytes") as advance:
        archive = downloads.fetch(session, package, advance)
    if archive.suffix == ".zip":
        shutil.unpack_archive(archive, folder)
    else:
        shutil.unpack_archive(archive, folder, "tar", filter="data")
    top = list(folder.iterdir())
    return (top[0] if len(top) == 1 and top[0].is_dir() else folder) / subdirectory(package)


def checkout_folder(session: Session, package: Package) -> Path:
    return session.cache / "git" / package.sha256


def _checkout(session: Session, package: Package) -> Path:
    folder = checkout_folder(session, package)
    record = folder / ".git" / "envkit-listing"
    known = listing.read(record)
    # Older releases kept no listing. Offline, their checkout is all that there is.
    if listing.is_intact(folder, known) if known else session.offline and folder.exists():
        os.utime(folder)  # tells `clean` when it was last used
        return folder
    discard(folder)
    repository = package.url.removeprefix("git+").partition("#")[0].removesuffix(f"@{package.sha256}")
    what = f"{package.name} cannot be fetched from {package.url}"
    try:
        with staged_folder(folder) as temporary:
            git.check_out(session, repository, package.sha256, temporary)
            files = listing.take(temporary, listing.paths_in(temporary))
            listing.write(temporary / record.relative_to(folder), files)
    except git.GitMissingError as error:
        raise error.reworded(what, "git is not installed.") from None
    except git.GitError as error:
        hint = f"Check your access. If the commit is gone, run `envkit lock --update {package.name}`."
        raise error.reworded(what, hint=hint) from None
    return folder
