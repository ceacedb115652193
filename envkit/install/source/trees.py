"""Get a source package's files, from a local folder, a git commit or an sdist."""

import os
import shutil
from pathlib import Path

from envkit import advice, cache_layout, progress
from envkit.backends import git
from envkit.errors import EnvkitError, InputError
from envkit.files import discard, sha256_of, staged_folder
from envkit.install import downloads
from envkit.install.cache import listing
from envkit.lock.model import Package
from envkit.manifest.source import GitSource, LocalSource
from envkit.net.session import Session

_CHECKOUT_LISTING = Path(".git", "envkit-listing")


def local_path(package: Package, root: Path) -> Path:
    """Return a local package's folder or archive, after checking that it is there and is the locked one."""
    assert isinstance(package.source, LocalSource)
    path = package.source.under(root).resolve()
    if not path.exists():
        hint = "Run envkit in a full checkout of the project."
        raise InputError(f"there is no {path}", f"{package.name} is installed from there.", hint)
    if package.sha256 and sha256_of(path) != package.sha256:
        why = "It has changed since it was locked."
        raise EnvkitError(f"{path} does not match its sha256", why, f"Run {advice.command('lock')}.")
    return path


def subdirectory(package: Package) -> str:
    """Return the folder to build from, inside the package's repository or archive."""
    name = "" if isinstance(package.source, LocalSource) else package.source.subdirectory
    if Path(name).anchor or ".." in Path(name).parts:
        raise InputError(f"{package.name}'s subdirectory {name} lies outside it", hint="Fix the requirement.")
    return name


def copy_into(session: Session, package: Package, folder: Path) -> Path:
    """Put a commit's or an sdist's files in a new folder, and return the folder to build from."""
    if isinstance(package.source, GitSource):
        shutil.copytree(_checkout(session, package, package.source), folder, symlinks=True)
        return folder / subdirectory(package)
    with progress.task(f"Downloading {package.filename}", unit="bytes") as advance:
        archive = downloads.fetch(session, package, advance)
    if archive.suffix == ".zip":
        shutil.unpack_archive(archive, folder)
    else:
        shutil.unpack_archive(archive, folder, "tar", filter="data")
    top = list(folder.iterdir())
    has_one_top_folder = len(top) == 1 and top[0].is_dir()
    return (top[0] if has_one_top_folder else folder) / subdirectory(package)


def checkout_folder(session: Session, package: Package) -> Path:
    """Return the place in the cache for the package's commit."""
    return session.cache / cache_layout.GIT_CHECKOUTS / package.sha256


def _checkout(session: Session, package: Package, source: GitSource) -> Path:
    """Return the cached checkout of the package's commit, and fetch it if it is absent or has changed."""
    folder = checkout_folder(session, package)
    known = listing.read(folder / _CHECKOUT_LISTING)
    if known and listing.if_intact(folder, known):
        os.utime(folder)  # tells `clean` when it was last used
        return folder
    discard(folder)
    what = f"{package.name} cannot be fetched from {package.url}"
    try:
        with staged_folder(folder) as temporary:
            git.check_out(session, source.repository, package.sha256, temporary)
            listing.write(temporary / _CHECKOUT_LISTING, listing.take(temporary, listing.paths_in(temporary)))
    except git.GitMissingError as error:
        raise error.reworded(what, "git is not installed.") from None
    except git.GitError as error:
        relock = advice.command(f"lock --update {package.name}")
        hint = f"Check your access. If the commit is gone, run {relock}."
        raise error.reworded(what, hint=hint) from None
    return folder
