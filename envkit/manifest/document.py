"""Parse a YAML file into a tree that knows where each value stands. The readers and the editors share it.

Scalars stay the text that was typed, so 14.10 never becomes the number 14.1.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Literal

import yaml
from packaging.utils import canonicalize_name

from envkit.errors import InputError, did_you_mean
from envkit.manifest.model import EVERYWHERE, Scope
from envkit.manifest.selectors import scope_of, selector_in
from envkit.origin import Origin
from envkit.secrets import HIDDEN, excerpt

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
BYTE_ORDER_MARK = "\ufeff"

_NULLS = ("", "~", "null", "Null", "NULL")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_PASTING_MISTAKES = {
    "\xa0": "There is a non-breaking space here or on the line before: type a plain one",
    "```": "The ``` lines are Markdown: delete them",
}


def read_text(path: Path, shown: str) -> str:
    """Read a user's file as UTF-8, or as UTF-16 if it has that byte-order mark. Errors call it `shown`."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {shown}", error.strerror or "", "Check the path.") from error
    if len(raw) > MAX_BYTES:
        raise InputError(f"{shown} is too large", "The limit is 1 MB.", "Check that it is the right file.")
    return decode(raw, shown)


def decode(raw: bytes, shown: str = "the manifest") -> str:
    """Return a file's text without its byte-order mark."""
    return raw.decode(encoding_of(raw, shown)).removeprefix(BYTE_ORDER_MARK)


def encoding_of(raw: bytes, shown: str = "the manifest") -> str:
    """Return the encoding that YAML gives these bytes, or refuse them if they are not text."""
    try:
        return yaml.reader.Reader(raw).encoding or "utf-8"
    except yaml.reader.ReaderError as error:
        line = raw.count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{shown}:{line}: the file is not plain UTF-8 or UTF-16 text",
            f"At position {error.position}: {error.reason}.",
            "Save it as UTF-8.",
        ) from None


def yaml_error(error: yaml.YAMLError, shown: str, text: str, hint: str) -> InputError:
    """Reword the parser's error to quote the line, without its secrets, and to name a likely cause."""
    mark = getattr(error, "problem_mark", None)
    lines = text.splitlines()
    if conflict := conflict_error(text, shown, hint):
        return conflict
    if mark is None or not lines:
        return InputError(f"{shown} is not valid YAML", str(error), hint)
    line = min(mark.line, len(lines) - 1)
    problem = " ".join(filter(None, (getattr(error, "problem", ""), getattr(error, "context", ""))))
    if "\t" in "".join(lines[max(line - 1, 0) : line + 1]):
        problem += ". YAML is indented with spaces, not tabs"
    problem += pasting_mistakes(lines, line)
    why = f"{quoted_line(lines, line)}\n{problem}."
    return InputError(f"{shown}:{line + 1}: this is not valid YAML", why, hint)


def pasting_mistakes(lines: list[str], number: int) -> str:
    """Return the sentences to add to a parser's error, if pasting has left something near its line."""
    nearby = "".join(lines[max(number - 1, 0) : number + 1])
    return "".join(f". {cause}" for sign, cause in _PASTING_MISTAKES.items() if sign in nearby)


def conflict_error(text: str, shown: str, hint: str) -> InputError | None:
    """Return the error for a text that holds git's merge conflict markers, or None if it has none."""
    marker = re.search(r"^(<{7}|={7}|>{7})( [^\r\n]*|(?=\r?$))", text, re.MULTILINE)
    if not marker:
        return None
    line = text.count("\n", 0, marker.start()) + 1
    return InputError(f"{shown}:{line}: the file holds merge conflict markers", marker[0], hint)


def quoted_line(lines: list[str], number: int) -> str:
    """Return a line for an error message, or nothing if it may continue a secret on the line before."""
    is_entry = re.match(r"\s*(- |[\w.-]+:(\s|$))", lines[number])
    before = lines[number - 1] if number and not is_entry else ""
    continues_secret = HIDDEN in excerpt(f"{before.rstrip(' |>-')} value")
    return "" if continues_secret else excerpt(lines[number])


class Document:
    """A YAML file's text and its tree. `TomlDocument` is the same for TOML."""

    SCALAR_HINT = "Put it in quotes if it holds a colon."
    LIST_HINT = "Start each entry with a dash and a space."
    MAPPING_FORM = "`key: value` lines"
    MAPPING_HINT = "Check the colons and the indentation."

    def __init__(self, text: str, shown: str = "the manifest", saved: str | None = None) -> None:
        """Errors call the file `shown`. For an unsaved edit, they count the lines of the `saved` text."""
        self.text, self.shown, self._saved = text, shown, saved
        self.root = self._parsed()

    def _parsed(self) -> "Node":
        text, shown = self.text, self.shown
        self.lines = text.splitlines()
        try:
            root = _TreeBuilder(self).build()
        except yaml.YAMLError as error:
            raise yaml_error(error, shown, text, "Fix that line, or the one before it.") from None
        if root is None:
            raise InputError(f"{shown} is empty", hint="List packages under `dependencies:`, or delete it.")
        if not root.is_mapping:
            why = "It has no `dependencies:` key."
            hint = f"If it lists requirements, make a manifest from it: `envkit init --from {shown}`."
            raise InputError(f"{shown} is not an environment file", why, hint)
        return root

    def origin(self, line: int) -> Origin:
        """Return the origin of a line, given its index from 0."""
        if self._saved is None:
            return Origin(self.shown, line + 1)
        if line in self._saved_lines:
            return Origin(self.shown, self._saved_lines[line] + 1)
        return Origin(self.shown, line + 1, is_new=True)

    @cached_property
    def _saved_lines(self) -> dict[int, int]:
        """Map the index of each unchanged line to its index in the saved text."""
        matcher = SequenceMatcher(None, (self._saved or "").splitlines(), self.lines)
        blocks = matcher.get_matching_blocks()
        return {new + step: old + step for old, new, size in blocks for step in range(size)}


@dataclass(eq=False, repr=False)
class Node:
    """A value in a Document. Methods that take `what` use it to name the value in an error."""

    document: Document
    kind: Literal["scalar", "list", "mapping", "alias"]
    start: int
    end: int
    line: int
    """The index, from 0, of the line on which it starts."""
    value: str = ""
    """A scalar's text."""
    is_empty: bool = False
    """Whether it is YAML's null, as after a key with no value."""
    is_flow: bool = False
    """Whether it is a list or a mapping in brackets."""
    is_shared: bool = False
    """Whether it is an alias, or an alias repeats it."""
    anchored: "Node | None" = None
    """The node that an alias repeats."""
    key: "Node | None" = None
    """Its key, if its parent is a mapping."""
    parent: "Node | None" = None
    children: "list[Node]" = field(default_factory=list)
    """A list's items or a mapping's values, as written. `items` and `pairs` also follow aliases."""

    @property
    def is_mapping(self) -> bool:
        return self.kind == "mapping"

    @property
    def is_list(self) -> bool:
        return self.kind == "list"

    @property
    def in_flow(self) -> bool:
        """Whether it stands inside brackets."""
        return bool(self.parent and self.parent.is_flow)

    @property
    def name(self) -> str:
        """Its key in lower case, or nothing for a list's item."""
        return self.key.value.strip().lower() if self.key else ""

    @property
    def entry_start(self) -> int:
        """Where its key starts, or the node itself if it has none."""
        return self.key.start if self.key else self.start

    @property
    def origin(self) -> Origin:
        return self.document.origin(self.line)

    @property
    def selector(self) -> str | None:
        """The `# [selector]` on the line where it starts."""
        lines = self.document.lines
        return selector_in(lines[self.line]) if self.line < len(lines) else None

    @property
    def scope(self) -> Scope:
        """The machines that its selector allows."""
        selector = self.selector
        return scope_of(selector, self.origin) if selector else EVERYWHERE

    def child(self, name: str) -> "Node | None":
        """Return the value that this mapping itself writes under a key."""
        return next((child for child in self.children if child.name == name), None)

    def lineage(self) -> "list[Node]":
        """Return the nodes from the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def walk(self) -> "Iterator[Node]":
        """Yield its key, itself and all that it holds, in the order of the text."""
        if self.key:
            yield from self.key.walk()
        yield self
        for child in self.children:
            yield from child.walk()

    def error(self, what: str, why: str = "", hint: str = "") -> InputError:
        """Return an error that points at this node's line."""
        return InputError(f"{self.origin}: {what}", why, hint)

    def text(self, what: str) -> str:
        """Return a scalar's text, and refuse any other kind of node."""
        if self.kind != "scalar":
            raise self.error(f"{what} must be a single value", hint=self.document.SCALAR_HINT)
        if _NOT_TEXT.search(self.value):
            raise self.error(f"{what} holds a character that is not text", hint="Remove it.")
        return "" if self.is_empty else self.value

    def word(self, what: str) -> str:
        """Return a scalar's text, trimmed and in lower case."""
        return self.text(what).strip().lower()

    def flag(self, what: str) -> bool:
        """Read a scalar as true or false."""
        value = yaml.constructor.SafeConstructor.bool_values.get(self.word(what))
        if value is None:
            raise self.error(f"{what} is '{excerpt(self.value)}'", hint="Write true or false.")
        return bool(value)

    def day(self, what: str) -> str:
        """Read a scalar as a date, and return it as YYYY-MM-DD."""
        try:
            return date.fromisoformat(self.word(what)).isoformat()
        except ValueError:
            hint = "Write it as 2026-12-20."
            raise self.error(f"'{excerpt(self.value)}' is not a date", hint=hint) from None

    def package_name(self) -> str:
        """Read a scalar as a package's name, and return its canonical form."""
        name = self.word("a package")
        if not re.fullmatch(r"\w([\w.-]*[a-z0-9])?", name, re.ASCII):
            raise self.error(f"'{excerpt(self.value)}' is not a package's name", hint="Write the name alone.")
        return canonicalize_name(name)

    def items(self, what: str) -> list["Node"]:
        """Return a list's items, leaving out the empty ones."""
        if not self.is_list and not self.is_empty:
            raise self.error(f"{what} must be a list", hint=self.document.LIST_HINT)
        nodes = [child.anchored or child for child in self.children]
        return [node for node in nodes if not node.is_empty]

    def one_or_more(self, what: str) -> list["Node"]:
        """Return a list's items, or a single value as a list of one."""
        return self.items(what) if self.is_list or self.is_empty else [self]

    def pairs(self, what: str) -> list[tuple["Node", "Node"]]:
        """Return a mapping's keys and values, followed by those that `<<:` merges in."""
        if not self.is_mapping and not self.is_empty:
            raise self.error(f"{what} must be {self.document.MAPPING_FORM}", hint=self.document.MAPPING_HINT)
        found, bases = [], []
        for child in self.children:
            assert child.key
            key, value = child.key.anchored or child.key, child.anchored or child
            if key.text("a key") == "<<":
                bases += value.one_or_more(what)
            else:
                found.append((key, value))
        for base in bases:
            taken = {key.value for key, _ in found}
            found += [(key, value) for key, value in base.pairs(what) if key.value not in taken]
        return found

    def mapping(self, what: str, known: Collection[str] | None = None) -> dict[str, "Node"]:
        """Return a mapping's values by their keys in lower case. Refuse a repeated or an unknown key."""
        found: dict[str, Node] = {}
        for key, value in self.pairs(what):
            name = key.word("a key")
            if name in found:
                raise key.error(f"'{excerpt(name)}' appears twice in {what}", hint="Join the two into one.")
            if known is not None and name not in known:
                hint = f"{did_you_mean(name, known)}The keys are: {', '.join(known)}."
                raise key.error(f"unknown key '{excerpt(key.value)}' in {what}", hint=hint)
            found[name] = value
        return found


Section = dict[str, Node]
"""A mapping's values by key, as `Node.mapping` returns them."""


def listed_under(section: Section, key: str) -> list[Node]:
    """Return the value or the list of values under a key, or none if the key is absent."""
    return section[key].one_or_more(key) if key in section else []


def pairs_under(section: Section, key: str) -> list[tuple[Node, Node]]:
    """Return the pairs of the mapping under a key, or none if the key is absent."""
    return section[key].pairs(key) if key in section else []


class _TreeBuilder:
    """Builds the nodes from the parser's events. It refuses deep nesting and alias bombs as it goes."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._events = yaml.parse(document.text, LOADER)
        self._anchors: dict[str, tuple[Node, int]] = {}
        """Each anchor's node, and the number of values that an alias to it stands for."""
        self._values = 0

    def build(self) -> Node | None:
        """Return the root, or None for a file with no value in it."""
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent) and root:
                raise _syntax_error("a second document starts here", event)
            if isinstance(event, yaml.NodeEvent):
                root = self._node(event, depth=0)
        return root

    def _node(self, event: yaml.Event, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent) and event.start_mark and event.end_mark
        node = Node(
            self._document, "scalar", event.start_mark.index, event.end_mark.index, event.start_mark.line
        )
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _syntax_error("found undefined alias", event)
            anchored, size = self._anchors[event.anchor]
            node.kind, node.anchored = "alias", anchored
            node.is_shared = anchored.is_shared = True
            self._count(size, depth, node)
            return node

        values_before = self._values
        self._count(1, depth, node)
        if event.anchor:
            self._anchors[event.anchor] = (node, MAX_VALUES)  # an alias inside the node would never end
        if isinstance(event, yaml.ScalarEvent):
            node.value = event.value
            is_untagged_null = event.implicit[0] and event.value in _NULLS
            node.is_empty = is_untagged_null or event.tag == "tag:yaml.org,2002:null"
            # A block scalar's span takes in the line breaks after it.
            node.end = node.start + len(self._document.text[node.start : node.end].rstrip())
        elif isinstance(event, yaml.CollectionStartEvent):
            node.kind = "list" if isinstance(event, yaml.SequenceStartEvent) else "mapping"
            node.is_flow = bool(event.flow_style)
            self._read_children(node, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (node, self._values - values_before)
        return node

    def _read_children(self, node: Node, depth: int) -> None:
        # The `pip: [six]` of `[python, pip: [six]]` is a flow mapping with no brackets of its own.
        has_brackets = node.is_flow and node.end > node.start and self._document.text[node.end - 1] in "[{"
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                assert event.start_mark
                node.end = event.start_mark.index + 1 if has_brackets else node.children[-1].end
                return
            child = self._node(event, depth)
            if node.is_mapping:
                key, child = child, self._node(next(self._events), depth)
                child.key = key
            child.parent = node
            node.children.append(child)

    def _count(self, values: int, depth: int, node: Node) -> None:
        self._values += values
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise node.error(
                "the file is too deeply nested or too large",
                f"The limits are {MAX_DEPTH} levels, and {MAX_VALUES:,} values once aliases are expanded.",
                "Write the entries out as plain lists.",
            )


def _syntax_error(problem: str, event: yaml.Event) -> yaml.YAMLError:
    assert event.start_mark
    mark = yaml.Mark("", event.start_mark.index, event.start_mark.line, event.start_mark.column, None, 0)
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
