"""Insert, replace and remove values in a YAML file's text, in the style that it has.

Removing undoes inserting, down to the collections that were made for the value. So that it can tell those
from the user's own empty ones, a blank is filled as `[ x ]`, and a `[]` inside brackets as `[x,]`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import yaml

from envkit.errors import InputError
from envkit.manifest.editing.outline import Part, outline
from envkit.manifest.starter import yaml_scalar as scalar

Value = str | list["Value"] | dict[str, "Value"]
_BOM = "\ufeff"
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_ENDS_LINE = re.compile(r"[ \t]*(,?)[ \t]*(#.*)?")


@dataclass(frozen=True)
class Source:
    text: str
    encoding: str
    bom: str

    @classmethod
    def of(cls, raw: bytes) -> "Source":
        encoding = yaml.reader.Reader(raw).encoding or "utf-8"
        text = raw.decode(encoding)
        return cls(text.removeprefix(_BOM), encoding, _BOM if text.startswith(_BOM) else "")

    def to_bytes(self) -> bytes:
        return (self.bom + self.text).encode(self.encoding)

    @cached_property
    def root(self) -> Part:
        return outline(self.text)

    def line_number(self, part: Part) -> int:
        return len(re.findall(r"\r\n?|\n", self.text[: part.entry_start])) + 1

    def rest_of_line(self, index: int) -> str:
        return self.text[index : self._line_end(index)]

    def replace(self, part: Part, value: Value, comment: str = "") -> "Source":
        self._check_editable(part)
        written = flow(value) if part.in_flow or not isinstance(value, str) else scalar(value)
        if part.start == part.end:
            written = f" {written}" if ":" in self.text[part.entry_start : part.start] else f": {written}"
        return self._commented(part.end, comment)._splice(part.start, part.end, written)

    def insert(self, into: Part, entry: Value, comment: str = "", after: Part | None = None) -> "Source":
        """`entry` is a list of one item, or a mapping of one key. It goes last, unless `after` is given."""
        self._check_editable(into)
        if into.is_blank:
            written = flow(entry)
            filled = self.replace(into, entry, comment)
            start = into.within(filled.root).start
            return filled._splice(start, start + len(written), f"{written[0]} {written[1:-1]} {written[-1]}")
        if into.is_flow:
            return self._insert_in_flow(into, flow(entry)[1:-1], comment, after)
        last = after or into.children[-1]
        return self._add_lines(last.end, self._column(self._opening(last)), self._block(entry), comment)

    def fill(self, blank: Part, entry: Value, comment: str = "") -> "Source":
        """As `insert`, for a blank whose key is never removed."""
        if blank.in_flow or blank.start < blank.end or not blank.key:
            return self.insert(blank, entry, comment)
        self._check_editable(blank)
        column = self._column(blank.key.start) + self._indent(entry)
        return self._add_lines(blank.end, column, self._block(entry), comment)

    def remove(self, part: Part, stays: Callable[[Part], bool]) -> "Source":
        """Also the collections that this leaves empty, up to one that `stays`."""
        self._check_editable(part)
        parent = part.parent
        assert parent
        if len(parent.children) > 1:
            return self._cut(part)
        if parent.is_flow:
            before, after = self.text[parent.start : part.entry_start], self.text[part.end : parent.end]
            if re.fullmatch(r"[\[{] ", before) and re.fullmatch(r" [\]}]", after) and parent.key:
                return self._splice(len(self.text[: parent.start].removesuffix(" ")), parent.end, "")
            is_own = after.startswith(",") or not (parent.in_flow or parent.key is None)
            return self._cut(part) if is_own or stays(parent) else self.remove(parent, stays)
        if stays(parent):
            return self._cut(part)
        if parent.key is None:  # it shares its first line with the dash before it
            return self.remove(parent, stays)
        # In two steps, which keeps the comments between the key and its entry.
        emptied = self._cut(part)
        return emptied.remove(parent.within(emptied.root), stays)

    def _insert_in_flow(self, into: Part, written: str, comment: str, after: Part | None) -> "Source":
        if not into.children:
            inside = self.text.index("[" if into.kind == "list" else "{", into.start) + 1
            written += "," if into.in_flow else ""
            return self._commented(inside, comment)._splice(inside, inside, written)
        last = after or into.children[-1]
        if ending := self._alone_on_its_lines(last):
            column, comma = self._column(last.entry_start), ending[1]
            added = self._add_lines(last.end, column, [written + comma], comment)
            return added if comma else added._splice(last.end, last.end, ",")
        return self._commented(last.end, comment)._splice(last.end, last.end, f", {written}")

    def _cut(self, part: Part) -> "Source":
        assert part.parent
        siblings = part.parent.children
        place = siblings.index(part)
        previous, following = siblings[:place][-1:], siblings[place + 1 :][:1]
        start = self._opening(part)
        if not part.in_flow:
            if following and self._line_before(start).strip():
                return self._splice(start, self._opening(following[0]), "")
            return self._cut_lines(start, part.end)
        if ending := self._alone_on_its_lines(part):
            cut = self._cut_lines(start, part.end)
            if previous and not ending[1] and not following and self.text[previous[0].end] == ",":
                return cut._splice(previous[0].end, previous[0].end + 1, "")
            return cut
        if previous and "#" not in self.text[previous[0].end : start]:
            return self._splice(previous[0].end, part.end, "")
        comma = re.match(r"\s*,[ \t]*", self.text[part.end :])
        return self._splice(start, part.end + (comma.end() if comma else 0), "")

    def _check_editable(self, part: Part) -> None:
        if shared := next((each for each in part.lineage() if each.is_shared), None):
            raise InputError(
                f"line {self.line_number(shared)} of the manifest is shared through a YAML anchor",
                "A change there would also change the other places that use it.",
                "Edit the manifest by hand, then run `envkit lock`.",
            )

    def _block(self, value: Value) -> list[str]:
        if isinstance(value, str):
            return [scalar(value)]
        if isinstance(value, list):
            first, *others = self._block(value[0])
            return [f"- {first}", *(f"  {line}" for line in others)]
        ((key, inner),) = value.items()
        if isinstance(inner, str):
            return [f"{scalar(key)}: {scalar(inner)}"]
        margin = " " * self._indent(inner)
        return [f"{scalar(key)}:", *(margin + line for line in self._block(inner))]

    def _indent(self, value: Value) -> int:
        """How far this file sets in a list or a mapping under its key."""
        kind = "list" if isinstance(value, list) else "mapping"
        for part in self.root.children:
            if part.kind == kind and not part.is_flow and part.key:
                return self._column(self._opening(part.children[0])) - self._column(part.key.start)
        return 2

    def _opening(self, part: Part) -> int:
        """Where its entry starts, with the dash of a list's item."""
        if part.key or part.in_flow:
            return part.entry_start
        dashes = re.finditer(r"(?:^|(?<=[\r\n])) *(-)(?=\s|$)", self.text[: part.start])
        return [*dashes][-1].start(1)

    def _alone_on_its_lines(self, part: Part) -> re.Match[str] | None:
        """If it is, the comma and the comment after it."""
        if self._line_before(part.entry_start).strip():
            return None
        return _ENDS_LINE.fullmatch(self.rest_of_line(part.end))

    def _add_lines(self, after: int, column: int, lines: list[str], comment: str) -> "Source":
        ending = re.search(r"\r\n?|\n", self.text)
        margin = (ending[0] if ending else "\n") + " " * column
        end = self._line_end(after)
        return self._splice(end, end, "".join(margin + line for line in lines) + _comment(comment))

    def _cut_lines(self, start: int, end: int) -> "Source":
        """With the line break before them, since the last line may have none after it."""
        before = self.text[: start - self._column(start)].removesuffix("\n").removesuffix("\r")
        return self._splice(len(before), self._line_end(end), "")

    def _commented(self, index: int, comment: str) -> "Source":
        return self._splice(self._line_end(index), self._line_end(index), _comment(comment))

    def _splice(self, start: int, end: int, written: str) -> "Source":
        return Source(self.text[:start] + written + self.text[end:], self.encoding, self.bom)

    def _line_before(self, index: int) -> str:
        return self.text[index - self._column(index) : index]

    def _column(self, index: int) -> int:
        return index - 1 - max(self.text.rfind("\n", 0, index), self.text.rfind("\r", 0, index))

    def _line_end(self, index: int) -> int:
        rest = _REST_OF_LINE.match(self.text, index)
        return rest.end() if rest else index


def flow(value: Value) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(inner)}" for key, inner in value.items()) + "}"
    return scalar(value, in_flow=True)


def _comment(text: str) -> str:
    words = "".join(letter if letter.isprintable() else " " for letter in text).split()
    return f"  # {' '.join(words)}" if words else ""
