"""A manifest's bytes to its bytes with one change. The manifest must be one that `read_manifest` accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from envkit.errors import InputError
from envkit.manifest.document import selector_in
from envkit.manifest.editing.outline import Part
from envkit.manifest.editing.source import Source, Value, flow
from envkit.targets.target import canonical_name


@dataclass(frozen=True)
class Place:
    """A group's list, a target's, or with neither the one at the top."""

    group: str = ""
    target: str = ""


TOP = Place()


@dataclass(frozen=True)
class Line:
    """Holds for the bytes that it was read from, and no others."""

    manager: str
    text: str
    place: Place
    number: int
    part: Part = field(compare=False, repr=False)


def lines_of(raw: bytes) -> list[Line]:
    """Every conda and pip line that the file itself holds."""
    source = Source.of(raw)

    def found(part: Part | None, manager: str, place: Place) -> Iterator[Line]:
        if part and part.kind == "scalar" and not part.is_blank:
            yield Line(manager, part.text, place, source.line_number(part), part)
        for child in part.children if part else ():
            yield from found(child, "pip" if child.name == "pip" else manager, place)

    groups = _setting(source, ["groups"])
    lists = [(source.root.get("dependencies"), TOP)]
    lists += [(group, Place(group=group.name)) for group in groups.children] if groups else []
    lists += [(part.get("dependencies"), Place(target=name)) for name, part in _targets(source)]
    return [line for part, place in lists for line in found(part, "conda", place)]


def add_line(raw: bytes, manager: str, text: str, place: Place = TOP, comment: str = "") -> bytes:
    source = Source.of(raw)
    item = _item(manager, text)
    start, keys = source.root, ["envkit", "groups", place.group] if place.group else ["dependencies"]
    if place.target:
        start = _declared(source, place.target)
        if start.kind == "scalar" and not start.is_blank:
            return source.replace(start, {start.text: {"dependencies": [item]}}, comment).to_bytes()
    part, missing = _descend(start, keys)
    if missing or not part.children:
        return _insert(source, part, _nested(missing, [item]), comment)
    if manager == "conda":
        plain = [child for child in part.children if child.kind == "scalar" and child.text not in ("pip", "")]
        return source.insert(part, [item], comment, after=plain[-1] if plain else None).to_bytes()
    for block in reversed([child.get("pip") for child in part.children]):
        if block and not selector_in(source.rest_of_line(block.entry_start)):
            return source.insert(block, [text], comment).to_bytes()
    return source.insert(part, [item], comment).to_bytes()


def replace_line(raw: bytes, line: Line, text: str, comment: str = "") -> bytes:
    """Its selector and its comment stay, and `comment` follows them."""
    return Source.of(raw).replace(line.part, text, comment).to_bytes()


def remove_line(raw: bytes, line: Line) -> bytes:
    """Also the `pip:` block, the group and the `envkit:` key, where nothing else is left in them."""
    source = Source.of(raw)
    for name, part in _targets(source):
        # What `add_line` makes of a target that is only a name.
        if name == line.place.target and part.key and (around := part.parent):
            was_name: Value = {part.key.text: {"dependencies": [_item(line.manager, line.text)]}}
            if source.text[around.start : around.end] == flow(was_name):
                return source.replace(around, part.key.text).to_bytes()
    return source.remove(line.part, lambda part: _stays(source, part)).to_bytes()


def add_to_setting(raw: bytes, keys: Sequence[str], text: str, comment: str = "") -> bytes:
    """One more item in a list under `envkit:`, such as ["constraints"] or ["imports", "also"]."""
    source = Source.of(raw)
    part, missing = _descend(source.root, ["envkit", *keys])
    if not missing and text in (each.text for each in (part, *part.children)):
        return raw
    if not missing and part.kind == "scalar" and not part.is_blank:
        return source.replace(part, [part.text, text], comment).to_bytes()
    return _insert(source, part, _nested(missing, [text]), comment)


def remove_from_setting(raw: bytes, keys: Sequence[str], text: str) -> bytes:
    source = Source.of(raw)
    part = _setting(source, keys)
    item = next((each for each in (part, *part.children) if each.text == text), None) if part else None
    return source.remove(item, lambda each: _stays(source, each)).to_bytes() if item else raw


def set_setting(raw: bytes, keys: Sequence[str], text: str, comment: str = "") -> bytes:
    """A single value under `envkit:`, such as ["exclude-newer"]."""
    source = Source.of(raw)
    part, missing = _descend(source.root, ["envkit", *keys])
    if missing:
        return _insert(source, part, _nested(missing, text), comment)
    return source.replace(part, text, comment).to_bytes()


def _item(manager: str, text: str) -> Value:
    return {"pip": [text]} if manager == "pip" else text


def _descend(part: Part, keys: list[str]) -> tuple[Part, list[str]]:
    """The deepest part that is there, and the keys that are not."""
    if keys and (child := part.get(keys[0])):
        return _descend(child, keys[1:])
    if keys and part.parent and (merged := part.get("<<")):  # a key of its own would hide the merged one
        return merged, keys
    return part, keys


def _nested(keys: Sequence[str], value: Value) -> Value:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _insert(source: Source, into: Part, entry: Value, comment: str) -> bytes:
    put = source.fill if into.is_blank and _stays(source, into) else source.insert
    return put(into, entry, comment).to_bytes()


def _setting(source: Source, keys: Sequence[str]) -> Part | None:
    part, missing = _descend(source.root, ["envkit", *keys])
    return None if missing else part


def _one_or_more(part: Part | None) -> list[Part]:
    return [] if part is None else part.children if part.kind == "list" else [part]


def _targets(source: Source) -> Iterator[tuple[str, Part]]:
    """Each target's settings, or its name where that stands alone."""
    for item in _one_or_more(_setting(source, ["targets"])):
        for part in item.children if item.kind == "mapping" else [item]:
            yield canonical_name(part.name if item.kind == "mapping" else part.text), part


def _declared(source: Source, name: str) -> Part:
    parts = [part for each, part in _targets(source) if each == name]
    if len(parts) != 1:
        raise InputError(
            f"the manifest declares {name} more than once"
            if parts
            else f"the manifest does not declare {name}",
            "A target's own lines go under its name.",
            "List it once under `envkit: targets:`.",
        )
    return parts[0]


def _stays(source: Source, part: Part) -> bool:
    """Whether it means something even when it is empty."""
    targets = [each for _, each in _targets(source)]
    named = {item.text.lower() for target in targets for item in _one_or_more(target.get("groups"))}
    path = [each.name for each in part.lineage()[1:]]
    is_named_group = path[:-1] == ["envkit", "groups"] and part.name in named
    return path == ["dependencies"] or is_named_group or any(_is_at(part, each) for each in targets)


def _is_at(one: Part, other: Part) -> bool:
    """Even where they are of two outlines, before and after an edit further on."""
    return one.entry_start == other.entry_start and one.name == other.name
