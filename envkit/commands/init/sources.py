"""Find the file in a folder that `init --from` should read."""

from pathlib import Path

LOCKS = {"pixi.lock": "pixi.toml", "uv.lock": "pyproject.toml", "poetry.lock": "pyproject.toml"}
"""Other tools' locks, each with the file that it is the lock of."""
_NAMES = ("pixi.toml", "requirements.txt", "pyproject.toml", "setup.py", "setup.cfg")


def source_in(folder: Path) -> Path | None:
    """Return the folder's file to import, preferring one that has a lock beside it."""
    locked = [name for lock, name in LOCKS.items() if (folder / lock).is_file()]
    return next((folder / name for name in (*locked, *_NAMES) if (folder / name).is_file()), None)


def pointer(manifest: Path) -> str | None:
    """Return advice to use `init --from`, if a starter manifest stands beside a project to import."""
    source = source_in(manifest.parent)
    if not source:
        return None
    return (
        f"the starter has none of the packages of {source.name}. "
        f"For those, delete {manifest.name} and run `envkit init --from {source.name}`."
    )
