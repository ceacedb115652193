"""Give any lock an environment outside the project, and keep it in the cache for later commands.

A kept environment has a generation's record, so `State` judges whether it can be used again.
"""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from envkit import cache_layout
from envkit.file_locks import exclusively
from envkit.files import remove_tree
from envkit.install.installer import install
from envkit.install.layout import has_python, site_packages
from envkit.lock.model import Lock
from envkit.net import leases
from envkit.net.session import Session
from envkit.targets import host
from envkit.workspace import target_choice
from envkit.workspace.generation import Generation
from envkit.workspace.mismatch import Cause
from envkit.workspace.project import Project
from envkit.workspace.state import State

_OF_LOCAL_CODE = (Cause.SOURCE_CHANGED, Cause.SCRIPTS_CHANGED)


def environment_of(
    project: Project, session: Session, lock: Lock, with_earlier_code: bool = False
) -> Generation:
    """Return an unchanged environment of exactly this lock, and hold it so that `clean` spares it.

    It is one of the project's own generations if one fits, else a kept one, else newly installed. With
    `with_earlier_code`, a generation fits even if a local package has changed since it was built for it.
    """
    folder = session.cache / cache_layout.ENVIRONMENTS
    key = hashlib.sha256(lock.digest.encode() + bytes(project.root)).hexdigest()[:10]
    with leases.using(session.cache):
        if own := _first_that_holds(project, lock, project.home.entries(), with_earlier_code):
            return own
        target_choice.check_platform(lock.target, "run the same command.")
        target_choice.check_machine(lock, host.probe(), with_gpu=True)
        folder.mkdir(exist_ok=True)
        with exclusively(
            folder / f"{key}.lock", "Waiting for another envkit that installs the same packages"
        ):
            kept = _first_that_holds(project, lock, sorted(folder.glob(f"{key}-*")))
            return kept or _installed(project, session, lock, folder / f"{key}-{os.urandom(2).hex()}")


def kept_environments(cache: Path) -> Iterator[Generation]:
    """Yield the finished environments in the cache."""
    folders = (cache / cache_layout.ENVIRONMENTS).glob("*-*")
    return filter(None, map(Generation.at, sorted(folders)))


def _first_that_holds(
    project: Project, lock: Lock, entries: list[Path], with_earlier_code: bool = False
) -> Generation | None:
    for generation in filter(None, map(Generation.at, entries)):
        state = State(project, generation)
        if generation.digest != lock.digest or state.has_moved or not has_python(generation.prefix):
            continue
        difference = state.difference_from(lock)
        fits = not difference or (with_earlier_code and difference.cause in _OF_LOCAL_CODE)
        if fits and not state.drift() and generation.hold():
            return generation
    return None


def _installed(project: Project, session: Session, lock: Lock, prefix: Path) -> Generation:
    prefix.mkdir()
    try:
        install(session, lock, prefix, project.path)
    except BaseException:
        remove_tree(prefix)
        raise
    # Python's first start would make this, and `run` would take the changed folder for a new package.
    (site_packages(prefix) / "__pycache__").mkdir(parents=True, exist_ok=True)
    generation = Generation.finish(prefix, lock, lock, project.root)
    generation.hold()
    return generation
