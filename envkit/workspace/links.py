"""Links to folders in `.envkit/`. On a disk without links, a small JSON file names the folder instead."""

from pathlib import Path

from envkit.files import is_link, read_versioned_json, remove_link, set_link, write_json

FORMAT = 1


def point(link: Path, folder: Path) -> None:
    """Make `link` lead to `folder`, which may be relative to the link's own folder."""
    try:
        set_link(link, folder)
    except OSError:
        # If the cause is a full or read-only disk, writing the file fails too, and reports it.
        if is_link(link):
            remove_link(link)
        write_json(link, {"format": FORMAT, "folder": str(folder)})


def destination(link: Path) -> Path | None:
    """Return the folder as it was given to `point`, or None if the path is neither kind of link."""
    if is_link(link):
        return link.readlink()
    record = read_versioned_json(link, FORMAT) if link.is_file() else None
    if record and isinstance(record.get("folder"), str):
        return Path(record["folder"])
    return None


def followed(path: Path) -> Path:
    """Return the real folder that the path leads to, whether it is a folder or either kind of link."""
    named = destination(path) if path.is_file() else None
    return (path.parent / named if named else path).resolve()
