"""Insert, replace and remove values in a YAML file's text, in the style that the file has.

A `# [selector]` comment applies to every entry that starts on its line. So inside brackets, a new entry gets
a line of its own wherever it would otherwise share a selector, and a removal never moves an entry to a line
with another selector.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from envkit.errors import InputError
from envkit.manifest.document import Document, Node
from envkit.manifest.editing.text_editor import ADJACENT_COMMA, LINE_BREAK, NEXT_COMMA, TextEditor, as_comment
from envkit.manifest.selectors import selector_in
from envkit.manifest.starter import yaml_scalar

Value = str | list["Value"] | dict[str, "Value"]
_COMMENT_START = re.compile(r"[ \t]+#|[ \t]*$")
_ENTRY_TEXT = re.compile(r"[^\s,\]}]")


@dataclass(frozen=True)
class YamlEditor(TextEditor):
    """A file's text. Each edit returns a new editor, whose nodes are new too."""

    @cached_property
    def root(self) -> Node:
        return Document(self.text).root

    def replace(self, node: Node, value: Value, comment: str = "") -> "YamlEditor":
        """Write `value` in the node's place, and `comment` at the end of its line."""
        _refuse_if_shared(node)
        written = yaml_scalar(value) if isinstance(value, str) and not node.in_flow else _in_brackets(value)
        if node.start == node.end:
            has_colon = ":" in self.text[node.entry_start : node.start]
            written = f" {written}" if has_colon else f": {written}"
        return self._with_comment(node.end, comment)._splice(node.start, node.end, written)

    def insert(self, into: Node, entry: Value, comment: str = "", after: Node | None = None) -> "YamlEditor":
        """Add `entry`, a list of one item or a mapping of one key, to a collection or to a blank value.

        It goes last, or follows the child `after` where the layout allows that.
        """
        _refuse_if_shared(into)
        if into.is_empty and into.key and not into.in_flow:
            column = self._column(into.key.start) + self._indent(entry)
            filled = self._add_lines(into.end, column, self._as_block(entry), comment)
            return filled._splice(len(self.text[: into.start].rstrip(" ")), into.end, "")
        if into.is_empty:
            bracketed = self.replace(into, [] if isinstance(entry, list) else {})
            return bracketed.insert(bracketed.counterpart(into), entry, comment)
        if into.is_flow:
            return self._insert_in_brackets(into, _in_brackets(entry)[1:-1], comment, after)
        last = after or into.children[-1]
        return self._add_lines(last.end, self._column(self._opening(last)), self._as_block(entry), comment)

    def remove(self, node: Node, must_stay: Callable[[Node], bool]) -> "YamlEditor":
        """Remove a node, and each collection that this leaves empty, up to one that `must_stay`.

        Brackets under a key on a line of block style stay as well: `insert` never writes those.
        """
        _refuse_if_shared(node)
        parent = node.parent
        assert parent
        is_users_brackets = parent.is_flow and parent.key and not parent.in_flow
        if len(parent.children) > 1 or is_users_brackets or must_stay(parent):
            return self._cut(node)
        if parent.key is None and (not parent.is_flow or parent.start == node.entry_start):
            return self.remove(parent, must_stay)  # as in `- pip:`, it cannot be written without its entry
        # Going in two steps keeps the comments between the key and its entry.
        emptied = self._cut(node)
        return emptied.remove(emptied.counterpart(parent), must_stay)

    def _insert_in_brackets(self, into: Node, written: str, comment: str, after: Node | None) -> "YamlEditor":
        last = into.children[-1] if into.children else None
        previous = after or last
        if previous and (ending := self._ending_if_alone(previous.entry_start, previous.end)):
            column = self._column(previous.entry_start)
            added = self._add_lines(previous.end, column, [written + ending["comma"]], comment)
            return added if ending["comma"] else added._splice(previous.end, previous.end, ",")
        position = previous.end if previous else self._inside(into)
        if not selector_in(as_comment(comment)) and not selector_in(self._line_at(position)):
            inline = f", {written}" if previous else written
            return self._with_comment(position, comment)._splice(position, position, inline)
        if previous is not last:
            return self._insert_in_brackets(into, written, comment, after=None)
        return self._insert_on_own_line(into, position, written, comment)

    def _insert_on_own_line(self, into: Node, position: int, written: str, comment: str) -> "YamlEditor":
        """Break the line after the last entry. Its comment stays with the first half."""
        line_end, comment_start = self._line_end(position), self._comment_start(position)
        rest = self.text[position:comment_start].strip()
        comma = "," if rest.startswith(",") else ""
        rest = rest.removeprefix(",").strip()
        column = self._column(self._inside(into))
        lines = [
            ("," if into.children else "") + self.text[comment_start:line_end],
            " " * column + written + comma + as_comment(comment),
        ]
        if rest:
            lines.append(" " * (column - 1) + rest + _repeated_selector(self._line_at(position), rest))
        return self._splice(position, line_end, self._line_break.join(lines))

    def _cut(self, node: Node) -> "YamlEditor":
        """Remove one entry, and leave its collection."""
        assert node.parent
        siblings = node.parent.children
        index = siblings.index(node)
        previous = siblings[index - 1] if index else None
        following = siblings[index + 1] if node is not siblings[-1] else None
        start = self._opening(node)
        if not node.in_flow:
            if following and self._text_before(start):  # the next key takes over the dash
                return self._splice(start, self._opening(following), "")
            return self._cut_lines(start, node.end)
        ending = self._ending_if_alone(node.entry_start, node.end)
        has_comma_on_later_line = ending and not ending["comma"] and NEXT_COMMA.match(self.text, node.end)
        if not ending or has_comma_on_later_line:
            return self._cut_within_line(node, previous)
        cut = self._cut_lines(start, node.end)
        if following:
            return cut
        if previous and not ending["comma"] and self.text[previous.end] == ",":
            cut = cut._splice(previous.end, previous.end + 1, "")
        if previous and not self._text_before(previous.entry_start):
            return cut
        return cut._with_bracket_rejoined(previous.end if previous else self._inside(node.parent))

    def _cut_within_line(self, node: Node, previous: Node | None) -> "YamlEditor":
        """Remove an entry in brackets with one comma beside it, and keep every line break around it."""
        start = node.entry_start
        spans_lines = node.end > self._line_end(start)
        if spans_lines and (selector_in(self._line_at(start)) or selector_in(self._line_at(node.end))):
            # Shrink it to one word on its first line, so that its neighbours keep their own lines.
            comment = self.text[self._comment_start(start) : self._line_end(start)]
            word = "x: x" if node.key else "x"
            shrunk = self._splice(
                start, node.end, word + comment + self._line_break + " " * self._column(start)
            )
            return shrunk._cut(shrunk.counterpart(node))
        if previous and not LINE_BREAK.search(self.text, previous.end, start):
            return self._splice(previous.end, node.end, "")
        if comma := ADJACENT_COMMA.match(self.text, node.end):
            return self._splice(start, comma.end(), "")
        if self._text_before(start).endswith(","):
            return self._splice(self.text.rindex(",", 0, start), node.end, "")
        if comma := NEXT_COMMA.match(self.text, node.end):
            return self._splice(comma.end() - 1, comma.end(), "")._splice(start, node.end, "")
        return self._splice(start, node.end, "")

    def _with_bracket_rejoined(self, position: int) -> "YamlEditor":
        """Bring a closing bracket that starts the next line up to `position`, if no selector would move."""
        between = re.compile(r"(,?)([ \t]+#[^\r\n]*|[ \t]*)(?:\r\n?|\n) *(?=[\]}])").match(
            self.text, position
        )
        if not between:
            return self
        bracket = between.end()
        line_end, comment_start = self._line_end(bracket), self._comment_start(bracket)
        rest = self.text[bracket:comment_start]
        if self.text[comment_start:line_end] != _repeated_selector(self._line_at(position), rest):
            return self
        return self._splice(position, line_end, between[1] + rest + between[2])

    def _as_block(self, value: Value) -> list[str]:
        """Return the lines of a new entry in block style."""
        if isinstance(value, str):
            return [yaml_scalar(value)]
        if isinstance(value, list):
            first, *others = self._as_block(value[0])
            return [f"- {first}", *(f"  {line}" for line in others)]
        ((key, inner),) = value.items()
        if isinstance(inner, str):
            return [f"{yaml_scalar(key)}: {yaml_scalar(inner)}"]
        margin = " " * self._indent(inner)
        return [f"{yaml_scalar(key)}:", *(margin + line for line in self._as_block(inner))]

    def _indent(self, value: Value) -> int:
        """Return how far this file indents a list, or a mapping, under its key."""
        kind = "list" if isinstance(value, list) else "mapping"
        for node in self.root.children:
            if node.kind == kind and not node.is_flow and node.key:
                return self._column(self._opening(node.children[0])) - self._column(node.key.start)
        return 2

    def _opening(self, node: Node) -> int:
        """Return where a node's entry starts, counting the dash of a list's item."""
        if node.key or node.in_flow:
            return node.entry_start
        *_, last_dash = re.finditer(r"(?:^|(?<=[\r\n])) *(-)(?=\s|$)", self.text[: node.start])
        return last_dash.start(1)

    def _inside(self, bracketed: Node) -> int:
        """Return the position just after a collection's opening bracket."""
        return self.text.index("[" if bracketed.is_list else "{", bracketed.start) + 1

    def _comment_start(self, position: int) -> int:
        """Return where this line's comment starts, with the spaces before it, or else where its text ends."""
        line_end = self._line_end(position)
        # A quoted scalar may hold a # of its own.
        scalar_ends = [n.end for n in self.root.walk() if n.kind == "scalar" and position < n.end <= line_end]
        found = _COMMENT_START.search(self.text, max(scalar_ends, default=position), line_end)
        return found.start() if found else line_end


def _refuse_if_shared(node: Node) -> None:
    for each in node.lineage():
        if each.is_shared:
            raise InputError(
                f"line {(each.key or each).line + 1} of the manifest is shared through a YAML anchor",
                "A change there would also change the other places that use it.",
                "Edit the manifest by hand, then run `envkit lock`.",
            )


def _in_brackets(value: Value) -> str:
    """Return a value in YAML's flow style."""
    if isinstance(value, list):
        return f"[{', '.join(map(_in_brackets, value))}]"
    if isinstance(value, dict):
        pairs = [f"{_in_brackets(key)}: {_in_brackets(inner)}" for key, inner in value.items()]
        return "{" + ", ".join(pairs) + "}"
    return yaml_scalar(value, in_flow=True)


def _repeated_selector(line: str, moved: str) -> str:
    """Return the comment that text needs to keep its meaning when it is moved off `line`."""
    selector = selector_in(line)
    return as_comment(f"[{selector}]") if selector and _ENTRY_TEXT.search(moved) else ""
