"""Install a lock into an empty prefix."""

import sys
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from envkit.files import allow_more_open_files
from envkit.install import (
    entry_points,
    inventory,
    layout,
    local_sources,
    origins,
    places,
    snapshot,
    toolchain,
    variables,
)
from envkit.install.cache import bytecode
from envkit.install.contents import Owner, contents_of
from envkit.install.linking.fill import PrefixFiller
from envkit.install.source.packages import keep_wheels
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.net.session import Session

_JOBS = Path(__file__).parents[1] / "jobs"

Filler = Callable[[Session, Lock, Path, Path, Mapping[str, Path]], None]
"""Another way to fill a prefix. It takes the prefix, the project's folder and the ready wheels, in order."""


@dataclass(frozen=True)
class Installation:
    cache: Path
    lock: Lock
    prefix: Path
    contested: Collection[str]
    """The paths that several packages write."""
    finished: float

    def keep_bytecode(self) -> None:
        """Cache what Python has compiled here, for later prefixes. Call it after the prefix's first job."""
        bytecode.keep(self.cache, self.lock, self.prefix, self.contested, self.finished)


def install(
    session: Session,
    lock: Lock,
    prefix: Path,
    manifest: Path,
    *,
    built: Mapping[str, Path] | None = None,
    thorough: bool = False,
    filler: Filler | None = None,
) -> Installation:
    """Install the lock into an empty prefix.

    Local packages are found beside `manifest`, and each run reads the secrets from it. It need not exist yet.
    `built` holds ready wheels of source packages, by name. With `thorough`, the cache's files are compared
    with their archives. A `filler` takes the place of envkit's own linking.
    """
    root = manifest.parent
    built = built or {}
    places.check(prefix)
    allow_more_open_files()
    declared = entry_points.declared(lock, root)
    if filler:
        filler(session, lock, prefix, root, built)
        origins.record(lock, prefix, root)
        owners = {file.path: owner for owner, files in contents_of(prefix).items() for file in files}
        _guard_against_edits(prefix, owners)
        facts = inventory.FileFacts([], {}, [])
    else:
        linking = PrefixFiller(session, lock, prefix, root, thorough)
        owners = linking.run(built)
        origins.record(lock, prefix, root)
        facts = linking.file_facts(_guard_against_edits(prefix, owners))
        bytecode.link(session.cache, lock, prefix)
    keep_wheels(session, lock, built)
    _add_own_files(lock, prefix, manifest)
    entry_points.write(prefix, declared)
    local_sources.write(prefix, lock, root, built)
    inventory.write(prefix, facts)
    return Installation(session.cache, lock, prefix, facts.winners, time.time())


def _guard_against_edits(prefix: Path, owners: Mapping[str, Owner]) -> snapshot.Snapshot:
    """Make the packages' shared files read-only. Store a snapshot of all their files, and return it."""
    files: snapshot.Snapshot = {}
    for manager in ("conda", "pip"):
        paths = [path for path, owner in owners.items() if owner[0] == manager and not path.endswith(".pyc")]
        # When rattler has to copy a file, it then sets the copy's time, which Windows may refuse for a
        # read-only file. So conda's files stay writable there, and only the snapshot guards them.
        files |= snapshot.take(prefix, paths, protect=manager == "pip" or sys.platform != "win32")
    snapshot.write(prefix, files)
    return files


def _add_own_files(lock: Lock, prefix: Path, manifest: Path) -> None:
    """Write the variables, a copy of the lock, and the modules that run when the prefix's Python starts."""
    (prefix / layout.STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    variables.write(prefix, lock, manifest)
    toolchain.set_up_environment(lock, prefix)
    (prefix / layout.INSTALLED_LOCK).write_bytes(render(lock).encode())
    (prefix / layout.IN_USE).touch()
    if not lock.python.startswith("3."):
        return
    site = layout.site_packages(prefix)
    (site / f"{layout.PIN_MODULE}.py").write_bytes((_JOBS / "pin.py").read_bytes())
    # Python reads .pth files in order of name. This one goes last, to see the paths that the others add.
    (site / f"zz{layout.PIN_MODULE}.pth").write_text(f"import {layout.PIN_MODULE}\n")
    # It goes beside the standard library, which leaves the same name in site-packages free for the user.
    customisation = site.with_name("sitecustomize.py")
    if not customisation.exists():
        customisation.write_bytes((_JOBS / "hidden_pth.py").read_bytes())
