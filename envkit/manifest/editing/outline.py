"""Where each value of a YAML file stands in its text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import yaml

from envkit.manifest.document import LOADER


@dataclass(eq=False)
class Part:
    kind: Literal["scalar", "list", "mapping", "alias"]
    start: int
    end: int
    text: str = ""
    is_flow: bool = False
    """Whether it is a collection in brackets."""
    is_shared: bool = False
    """Whether it is an alias, or an alias repeats it."""
    key: "Part | None" = None
    parent: "Part | None" = field(default=None, repr=False)
    children: "list[Part]" = field(default_factory=list)
    """A list's items, or a mapping's values."""

    @property
    def is_blank(self) -> bool:
        return self.kind == "scalar" and self.text in ("", "~", "null")

    @property
    def name(self) -> str:
        return self.key.text.strip().lower() if self.key else ""

    @property
    def entry_start(self) -> int:
        return self.key.start if self.key else self.start

    @property
    def in_flow(self) -> bool:
        return bool(self.parent and self.parent.is_flow)

    def get(self, name: str) -> "Part | None":
        return next((child for child in self.children if child.name == name), None)

    def lineage(self) -> "list[Part]":
        """From the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def within(self, root: "Part") -> "Part":
        """The part at the same place in a later outline."""
        if not self.parent:
            return root
        return self.parent.within(root).children[self.parent.children.index(self)]


def outline(text: str) -> Part:
    events = list(yaml.parse(text, LOADER))
    aliased = {event.anchor for event in events if isinstance(event, yaml.AliasEvent)}
    rest = iter(events[2:])
    return _part(next(rest), rest, text, aliased)


def _part(event: yaml.Event, rest: Iterator[yaml.Event], text: str, aliased: set[str | None]) -> Part:
    assert isinstance(event, yaml.NodeEvent)
    start, end = _span(event)
    part = Part("alias", start, end, is_shared=event.anchor in aliased)
    if isinstance(event, yaml.ScalarEvent):
        # A block scalar's span takes in the line breaks after it.
        part.kind, part.text, part.end = "scalar", event.value, start + len(text[start:end].rstrip())
    elif isinstance(event, yaml.CollectionStartEvent):
        part.kind = "list" if isinstance(event, yaml.SequenceStartEvent) else "mapping"
        part.is_flow = bool(event.flow_style)
        while not isinstance(following := next(rest), yaml.CollectionEndEvent):
            child = _part(following, rest, text, aliased)
            if part.kind == "mapping":
                key, child = child, _part(next(rest), rest, text, aliased)
                child.key = key
            child.parent = part
            part.children.append(child)
        closer = _span(following)
        is_closed = part.is_flow and text[end - 1] in "[{" and end > start
        part.end = closer[0] + 1 if is_closed else part.children[-1].end
    return part


def _span(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark
    return event.start_mark.index, event.end_mark.index
