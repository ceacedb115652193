"""Which files of a folder `init --from` can read. Cheap to import."""

from pathlib import Path

LOCKS = {"pixi.lock": "pixi.toml", "uv.lock": "pyproject.toml", "poetry.lock": "pyproject.toml"}
"""With the file that each is the lock of."""
_NAMES = ("pixi.toml", "requirements.txt", "pyproject.toml", "setup.py", "setup.cfg")


def source_in(folder: Path) -> Path | None:
    """One that has a lock comes first."""
    locked = [name for lock, name in LOCKS.items() if (folder / lock).is_file()]
    return next((folder / name for name in (*locked, *_NAMES) if (folder / name).is_file()), None)


def pointer(manifest: Path) -> str | None:
    """For one who gets a starter where there is a project to import."""
    if not (source := source_in(manifest.parent)):
        return None
    return (
        f"the starter has none of the packages of {source.name}. "
        f"For those, delete {manifest.name} and run `envkit init --from {source.name}`."
    )
