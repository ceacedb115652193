"""Make one change to an environment.yml. `edits` describes each function."""

from collections.abc import Sequence
from functools import lru_cache

from envkit.manifest.declared_targets import target_entries
from envkit.manifest.dependencies import list_items
from envkit.manifest.document import Node, Section, listed_under, pairs_under
from envkit.manifest.editing.line import TOP, Line, Place, declared_target
from envkit.manifest.editing.meaning import Keys, Statement, checked, statements_in
from envkit.manifest.editing.yaml_editor import Value, YamlEditor
from envkit.manifest.selectors import scope_of_comment
from envkit.targets.target import canonical_name


def lines_of(raw: bytes) -> list[Line]:
    top = _editor(raw).root.mapping("the manifest")
    settings = _settings(top)
    lists = [(top.get("dependencies"), TOP)]
    lists += [(value, Place(group=key.word("a group"))) for key, value in pairs_under(settings, "groups")]
    for name, own in target_entries(settings):
        if own:
            lists.append(
                (own.mapping("a target").get("dependencies"), Place(target=canonical_name(name.value)))
            )
    return [
        Line(item.manager, item.node.value, place, item)
        for node, place in lists
        if node
        for item in list_items(node)
    ]


def add_line(raw: bytes, manager: str, text: str, place: Place, comment: str) -> bytes:
    added = Statement((*place.keys, manager), text, scope_of_comment(comment))
    before = editor = _editor(raw)
    start, keys = editor.root, list(place.keys)
    if place.target:
        name, own = declared_target(_settings(editor.root.mapping("the manifest")), place.target)
        if own is None:
            editor = editor.replace(name, {name.value: {}})
            own = editor.counterpart(name).children[0]
        start, keys = own, ["dependencies"]
    node, missing = _descend(start, keys)
    item: Value = {"pip": [text]} if manager == "pip" else text
    if missing:
        after = editor.insert(node, _nested(missing, [item]), comment)
    elif manager == "conda":
        after = editor.insert(node, [item], comment, after=_last_conda_package(node))
    elif block := _pip_block_for_all_machines(node):
        after = editor.insert(block, [text], comment)
    else:
        after = editor.insert(node, [item], comment)
    return checked(before, after, added=[added])


def replace_line(raw: bytes, line: Line, text: str, comment: str) -> bytes:
    before = _editor(raw)
    after = before.replace(line.item.node, text, comment)
    return checked(before, after, added=[line.statement._replace(text=text)], removed=[line.statement])


def remove_line(raw: bytes, line: Line) -> bytes:
    before = _editor(raw)
    after = before.remove(line.item.node, _must_stay)
    if line.place.target:
        after = _with_bare_name(after, line.place.target)
    return checked(before, after, removed=[line.statement])


def add_to_setting(raw: bytes, keys: Sequence[str], text: str, comment: str) -> bytes:
    path = ("envkit", *keys)
    added = Statement(path, text, scope_of_comment(comment))
    before = editor = _editor(raw)
    node, missing = _descend(editor.root, path)
    if not missing and added in statements_in(node.anchored or node, path):
        return raw
    if not missing and node.kind == "scalar" and not node.is_empty:
        editor = editor.replace(node, [node.value])
        node = editor.counterpart(node)
    return checked(before, editor.insert(node, _nested(missing, [text]), comment), added=[added])


def remove_from_setting(raw: bytes, keys: Sequence[str], text: str) -> bytes:
    return _remove_item(raw, ("envkit", *keys), text)


def remove_channel(raw: bytes, name: str) -> bytes:
    return _remove_item(raw, ("channels",), name)


def set_setting(raw: bytes, keys: Sequence[str], text: str, comment: str) -> bytes:
    path = ("envkit", *keys)
    before = _editor(raw)
    node, missing = _descend(before.root, path)
    if missing:
        after, removed = before.insert(node, _nested(missing, text), comment), []
    else:
        after, removed = before.replace(node, text, comment), list(statements_in(node, path))
    return checked(before, after, added=[Statement(path, text)], removed=removed)


@lru_cache(maxsize=2)
def _editor(raw: bytes) -> YamlEditor:
    """Return an editor of these bytes. Callers list the lines and then edit one, which takes one parse."""
    return YamlEditor.of(raw)


def _settings(top: Section) -> Section:
    return top["envkit"].mapping("envkit:") if "envkit" in top else {}


def _remove_item(raw: bytes, keys: Keys, text: str) -> bytes:
    before = _editor(raw)
    node, missing = _descend(before.root, keys)
    items = [] if missing else (node.anchored or node).one_or_more(keys[-1])
    for item in items:
        if item.value == text:
            return checked(before, before.remove(item, _must_stay), removed=statements_in(item, keys))
    return raw


def _descend(node: Node, keys: Sequence[str]) -> tuple[Node, Sequence[str]]:
    """Follow the keys as far as they exist. Return the node reached and the keys that are missing."""
    if not keys:
        return node, keys
    if child := node.child(keys[0]):
        return _descend(child, keys[1:])
    merged = node.child("<<")
    # A new key would hide a merged one. Returning the alias makes the editor refuse.
    return (merged if merged and node.parent else node), keys


def _nested(keys: Sequence[str], value: Value) -> Value:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _last_conda_package(dependencies: Node) -> Node | None:
    """Return the item that a new conda line should follow, which keeps `pip` next to its block."""
    packages = [node for node in dependencies.children if node.value not in ("pip", "")]
    return packages[-1] if packages else None


def _pip_block_for_all_machines(dependencies: Node) -> Node | None:
    """Return the last `pip:` block that no selector limits."""
    for item in reversed(dependencies.children):
        block = item.child("pip")
        if block and not item.selector:
            return block
    return None


def _with_bare_name(editor: YamlEditor, target: str) -> YamlEditor:
    """Write `{m1: {}}` in a list of targets as `m1`, which `add_line` turned into that."""
    for item in listed_under(_settings(editor.root.mapping("the manifest")), "targets"):
        if item.is_flow and item.key is None and len(item.children) == 1:
            settings = item.children[0]
            is_unused = settings.is_mapping and not settings.children and not settings.is_shared
            if is_unused and settings.key and canonical_name(settings.name) == target:
                return editor.replace(item, settings.key.value)
    return editor


def _must_stay(node: Node) -> bool:
    """Return whether a collection means something even when it is empty."""
    targets = [own for _, own in target_entries(_settings(node.document.root.mapping("the manifest"))) if own]
    path = [each.name for each in node.lineage()[1:]]
    if path[:-1] == ["envkit", "groups"]:
        named = [group for own in targets for group in listed_under(own.mapping("a target"), "groups")]
        return any(group.word("a group") == node.name for group in named)
    return path == ["dependencies"] or node in targets
