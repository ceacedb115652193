"""Check that an edit changed what it was meant to change, and nothing else.

A manifest is reduced to its statements: each value, under which keys it stands, and for which machines. Every
target's request, on every platform and accelerator and with any groups, follows from those alone.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from envkit.errors import InputError
from envkit.manifest.declared_targets import target_entries
from envkit.manifest.dependencies import list_items
from envkit.manifest.document import Node
from envkit.manifest.editing.yaml_editor import YamlEditor
from envkit.manifest.model import EVERYWHERE, Scope
from envkit.manifest.reader import TOP_KEYS
from envkit.secrets import excerpt
from envkit.targets.target import canonical_name

Keys = tuple[str, ...]
_LISTS_WITH_SELECTORS = (
    ("channels",),
    ("envkit", "constraints"),
    ("envkit", "overrides"),
    ("envkit", "exclude"),
)


class Statement(NamedTuple):
    keys: Keys
    """The path of keys to the value. For a dependency, its manager comes last."""
    text: str
    scope: Scope = EVERYWHERE


def checked(
    before: YamlEditor, after: YamlEditor, added: Iterable[Statement] = (), removed: Iterable[Statement] = ()
) -> bytes:
    """Return the edited file's bytes. Refuse if, read again, it differs by anything but those statements."""
    expected = Counter(statements(before.root))
    expected.update(added)
    expected.subtract(removed)
    try:
        found = Counter(statements(after.root))
    except InputError:
        raise cannot_edit("The result would not be a valid manifest.") from None
    for statement in [*expected, *found]:
        if expected[statement] != found[statement]:
            name = statement.keys[-1] if _is_variable(statement.keys[:-1]) else excerpt(statement.text)
            why = f"The result would not have '{name}' as it should be, for the same machines."
            raise cannot_edit(why)
    return after.to_bytes()


def cannot_edit(why: str) -> InputError:
    hint = "Edit the manifest by hand, then run `envkit lock`."
    return InputError("envkit cannot make this edit in the manifest's layout", why, hint)


def statements(root: Node) -> Iterator[Statement]:
    """Yield all that a manifest says, with aliases followed."""
    for key, value in root.mapping("the manifest").items():
        if key in TOP_KEYS:
            yield from statements_in(value, (key,))


def statements_in(node: Node, keys: Keys) -> Iterator[Statement]:
    """Yield all that one node says, given the keys that lead to it."""
    if _is_dependency_list(keys):
        for item in list_items(node):
            yield Statement((*keys, item.manager), item.node.value, item.scope)
    elif keys == ("envkit", "targets"):
        for name, settings in target_entries({"targets": node}):
            yield Statement(keys, name.value)
            if settings:
                yield from statements_in(settings, (*keys, canonical_name(name.value)))
    elif node.is_mapping:
        for key, value in node.pairs(keys[-1]):
            if _is_variable(keys):
                yield Statement((*keys, key.value), value.value, key.scope)
            else:
                yield from statements_in(value, (*keys, key.word("a key")))
    elif node.is_list:
        for each in node.items(keys[-1]):
            yield from statements_in(each, keys)
    elif not node.is_empty:
        yield Statement(keys, node.value.strip(), node.scope if keys in _LISTS_WITH_SELECTORS else EVERYWHERE)


def _is_dependency_list(keys: Keys) -> bool:
    match keys:
        case ("dependencies",) | ("envkit", "groups", _) | ("envkit", "targets", _, "dependencies"):
            return True
    return False


def _is_variable(section: Keys) -> bool:
    return bool(section) and section[-1] in ("variables", "run-variables")
