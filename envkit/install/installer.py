"""Install a lock into a prefix."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from envkit.errors import EnvkitError
from envkit.files import allow_more_open_files, empty_folder
from envkit.install import (
    entry_points,
    inventory,
    layout,
    local_sources,
    origins,
    places,
    snapshot,
    toolchain,
    update,
    variables,
)
from envkit.install.cache import bytecode
from envkit.install.contents import Owner, contents_of
from envkit.install.linking.fill import PrefixFiller
from envkit.install.linking.overlaps import CannotUpdateError
from envkit.install.source.packages import keep_wheels
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.net.session import Session
from envkit.targets.facts import numbers

_JOBS = Path(__file__).parents[1] / "jobs"

Filler = Callable[[Session, Lock, Path, Path, Mapping[str, Path]], None]
"""Another way to fill a prefix. It takes the prefix, the project's folder and the ready wheels, in order."""


def install(
    session: Session,
    lock: Lock,
    prefix: Path,
    manifest: Path,
    *,
    built: Mapping[str, Path] | None = None,
    thorough: bool = False,
    filler: Filler | None = None,
    earlier: Lock | None = None,
) -> None:
    """Install the lock into a prefix that is empty, or that holds the `earlier` lock and is not in use.

    Local packages are found beside `manifest`, and each run reads the secrets from it. It need not exist yet.
    `built` holds ready wheels of source packages, by name. With `thorough`, the cache's files are hashed. A
    `filler` takes the place of envkit's own linking.
    """
    root = manifest.parent
    built = built or {}
    places.check(prefix)
    allow_more_open_files()
    declared = entry_points.declared(lock, root)

    def link(remains: update.Remains | None) -> inventory.FileFacts:
        linking = PrefixFiller(session, lock, prefix, root, thorough, remains)
        owners = linking.run(built)
        origins.record(lock, prefix, root)
        facts = linking.file_facts(_guard_against_edits(prefix, owners, linking.protected))
        bytecode.link(session.cache, lock, prefix, facts.winners, is_new_prefix=not remains)
        return facts

    if filler:
        filler(session, lock, prefix, root, built)
        origins.record(lock, prefix, root)
        owners = {file.path: owner for owner, files in contents_of(prefix).items() for file in files}
        _guard_against_edits(prefix, owners, {})
        facts = inventory.FileFacts([], {}, [])
    elif earlier:
        former = _former_digests(prefix) | {earlier.digest}
        try:
            facts = link(update.strip(prefix, earlier, lock))
        except CannotUpdateError:
            _empty(prefix)
            facts = link(None)
        # jobs/pin.py stops a job that was given this prefix together with one of these.
        (prefix / layout.FORMER_DIGESTS).write_text("\n".join(sorted(former - {lock.digest})))
    else:
        facts = link(None)
    keep_wheels(session, lock, built)
    _add_own_files(lock, prefix, manifest)
    entry_points.write(prefix, declared)
    local_sources.write(prefix, lock, root, built)
    inventory.write(prefix, facts)


def _former_digests(prefix: Path) -> set[str]:
    path = prefix / layout.FORMER_DIGESTS
    return set(path.read_text("ascii", "replace").split()) if path.exists() else set()


def _empty(prefix: Path) -> None:
    if not empty_folder(prefix, keep=layout.OWNER_RECORD):
        why = "It is an old environment that no job uses, but a program may have one of its files open."
        raise EnvkitError(f"{prefix} cannot be emptied", why, "Run the command again.")


def _guard_against_edits(
    prefix: Path, owners: Mapping[str, Owner], done: snapshot.Snapshot
) -> snapshot.Snapshot:
    """Make the packages' shared files read-only, unless that is `done`. Store and return their snapshot."""
    files = dict(done)
    waiting = [path for path in owners if path not in done and not path.endswith(".pyc")]
    for manager in ("conda", "pip"):
        paths = [path for path in waiting if owners[path][0] == manager]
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
    modules = {layout.PIN_MODULE: "pin.py"}
    if numbers(lock.python) >= (3, 7):
        modules[f"{layout.PIN_MODULE}_bytecode"] = "share_bytecode.py"
    for name, job in modules.items():
        (site / f"{name}.py").write_bytes((_JOBS / job).read_bytes())
    # Python reads .pth files in order of name. This one goes last, to see the paths that the others add.
    (site / f"zz{layout.PIN_MODULE}.pth").write_text(f"import {', '.join(modules)}\n")
    # It goes beside the standard library, which leaves the same name in site-packages free for the user.
    customisation = site.with_name("sitecustomize.py")
    if not customisation.exists():
        customisation.write_bytes((_JOBS / "hidden_pth.py").read_bytes())
