"""Where the user wrote something, for messages that point at it."""

Origin = str
NOWHERE: Origin = ""
"""The origin of a line that envkit made itself. It is false, and prints as nothing."""


def origin_at(file: str, line: int | None = None, is_new: bool = False) -> Origin:
    """Return the origin of a line of a file. `is_new` marks one that an edit has added and not yet saved."""
    if is_new:
        return "the new line"
    return file if line is None else f"{file}:{line}"
