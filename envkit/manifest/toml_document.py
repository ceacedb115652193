"""Give a TOML file the same tree as a YAML manifest, so that one reader serves both.

tomli parses the file and decodes its strings. It reports no positions, so a second pass finds where each
value stands in text that is known to be valid.
"""

import re
from bisect import bisect_right
from typing import Any, Literal

import tomli

from envkit.errors import InputError
from envkit.manifest.document import (
    MAX_DEPTH,
    MAX_VALUES,
    Document,
    Node,
    conflict_error,
    pasting_mistakes,
    quoted_line,
)

_GAP = re.compile(r"(?:\s|#[^\n]*)*+")
_STRING = (
    r'"""(?:[^"\\]|\\.|"{1,2}(?!"))*+"{3,5}'
    r"|'''(?:[^']|'{1,2}(?!'))*+'{3,5}"
    r'|"(?:[^"\\]|\\.)*+"'
    r"|'[^']*'"
)
_KEY = re.compile(rf"{_STRING}|[\w-]+", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]}}#]+(?: \d[^\s,\]}}#]*)?", re.DOTALL)


class TomlDocument(Document):
    """A TOML file's text and its tree, with the layout that an editor needs."""

    SCALAR_HINT = "Write one string."
    LIST_HINT = 'Write it in brackets, as ["a", "b"].'
    MAPPING_FORM = "a table"
    MAPPING_HINT = "Write it as {key = value}, or under a [heading] of its own."

    def _parsed(self) -> Node:
        self.lines = self.text.split("\n")
        load_toml(self.text, self.shown)
        self.section_ends: dict[Node, int] = {}
        """Where the last line ends in the root, and in each table that has a [heading]."""
        self.dotted: set[Node] = set()
        """The tables that only a dotted key makes, as `a` in `a.b = 1`."""
        self.pair_starts: dict[Node, int] = {}
        """Where the whole key starts, for each value that follows an = sign."""
        return _Locator(self).root()


def is_toml(text: str) -> bool:
    """Return whether a text is TOML that says something. No YAML manifest and no requirements file is."""
    try:
        return bool(tomli.loads(text))
    except (ValueError, RecursionError):
        return False


def load_toml(text: str, shown: str) -> dict[str, Any]:
    """Return the values in a TOML text, or refuse it with the line at fault. Errors call it `shown`."""
    hint = "Fix that line, or the one before it."
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        lines = text.rstrip("\n").split("\n")
        line = min(error.lineno, len(lines))
        why = f"{quoted_line(lines, line - 1)}\n{error.msg}{pasting_mistakes(lines, line - 1)}.".strip()
        invalid = InputError(f"{shown}:{line}: this is not valid TOML", why, hint)
        raise conflict_error(text, shown, hint) or invalid from None
    except (RecursionError, ValueError):
        why = "It is too deeply nested, or a number is too long."
        raise InputError(f"{shown} is not valid TOML", why, "Check that it is the right file.") from None


class _Locator:
    """Walks through valid TOML and builds the nodes."""

    def __init__(self, document: TomlDocument) -> None:
        self._document, self._text = document, document.text
        self._position = self._values = 0
        self._line_starts = [found.end() for found in re.finditer("\n", self._text)]
        self._tables: dict[tuple[Node, str], Node] = {}

    def root(self) -> Node:
        root = section = self._node("mapping", 0)
        self._document.section_ends[root] = 0
        while self._next():
            if self._next() == "[":
                section = self._heading(root)
            else:
                self._pair(section)
            self._document.section_ends[section] = self._position
        return root

    def _heading(self, root: Node) -> Node:
        """Read [a.b] or [[a.b]], and return the table that it opens."""
        start = self._position
        brackets = 2 if self._text.startswith("[[", start) else 1
        self._position += brackets
        *parents, last = self._keys()
        self._position += brackets
        table = root
        for key in parents:
            table = self._under(table, key, "mapping")
            table = table.children[-1] if table.is_list else table
        if brackets == 2:
            table = self._adopted(self._under(table, last, "list"), self._node("mapping", start))
        else:
            table = self._under(table, last, "mapping")
        table.start, table.end, table.line = start, self._position, last.line
        return table

    def _pair(self, table: Node) -> None:
        """Read `key = value` into the table."""
        start = self._position
        *parents, last = self._keys()
        for key in parents:
            table = self._under(table, key, "mapping")
            self._document.dotted.add(table)
        self._position += len("=")
        self._document.pair_starts[self._value(table, last)] = start

    def _value(self, parent: Node, key: Node | None = None) -> Node:
        opening = self._next()
        if opening not in "[{":
            return self._adopted(parent, self._scalar(_SCALAR), key)
        node = self._adopted(parent, self._node("list" if opening == "[" else "mapping", self._position), key)
        node.is_flow = True
        self._position += 1
        while self._next() not in "]}":
            if self._next() == ",":
                self._position += 1
            elif node.is_list:
                self._value(node)
            else:
                self._pair(node)
        node.end = self._position = self._position + 1
        return node

    def _keys(self) -> list[Node]:
        """Read the parts of a dotted key, and stop at the sign that follows them."""
        keys = [self._scalar(_KEY)]
        while self._next() == ".":
            self._position += 1
            keys.append(self._scalar(_KEY))
        return keys

    def _scalar(self, pattern: re.Pattern[str]) -> Node:
        self._next()
        found = pattern.match(self._text, self._position)
        assert found
        node = self._node("scalar", found.start())
        node.end = self._position = found.end()
        # A number stays the text that was typed, as in YAML.
        node.value = tomli.loads(f"v = {found[0]}")["v"] if found[0][0] in "'\"" else found[0]
        return node

    def _under(self, table: Node, key: Node, kind: Literal["list", "mapping"]) -> Node:
        """Return the table, or the list of tables, under a key. It is made when it is first named."""
        if (table, key.value) not in self._tables:
            self._tables[table, key.value] = self._adopted(table, self._node(kind, key.start), key)
        return self._tables[table, key.value]

    def _adopted(self, parent: Node, child: Node, key: Node | None = None) -> Node:
        child.parent, child.key = parent, key
        parent.children.append(child)
        self._values += 1
        if len(child.lineage()) > MAX_DEPTH or self._values > MAX_VALUES:
            why = f"The limits are {MAX_DEPTH} levels and {MAX_VALUES:,} values."
            hint = "Check that it is the right file."
            raise child.error("the file is too deeply nested or too large", why, hint)
        return child

    def _node(self, kind: Literal["scalar", "list", "mapping"], start: int) -> Node:
        return Node(self._document, kind, start, start, bisect_right(self._line_starts, start))

    def _next(self) -> str:
        """Skip white space and comments, and return the next character, or nothing at the end."""
        gap = _GAP.match(self._text, self._position)
        assert gap
        self._position = gap.end()
        return self._text[self._position : self._position + 1]
