"""Keep apart the locks and environments of several manifests in one folder.

One manifest uses the plain names, such as `m1.conda-lock.yml`. Each other one puts a label before them.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from envkit.errors import EnvkitError
from envkit.workspace.home import LABEL_MARK, Home

MANIFEST_NAMES = ("environment.yml", "environment.yaml")
PYPROJECT = "pyproject.toml"
LOCK_FOLDER = "lockfiles"
LOCK_SUFFIX = ".conda-lock.yml"


def all_locks(root: Path) -> list[Path]:
    """Return the lock files of every manifest in the folder."""
    return sorted(root.glob(f"{LOCK_FOLDER}/[!.]*{LOCK_SUFFIX}"))


def lock_name(label: str, target: str) -> str:
    return f"{label}{LABEL_MARK}{target}{LOCK_SUFFIX}" if label else f"{target}{LOCK_SUFFIX}"


def target_of(filename: str, label: str) -> str | None:
    """Return the target in a lock's file name, or None if the file is not a lock with this label."""
    owner, _, target = filename.removesuffix(LOCK_SUFFIX).rpartition(LABEL_MARK)
    return target if owner == label and filename.endswith(LOCK_SUFFIX) else None


def label_of(manifest: Path) -> str:
    """Return the label of a manifest that exists or is about to. It is empty for the one with plain names."""
    root, label = manifest.parent, manifest.name.removesuffix(".yml").lstrip(".")
    if _is_script(manifest):  # a script's locks never pass for the project's
        return label
    with suppress(OSError):
        owner = root / os.fsdecode(_owner_record(root).read_bytes())
        if owner.is_file():
            return "" if manifest.exists() and owner.samefile(manifest) else label
    locks = all_locks(root)
    if Home(root, label).folder.exists() or any(target_of(lock.name, label) for lock in locks):
        return label
    defaults = [root / name for name in MANIFEST_NAMES]
    usual = next((path for path in defaults if path == manifest or path.is_file()), None)
    if manifest == usual:
        return ""
    # A fresh clone has the locks but no `.envkit/` to say whose they are, so see which manifest they fit.
    plain = [lock for lock in locks if target_of(lock.name, "")]
    others = sorted({*root.glob("*.y*ml"), *root.glob(PYPROJECT)} - {manifest}) if plain else []
    if _best_fitting([*filter(None, [usual]), manifest, *others], plain) != manifest:
        return label
    with suppress(OSError):
        keep_plain_names(manifest)
    return ""


def _is_script(manifest: Path) -> bool:
    if manifest.suffix:
        return manifest.suffix in (".py", ".pyw")
    return manifest.is_file() and manifest.read_bytes().startswith(b"#!")


def keep_plain_names(manifest: Path) -> None:
    """Record that this manifest has the plain names, so that a manifest added later does not take them."""
    path = _owner_record(manifest.parent)
    if manifest.exists() and not has_plain_names(manifest):
        path.write_bytes(os.fsencode(manifest.name))


def has_plain_names(manifest: Path) -> bool:
    """Return whether the folder's record gives the plain names to this manifest."""
    path = _owner_record(manifest.parent)
    return path.exists() and path.read_bytes() == os.fsencode(manifest.name)


def _owner_record(root: Path) -> Path:
    return Home(root).folder / ".manifest"


def _best_fitting(manifests: list[Path], locks: list[Path]) -> Path:
    """Return the manifest that the locks fit best; on a tie, the first."""
    if len(manifests) == 1 or not locks:
        return manifests[0]
    return min(manifests, key=lambda manifest: _fewest_stale_reasons(manifest, locks))


def _fewest_stale_reasons(path: Path, locks: Iterable[Path]) -> float:
    # Not at the top: `run` imports this module, and seldom gets here.
    from envkit.lock.reader import read_lock
    from envkit.lock.staleness import stale_reasons
    from envkit.manifest.reader import read_manifest
    from envkit.manifest.request import request_for

    counts = []
    for file in locks:
        with suppress(EnvkitError, OSError):
            manifest, lock = read_manifest(path), read_lock(file)
            counts.append(len(stale_reasons(lock, request_for(manifest, manifest.target(lock.target.name)))))
    return min(counts, default=float("inf"))
