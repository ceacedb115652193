"""YAML as text with line numbers. Scalars stay as typed, so 14.10 is never the number 14.1."""

import re
from collections.abc import Collection
from datetime import date
from pathlib import Path

import yaml
from packaging.utils import canonicalize_name

from envkit.errors import InputError, did_you_mean
from envkit.manifest.model import Scope
from envkit.manifest.selectors import is_selector, scope_of
from envkit.secrets import excerpt

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
_LONGEST_COMMENT = 500

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PASTED = {
    "\t": "YAML is indented with spaces, not tabs",
    "\xa0": "There is a non-breaking space here or on the line before: type a plain one",
    "```": "The ``` lines are Markdown: delete them",
}
_SELECTOR = re.compile(r"\s#\s*\[([^\[\]]{1,200})\]\s*(?:#|$)")


def read_text(path: Path, shown: str) -> str:
    """A user's file, decoded by the YAML library: UTF-8, or UTF-16 with its byte-order mark."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {shown}", error.strerror or "", "Check the path.") from error
    if len(raw) > MAX_BYTES:
        raise InputError(f"{shown} is too large", "The limit is 1 MB.", "Check that it is the right file.")
    return _decoded(raw, shown)


def _decoded(raw: bytes, shown: str) -> str:
    try:
        reader = yaml.reader.Reader(raw)
        return raw.decode(reader.encoding or "utf-8").removeprefix("\ufeff")
    except yaml.reader.ReaderError as error:
        line = raw.count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{shown}:{line}: the file is not plain UTF-8 or UTF-16 text",
            f"At position {error.position}: {error.reason}.",
            "Save it as UTF-8.",
        ) from None


def yaml_error(error: yaml.YAMLError, shown: str, text: str, hint: str) -> InputError:
    mark = getattr(error, "problem_mark", None)
    lines = text.splitlines()
    if marker := re.search(r"^(<{7}|={7}|>{7})( |\r?$)", text, re.MULTILINE):
        line = text.count("\n", 0, marker.start()) + 1
        return InputError(f"{shown}:{line}: the file holds merge conflict markers", lines[line - 1], hint)
    if mark is None or not lines:
        return InputError(f"{shown} is not valid YAML", str(error), hint)
    line = min(mark.line, len(lines) - 1)
    problem = " ".join(filter(None, (getattr(error, "problem", ""), getattr(error, "context", ""))))
    nearby = "".join(lines[max(line - 1, 0) : line + 1])
    problem += "".join(f". {cause}" for sign, cause in _PASTED.items() if sign in nearby)
    return InputError(
        f"{shown}:{line + 1}: this is not valid YAML", f"{excerpt(lines[line])}\n{problem}.", hint
    )


def check_limits(text: str, shown: str, max_values: int = MAX_VALUES) -> None:
    """Refuse deep nesting and alias bombs from the event stream, before anything is built from them."""
    total = 0
    open_nodes: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            sizes[event.anchor] = max_values  # until it is closed, an alias to it would never end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = total - start
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_nodes) > MAX_DEPTH or total > max_values:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(
                f"{shown}:{line}: the file is too deeply nested or too large",
                f"The limits are {MAX_DEPTH} levels, and {max_values:,} values once aliases are expanded.",
                "Write the entries out as plain lists.",
            )


def selector_in(line: str) -> str | None:
    found = _SELECTOR.search(line[-_LONGEST_COMMENT:])
    return found[1] if found and is_selector(found[1]) else None


class Node:
    def __init__(self, node: yaml.Node, shown: str, lines: list[str]) -> None:
        self._node, self._shown, self._lines = node, shown, lines

    @classmethod
    def load(cls, path: Path, shown: str, content: bytes | None = None) -> "Node":
        text = read_text(path, shown) if content is None else _decoded(content, shown)
        try:
            check_limits(text, shown)
            root = yaml.compose(text, LOADER)
        except yaml.YAMLError as error:
            raise yaml_error(error, shown, text, "Fix that line, or the one before it.") from None
        if root is None:
            raise InputError(f"{shown} is empty", hint="List packages under `dependencies:`, or delete it.")
        if not isinstance(root, yaml.MappingNode):
            why = "It has no `dependencies:` key."
            hint = f"If it lists requirements, make a manifest from it: `envkit init --from {shown}`."
            raise InputError(f"{shown} is not an environment file", why, hint)
        return cls(root, shown, text.splitlines())

    @property
    def origin(self) -> str:
        return f"{self._shown}:{self._node.start_mark.line + 1}"

    @property
    def span(self) -> tuple[int, int]:
        """Where it starts and ends in the file's text."""
        return self._node.start_mark.index, self._node.end_mark.index

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self._node, yaml.SequenceNode)

    @property
    def is_empty(self) -> bool:
        return self._node.tag.endswith(":null")

    def error(self, what: str, why: str = "", hint: str = "") -> InputError:
        return InputError(f"{self.origin}: {what}", why, hint)

    def text(self, what: str) -> str:
        if not isinstance(self._node, yaml.ScalarNode):
            raise self.error(f"{what} must be a single value", hint="Put it in quotes if it holds a colon.")
        value: str = "" if self.is_empty else self._node.value
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]", value):
            raise self.error(f"{what} holds a character that is not text", hint="Remove it.")
        return value

    def word(self, what: str) -> str:
        return self.text(what).strip().lower()

    def flag(self, what: str) -> bool:
        value = yaml.constructor.SafeConstructor.bool_values.get(self.word(what))
        if value is None:
            raise self.error(f"{what} is '{self.text(what)}'", hint="Write true or false.")
        return bool(value)

    def day(self, what: str) -> str:
        try:
            return date.fromisoformat(self.word(what)).isoformat()
        except ValueError:
            raise self.error(
                f"'{self.text(what)[:200]}' is not a date", hint="Write it as 2026-12-20."
            ) from None

    def package_name(self) -> str:
        name = self.word("a package")
        if not re.fullmatch(r"\w([\w.-]*[a-z0-9])?", name, re.ASCII):
            hint = "Write the name alone."
            raise self.error(f"'{self.text('a package')[:200]}' is not a package's name", hint=hint)
        return canonicalize_name(name)

    def items(self, what: str) -> list["Node"]:
        if not self.is_list and not self.is_empty:
            raise self.error(f"{what} must be a list", hint="Start each entry with a dash and a space.")
        nodes = [self._child(node) for node in self._node.value] if self.is_list else []
        return [node for node in nodes if not node.is_empty]

    def one_or_more(self, what: str) -> list["Node"]:
        return self.items(what) if self.is_list or self.is_empty else [self]

    def pairs(self, what: str) -> list[tuple["Node", "Node"]]:
        if self.is_empty:
            return []
        if not self.is_mapping:
            hint = "Check the colons and the indentation."
            raise self.error(f"{what} must be `key: value` lines", hint=hint)
        pairs = [(self._child(key), self._child(value)) for key, value in self._node.value]
        found = [(key, value) for key, value in pairs if key.text("a key") != "<<"]
        for merged in (value for key, value in pairs if key.text("a key") == "<<"):
            for base in merged.one_or_more(what):
                taken = {key.text("a key") for key, _ in found}
                found += [(key, value) for key, value in base.pairs(what) if key.text("a key") not in taken]
        return found

    def mapping(self, what: str, known: Collection[str] | None = None) -> dict[str, "Node"]:
        found: dict[str, Node] = {}
        for key, value in self.pairs(what):
            name = key.word("a key")
            if name in found:
                raise key.error(f"'{name}' appears twice in {what}", hint="Join the two into one.")
            if known is not None and name not in known:
                hint = f"{did_you_mean(name, known)}The keys are: {', '.join(known)}."
                raise key.error(f"unknown key '{name}' in {what}", hint=hint)
            found[name] = value
        return found

    def scope(self, within: Scope) -> Scope:
        """Those of `within` that a `# [selector]` comment on this line leaves."""
        number = self._node.start_mark.line
        line = self._lines[number] if number < len(self._lines) else ""
        selector = selector_in(line)
        return within & scope_of(selector, self.origin) if selector else within

    def _child(self, node: yaml.Node) -> "Node":
        return Node(node, self._shown, self._lines)
