"""Insert, replace and remove values in a TOML file's text, in the style that the file has.

A `# [selector]` comment applies to every entry on its line, so a commented entry gets its own line.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from envkit.manifest.document import Node
from envkit.manifest.editing.text_editor import ADJACENT_COMMA, NEXT_COMMA, TextEditor, as_comment
from envkit.manifest.selectors import selector_in
from envkit.manifest.toml_document import TomlDocument

Value = str | bool | Sequence["Value"] | Mapping[str, "Value"]
_INDENT = "    "


@dataclass(frozen=True)
class TomlEditor(TextEditor):
    """A file's text. Each edit returns a new editor, whose nodes are new too."""

    @cached_property
    def document(self) -> TomlDocument:
        return TomlDocument(self.text)

    @property
    def root(self) -> Node:
        return self.document.root

    def find(self, keys: Sequence[str], start: Node | None = None) -> Node | None:
        """Return the value under these keys, if there is one."""
        node, missing = _descend(start or self.root, keys)
        return None if missing else node

    def replace(self, node: Node, value: Value, comment: str = "") -> "TomlEditor":
        """Write `value` in the place of a value on a line, and `comment` at that line's end."""
        written = _written(value, literal=self.text[node.start] == "'")
        return self._with_comment(node.end, comment)._splice(node.start, node.end, written)

    def put(
        self, keys: Sequence[str], value: Value, comment: str = "", start: Node | None = None
    ) -> "TomlEditor":
        """Set a key, and make the tables that lead to it."""
        node, missing = _descend(start or self.root, keys)
        if missing:
            return self._with_pair(node, missing, _written(value), comment)
        return self.replace(node, value, comment)

    def append(
        self, keys: Sequence[str], item: Value, comment: str = "", start: Node | None = None
    ) -> "TomlEditor":
        """Add an item to the list under these keys, which is made if it is new."""
        node, missing = _descend(start or self.root, keys)
        if missing and comment:
            return self._with_pair(node, missing, self._on_own_line(_written(item), comment), "")
        if missing:
            return self._with_pair(node, missing, _written([item]), "")
        if not node.is_list:  # a single value that stood for a list of one
            return self.replace(node, [node.value]).append(_keys_of(node), item, comment)
        is_literal = bool(node.children) and self.text[node.children[-1].start] == "'"
        return self._in_brackets(node, _written(item, is_literal), comment)

    def remove(self, node: Node, must_stay: Callable[[Node], bool]) -> "TomlEditor":
        """Remove a value, and each list or table that this leaves empty, up to one that `must_stay`."""
        leaving = [node]
        while (parent := leaving[0].parent) and parent.parent and len(parent.children) == 1:
            if must_stay(parent) or self._has_other_comments(parent, node):
                break
            leaving.insert(0, parent)
        # The outermost value that is written in one piece goes whole, and so do the headings above it.
        whole = next((each for each in leaving if self._start_of(each) is not None), None)
        headings = [each for each in leaving if each in self.document.section_ends]
        above = leaving[0].parent
        if above and above.parent and above in self.document.section_ends and not must_stay(above):
            others = [each for each in above.children if each is not leaving[0]]
            if whole is leaving[0] and all(
                self._start_of(each) is None and each not in self.document.dotted for each in others
            ):
                headings.append(above)  # its other tables have headings of their own
        spans = [self._span_of_section(each, with_body=each is node) for each in headings]
        spans += self._spans_of_entry(whole) if whole else []
        editor = self
        for start, end in sorted(spans, reverse=True):
            editor = editor._splice(start, end, "")
        return editor

    def _with_pair(self, table: Node, keys: Sequence[str], written: str, comment: str) -> "TomlEditor":
        """Add `keys = written` to a table, or under a new heading where the table has no place for it."""
        is_dotted = table in self.document.dotted
        while table in self.document.dotted and table.parent and table.key:
            keys = [table.key.value, *keys]
            table = table.parent
        if table.is_flow:
            return self._in_brackets(table, f"{_dotted(keys)} = {written}", comment)
        end = self.document.section_ends.get(table)
        if end is not None and (is_dotted or len(keys) == 1):
            line = f"{_dotted(keys)} = {written}"
            if not end:  # the root, which has no pair yet
                return self._splice(0, 0, line + as_comment(comment) + self._line_break)
            margin = re.findall(r"[ \t]*", self._line_at(self._last_start_in(table)))[0]
            return self._add_lines(end, 0, [margin + line], comment)
        path = [*_keys_of(table), *keys]
        relatives = [end for each, end in self.document.section_ends.items() if table in each.lineage()]
        is_new_topic = len(table.lineage()) <= 2
        position = len(self.text.rstrip()) if is_new_topic else max(relatives)
        return self._add_lines(
            position, 0, ["", f"[{_dotted(path[:-1])}]", f"{_dotted(path[-1:])} = {written}"], comment
        )

    def _last_start_in(self, table: Node) -> int:
        """Return where a section's last pair starts, or its heading if it has none."""
        starts = self.document.pair_starts
        return max((starts[child] for child in table.children if child in starts), default=table.start)

    def _in_brackets(self, into: Node, written: str, comment: str) -> "TomlEditor":
        """Add an entry at the end of a list or an inline table."""
        entries = self._entries_of(into)
        closing = into.end - 1
        if not entries:
            if self._line_end(into.start) < closing:
                return self._add_lines(into.start, len(_INDENT), [f"{written},"], comment)
            if into.is_list and (comment or not into.in_flow):
                return self._splice(into.start, into.end, self._on_own_line(written, comment))
            return self._with_comment(closing, comment)._splice(into.start + 1, closing, written)
        start, last = entries[-1]
        if ending := self._ending_if_alone(start, last.end):
            margin = self.text[start - self._column(start) : start]
            added = self._add_lines(last.end, 0, [margin + written + ending["comma"]], comment)
            return added if ending["comma"] else added._splice(last.end, last.end, ",")
        has_selector = selector_in(self._line_at(last.end)) or selector_in(as_comment(comment))
        if into.is_mapping or not (has_selector or comment):
            return self._with_comment(last.end, comment)._splice(last.end, last.end, f", {written}")
        # The list's last line is broken. Its comment stays with the entries that it was written for.
        line_end = self._line_end(last.end)
        scalars = [each.end for each in self.root.walk() if each.kind == "scalar" and each.end <= line_end]
        after_strings = max(last.end, *scalars)  # a string may hold a # of its own
        rest, mark, remark = self.text[after_strings:line_end].partition("#")
        rest = self.text[last.end : after_strings] + rest
        lines = [
            "," + (f"  {mark}{remark}" if mark else ""),
            f"{_INDENT}{written},{as_comment(comment)}",
            rest.strip().removeprefix(",").strip(),
        ]
        return self._splice(last.end, line_end, self._line_break.join(filter(None, lines)))

    def _on_own_line(self, written: str, comment: str) -> str:
        return self._line_break.join(["[", f"{_INDENT}{written},{as_comment(comment)}", "]"])

    def _entries_of(self, bracketed: Node) -> list[tuple[int, Node]]:
        """Return each entry in brackets with its start, in the order of the text."""
        found, waiting = [], list(bracketed.children)
        while waiting:
            node = waiting.pop()
            start = self._start_of(node)
            if start is None:
                waiting += node.children
            else:
                found.append((start, node))
        return sorted(found, key=lambda entry: entry[0])

    def _start_of(self, node: Node) -> int | None:
        """Return where a pair or an item starts. A table that headings or dotted keys make has no start."""
        return self.document.pair_starts.get(node, node.start if node.in_flow and not node.key else None)

    def _spans_of_entry(self, node: Node) -> list[tuple[int, int]]:
        """Return the text to cut for a pair or an item, with one comma beside it."""
        start = self._start_of(node)
        assert start is not None
        brackets = next((each for each in reversed(node.lineage()[:-1]) if each.is_flow), None)
        if not brackets:
            return [self._span_of_lines(start, node.end)]
        entries = [entry for _, entry in self._entries_of(brackets)]
        if len(entries) == 1 and not self._has_other_comments(brackets, node):
            return [(brackets.start + 1, brackets.end - 1)]
        previous = entries[entries.index(node) - 1] if node is not entries[0] else None
        comma = NEXT_COMMA.match(self.text, node.end)
        comma_before = NEXT_COMMA.match(self.text, previous.end) if previous else None
        ending = self._ending_if_alone(start, node.end)
        if ending and ending["comma"]:
            return [self._span_of_lines(start, node.end)]
        if previous and "\n" not in self.text[previous.end : start]:
            return [(previous.end, node.end)]
        if adjacent := ADJACENT_COMMA.match(self.text, node.end):
            return [(start, adjacent.end())]
        own = self._span_of_lines(start, node.end) if ending else (start, node.end)
        separator = comma or comma_before
        return [own, (separator.end() - 1, separator.end())] if separator else [own]

    def _span_of_section(self, table: Node, with_body: bool) -> tuple[int, int]:
        """Return the text to cut for a heading, with the blank line before it."""
        start, end = self._span_of_lines(
            table.start, self.document.section_ends[table] if with_body else table.end
        )
        if self.text.endswith("\n", 0, start):
            start -= len(self._line_break)
        return start, end

    def _has_other_comments(self, bracketed: Node, leaving: Node) -> bool:
        """Return whether brackets hold a comment besides the one on the line of the value that is leaving."""
        if not bracketed.is_flow:
            return False
        around = (
            self.text[bracketed.start : leaving.start]
            + self.text[self._line_end(leaving.end) : bracketed.end]
        )
        return "#" in around


def _descend(node: Node, keys: Sequence[str]) -> tuple[Node, Sequence[str]]:
    """Follow the keys as far as they exist. Return the node reached and the keys that are missing."""
    child = node.child(keys[0].lower()) if keys else None
    return _descend(child, keys[1:]) if child else (node, keys)


def _keys_of(node: Node) -> list[str]:
    return [each.key.value for each in node.lineage() if each.key]


def _dotted(keys: Sequence[str]) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _written(key) for key in keys)


def _written(value: Value, literal: bool = False) -> str:
    """Return a value on one line. A string takes single quotes if `literal`, or to spare backslashes."""
    if isinstance(value, str) and (literal or '"' in value) and "'" not in value and value.isprintable():
        return f"'{value}'"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_dotted([key])} = {_written(inner)}" for key, inner in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    return f"[{', '.join(map(_written, value))}]"
