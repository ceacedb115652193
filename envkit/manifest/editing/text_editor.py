"""Splice a file's text, keeping its encoding and its line endings. Both editors build on this."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from envkit.manifest.document import BYTE_ORDER_MARK, Node, encoding_of

LINE_BREAK = re.compile(r"\r\n?|\n")
NEXT_COMMA = re.compile(r"(?:\s|#[^\r\n]*+)*+,")
"""Matches up to the comma after an entry in brackets, over any line breaks and comments."""
ADJACENT_COMMA = re.compile(r"[ \t]*,(?:[ \t]*(?![ \t#]))?")
"""Matches a comma on the same line, and the spaces after it unless a comment follows."""
_COMMA_AND_COMMENT = re.compile(r"[ \t]*(?P<comma>,?)[ \t]*(#.*)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


@dataclass(frozen=True)
class TextEditor(ABC):
    text: str
    encoding: str
    byte_order_mark: str

    @classmethod
    def of(cls, raw: bytes) -> Self:
        encoding = encoding_of(raw)
        text = raw.decode(encoding)
        mark = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
        return cls(text.removeprefix(mark), encoding, mark)

    def to_bytes(self) -> bytes:
        return (self.byte_order_mark + self.text).encode(self.encoding)

    @property
    @abstractmethod
    def root(self) -> Node:
        """The tree of the text as it is now."""

    def counterpart(self, earlier: Node) -> Node:
        """Return the node that has the position in the tree that `earlier` had before an edit."""
        if not earlier.parent:
            return self.root
        return self.counterpart(earlier.parent).children[earlier.parent.children.index(earlier)]

    def _ending_if_alone(self, start: int, end: int) -> re.Match[str] | None:
        """Match the comma and comment after an entry in brackets, if nothing else shares its lines."""
        if self._text_before(start):
            return None
        return _COMMA_AND_COMMENT.fullmatch(self.text, end, self._line_end(end))

    def _add_lines(self, position: int, column: int, lines: list[str], comment: str) -> Self:
        """Add lines below the one that holds `position`."""
        margin = self._line_break + " " * column
        end = self._line_end(position)
        return self._splice(end, end, "".join(margin + line for line in lines) + as_comment(comment))

    def _cut_lines(self, start: int, end: int) -> Self:
        return self._splice(*self._span_of_lines(start, end), "")

    def _span_of_lines(self, start: int, end: int) -> tuple[int, int]:
        """Return whole lines, with the break before them: the file's last line may have none after it."""
        before = self.text[: start - self._column(start)].removesuffix("\n").removesuffix("\r")
        return len(before), self._line_end(end)

    def _with_comment(self, position: int, comment: str) -> Self:
        end = self._line_end(position)
        return self._splice(end, end, as_comment(comment))

    def _splice(self, start: int, end: int, written: str) -> Self:
        return replace(self, text=self.text[:start] + written + self.text[end:])

    @property
    def _line_break(self) -> str:
        first = LINE_BREAK.search(self.text)
        return first[0] if first else "\n"

    def _line_at(self, position: int) -> str:
        return self.text[position - self._column(position) : self._line_end(position)]

    def _text_before(self, position: int) -> str:
        """Return what stands before a position on its line, without the white space around it."""
        return self.text[position - self._column(position) : position].strip()

    def _column(self, position: int) -> int:
        return position - 1 - max(self.text.rfind("\n", 0, position), self.text.rfind("\r", 0, position))

    def _line_end(self, position: int) -> int:
        rest = _REST_OF_LINE.match(self.text, position)
        return rest.end() if rest else position


def as_comment(text: str) -> str:
    """Return the text as a comment on one line, with the spaces before it. Empty text gives none."""
    words = "".join(letter if letter.isprintable() else " " for letter in text).split()
    return f"  # {' '.join(words)}" if words else ""
