"""Install any lock outside the project for one trial or build, as `bisect`, `revive` and `pack` need to.

`workspace.scratch` keeps such an environment for later commands.
"""

import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from envkit import parallel
from envkit.files import remove_tree
from envkit.install.installer import install
from envkit.install.runtime import Runtime, runtime_of_prefix
from envkit.lock.model import Lock
from envkit.net import leases
from envkit.net.session import Session


@dataclass(frozen=True)
class ScratchEnvironment:
    prefix: Path
    lock: Lock

    def runtime(self, strict: bool = False) -> Runtime:
        return runtime_of_prefix(self.prefix, self.lock, strict)


@contextmanager
def scratch_environment(
    session: Session, lock: Lock, manifest: Path, removals: list[Future[None]] | None = None
) -> Iterator[ScratchEnvironment]:
    """Install the lock, and remove it when the block ends. Local packages are found beside `manifest`.

    Given a list of `removals`, it is removed in the background, and the caller waits for those.
    """
    with scratch_folder(session, removals) as prefix:
        install(session, lock, prefix, manifest)
        yield ScratchEnvironment(prefix, lock)


@contextmanager
def scratch_folder(session: Session, removals: list[Future[None]] | None = None) -> Iterator[Path]:
    """Make an empty folder in the cache, where links work and `clean` frees what a kill leaves."""
    with leases.using(session.cache):
        folder = Path(tempfile.mkdtemp(prefix=".scratch-", dir=session.cache)).resolve()
        try:
            yield folder
        finally:
            if removals is None:
                remove_tree(folder)
            else:
                removals += parallel.start(remove_tree, [folder])
