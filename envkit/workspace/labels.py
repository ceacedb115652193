"""Several manifests in one folder. One has the plain names for its locks and environments; others a label."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from envkit.errors import EnvkitError
from envkit.workspace.home import LABEL_MARK, Home

MANIFEST_NAMES = ("environment.yml", "environment.yaml")
LOCK_FOLDER = "lockfiles"
LOCK_SUFFIX = ".conda-lock.yml"


def all_locks(root: Path) -> list[Path]:
    """Of every manifest in the folder."""
    return sorted(root.glob(f"{LOCK_FOLDER}/[!.]*{LOCK_SUFFIX}"))


def lock_name(label: str, target: str) -> str:
    return f"{label}{LABEL_MARK}{target}{LOCK_SUFFIX}" if label else f"{target}{LOCK_SUFFIX}"


def target_of(filename: str, label: str) -> str | None:
    """None for a file that is not a lock of the manifest with this label."""
    owner, _, target = filename.removesuffix(LOCK_SUFFIX).rpartition(LABEL_MARK)
    return target if owner == label and filename.endswith(LOCK_SUFFIX) else None


def label_of(manifest: Path) -> str:
    """Empty for the manifest with the plain names."""
    root, label = manifest.parent, manifest.name.removesuffix(".yml").lstrip(".")
    if not manifest.exists():
        return ""
    with suppress(OSError):
        holder = root / os.fsdecode(_holder_file(root).read_bytes())
        if holder.is_file():
            return "" if holder.samefile(manifest) else label
    locks = all_locks(root)
    if Home(root, label).folder.exists() or any(target_of(lock.name, label) for lock in locks):
        return label
    usual = next((root / name for name in MANIFEST_NAMES if (root / name).is_file()), None)
    if manifest == usual:
        return ""
    # Older releases gave any manifest the plain names, and a clone does not say whose they are.
    plain = [lock for lock in locks if target_of(lock.name, "")]
    others = sorted(set(root.glob("*.y*ml")) - {manifest}) if plain else []
    if _closest([*filter(None, [usual]), manifest, *others], plain) != manifest:
        return label
    with suppress(OSError):
        keep_plain_names(manifest)
    return ""


def keep_plain_names(manifest: Path) -> None:
    path = _holder_file(manifest.parent)
    if manifest.exists() and not (path.exists() and path.read_bytes() == os.fsencode(manifest.name)):
        path.write_bytes(os.fsencode(manifest.name))


def _holder_file(root: Path) -> Path:
    return Home(root).folder / ".manifest"


def _closest(manifests: list[Path], locks: list[Path]) -> Path:
    """The first of those that the locks fit best."""
    if len(manifests) == 1 or not locks:
        return manifests[0]
    return min(manifests, key=lambda manifest: _misfit(manifest, locks))


def _misfit(path: Path, locks: Iterable[Path]) -> float:
    # `run` passes through this module, and seldom gets here.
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
