"""Make one change to the bytes of a valid manifest, whichever syntax it has.

Each function reads its result again, and raises InputError unless the change is exactly the one asked for.
"""

from collections.abc import Sequence
from functools import lru_cache

from envkit.manifest.document import decode
from envkit.manifest.editing import toml_edits, yaml_edits
from envkit.manifest.editing.line import TOP, Line, Place
from envkit.manifest.script_header import header_of
from envkit.manifest.toml_document import is_toml

__all__ = ["TOP", "Line", "Place"]


def lines_of(raw: bytes) -> list[Line]:
    """Return every conda and pip line that the file itself holds, without those of the files it includes."""
    return toml_edits.lines_of(raw) if _is_toml(raw) else yaml_edits.lines_of(raw)


def add_line(raw: bytes, manager: str, text: str, place: Place = TOP, comment: str = "") -> bytes:
    """Add a line to a list, which is made if it is new. A selector in `comment` limits this line alone."""
    edit = toml_edits.add_line if _is_toml(raw) else yaml_edits.add_line
    return edit(raw, manager, text, place, comment)


def replace_line(raw: bytes, line: Line, text: str, comment: str = "") -> bytes:
    """Give a line another text. Its selector and its comment stay, and `comment` follows them."""
    edit = toml_edits.replace_line if _is_toml(raw) else yaml_edits.replace_line
    return edit(raw, line, text, comment)


def remove_line(raw: bytes, line: Line) -> bytes:
    """Remove a line, and with it a block, a group or a table that holds nothing else."""
    edit = toml_edits.remove_line if _is_toml(raw) else yaml_edits.remove_line
    return edit(raw, line)


def add_to_setting(raw: bytes, keys: Sequence[str], text: str, comment: str = "") -> bytes:
    """Add an item to one of envkit's lists, such as ["constraints"] or ["imports", "also"], if it is new."""
    edit = toml_edits.add_to_setting if _is_toml(raw) else yaml_edits.add_to_setting
    return edit(raw, keys, text, comment)


def remove_from_setting(raw: bytes, keys: Sequence[str], text: str) -> bytes:
    """Remove an item from one of envkit's lists, if it is there."""
    edit = toml_edits.remove_from_setting if _is_toml(raw) else yaml_edits.remove_from_setting
    return edit(raw, keys, text)


def remove_channel(raw: bytes, name: str) -> bytes:
    """Remove a channel from the manifest's list, if it is there."""
    if _is_toml(raw):
        return toml_edits.remove_from_setting(raw, ["channels"], name)
    return yaml_edits.remove_channel(raw, name)


def set_setting(raw: bytes, keys: Sequence[str], text: str, comment: str = "") -> bytes:
    """Set one of envkit's keys that takes a single value, such as ["exclude-newer"]."""
    edit = toml_edits.set_setting if _is_toml(raw) else yaml_edits.set_setting
    return edit(raw, keys, text, comment)


@lru_cache(maxsize=2)
def _is_toml(raw: bytes) -> bool:
    text = decode(raw)
    return is_toml(text) or header_of(text, "the script") is not None
