"""Links to folders in `.envkit/`. On a disk that has none, a small file names the folder instead."""

from contextlib import suppress
from pathlib import Path

from envkit.files import is_link, read_versioned_json, remove_link, set_link, write_json

FORMAT = 1


def point(link: Path, folder: Path) -> None:
    """`folder` may be given from the link's own."""
    with suppress(OSError):  # if the disk is at fault, the file fails too, and says so
        return set_link(link, folder)
    if is_link(link):
        remove_link(link)
    return write_json(link, {"format": FORMAT, "folder": str(folder)})


def destination(link: Path) -> Path | None:
    """As it was given to `point`. None for anything that is neither kind of link."""
    if is_link(link):
        return link.readlink()
    record = read_versioned_json(link, FORMAT) if link.is_file() else None
    return Path(record["folder"]) if record and isinstance(record.get("folder"), str) else None


def followed(path: Path) -> Path:
    """The real folder, behind either kind of link or none."""
    named = destination(path) if path.is_file() else None
    return (path.parent / named if named else path).resolve()
