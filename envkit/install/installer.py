"""A Lock to a finished prefix."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from envkit.files import allow_more_open_files
from envkit.install import entry_points, inventory, layout, places, variables
from envkit.install.cache import bytecode
from envkit.install.linking.fill import Filling
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.net.session import Session

_JOBS = Path(__file__).parents[1] / "jobs"

Filler = Callable[[Session, Lock, Path, Path], None]
"""Puts a lock's packages into a prefix, with the project's folder as its last argument."""


@dataclass(frozen=True)
class Installation:
    cache: Path
    lock: Lock
    prefix: Path
    contested: Collection[str]
    finished: float

    def keep_bytecode(self) -> None:
        """Call it after the prefix's first job, so that later prefixes need not compile the same."""
        bytecode.keep(self.cache, self.lock, self.prefix, self.contested, self.finished)


def install(
    session: Session,
    lock: Lock,
    prefix: Path,
    root: Path,
    *,
    built: Mapping[str, Path] | None = None,
    thorough: bool = False,
    filler: Filler | None = None,
) -> Installation:
    """Fill an empty prefix. Local packages are found from `root`, and `built` has wheels for source packages.

    With `thorough`, the cache's files are compared with their archives. A `filler` replaces envkit's linking.
    """
    places.check(prefix)
    allow_more_open_files()
    declared = entry_points.declared(lock, root)
    if filler:
        filler(session, lock, prefix, root)
        particulars = inventory.Particulars([], {}, [])
    else:
        particulars = Filling(session, lock, prefix, root, thorough).run(built or {})
        bytecode.link(session.cache, lock, prefix)
    _add_own_files(lock, prefix)
    entry_points.write(prefix, declared)
    inventory.write(prefix, particulars)
    return Installation(session.cache, lock, prefix, particulars.winners, time.time())


def _add_own_files(lock: Lock, prefix: Path) -> None:
    (prefix / layout.STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    variables.write(prefix, lock)
    (prefix / layout.INSTALLED_LOCK).write_bytes(render(lock).encode())
    (prefix / layout.IN_USE).touch()
    if lock.python.startswith("3."):
        site, module = layout.site_packages(prefix), layout.PIN_MODULE
        (site / f"{module}.py").write_bytes((_JOBS / "pin.py").read_bytes())
        # Python reads .pth files in order of name. This one goes last, to see the paths that others add.
        (site / f"zz{module}.pth").write_text(f"import {module}\n")
        # Beside the standard library, which leaves the name in site-packages to the user.
        if not (customisation := site.with_name("sitecustomize.py")).exists():
            customisation.write_bytes((_JOBS / "hidden_pth.py").read_bytes())
