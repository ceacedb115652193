"""Record where the user wrote something, for messages that point at it."""

from typing import NamedTuple


class Origin(NamedTuple):
    """A line of a file. It prints as `environment.yml:7`."""

    file: str
    """The file as messages name it, or words for another place, such as the command line."""
    line: int | None = None
    is_new: bool = False
    """Whether an edit has added the line and not yet saved it, so that the user cannot look it up."""

    def __str__(self) -> str:
        if self.is_new:
            return "the new line"
        return self.file if self.line is None else f"{self.file}:{self.line}"

    def __bool__(self) -> bool:
        return bool(self.file)


NOWHERE = Origin("")
"""The origin of a line that envkit made itself. It is false, and prints as nothing."""
