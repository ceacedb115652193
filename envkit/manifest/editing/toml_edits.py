"""Make one change to a pyproject.toml or a script's header, in the table where uv or Poetry would make it.

`edits` describes each function.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envkit import advice
from envkit.errors import InputError
from envkit.manifest.declared_targets import target_entries
from envkit.manifest.dependencies import ListItem, items_in, list_items
from envkit.manifest.document import Node, decode, pairs_under
from envkit.manifest.editing.line import TOP, Line, Place, declared_target
from envkit.manifest.editing.meaning import cannot_edit
from envkit.manifest.editing.toml_editor import TomlEditor, Value
from envkit.manifest.model import EVERYWHERE, PipRequirement, Scope
from envkit.manifest.pip_lines import PipLines, path_for_pip
from envkit.manifest.pyproject import poetry
from envkit.manifest.pyproject.listed import (
    MAIN_LIST,
    Listed,
    PackageSource,
    group_among,
    group_name,
    split_requirement,
)
from envkit.manifest.pyproject.project_file import ProjectFile, table_at
from envkit.manifest.script_header import header_of, with_header
from envkit.manifest.selectors import scope_of_comment
from envkit.manifest.source import FileSource, GitSource, LocalSource
from envkit.origin import NOWHERE
from envkit.targets.target import canonical_name

_ENVKIT = ("tool", "envkit")
_POETRY = ("tool", "poetry")
_SOURCE_KEYS = ("git", "rev", "tag", "branch", "subdirectory", "url", "path", "file", "develop")


def lines_of(raw: bytes) -> list[Line]:
    project = _project(raw)
    found = []
    for name, items in project.lists.items():
        for listed in items:
            if isinstance(listed, Listed):
                item = ListItem(listed.node, "pip").limited(listed.node.selector, listed.node)
                found.append(Line("pip", _text_of(listed, project), Place(project.group_of(name)), item))
    return found + [
        Line(item.manager, item.node.value, place, item) for item, place in _envkit_items(project)
    ]


def add_line(raw: bytes, manager: str, text: str, place: Place, comment: str) -> bytes:
    editor, project = _editor(raw), _project(raw)
    line = _standard(text) if manager == "pip" and not place.target else None
    keys = _list_for(place, project, editor) if line else None
    if line and keys and keys[:2] == _POETRY:
        after = _with_poetry_entry(editor, keys, text, line, comment)
    elif line and keys:
        after = _with_source(editor.append(keys, _without_source(text, line), comment), project, line)
    elif place.target:
        name, own = declared_target(table_at(editor.root, *_ENVKIT), place.target)
        if own is None:
            after = editor.replace(name, {name.value: {manager: [text]}}, comment)
        else:
            after = editor.append([manager], text, comment, start=own)
    elif place.group:
        item: Value = {"pip": [text]} if manager == "pip" else text
        keys = _existing(editor, place.group, (*_ENVKIT, "groups")) or (*_ENVKIT, "groups", place.group)
        after = editor.append(keys, item, comment)
    else:
        after = editor.append([*_ENVKIT, manager], text, comment)
    return _checked(raw, after, added=_Meaning.of(manager, text, place, scope_of_comment(comment)))


def replace_line(raw: bytes, line: Line, text: str, comment: str) -> bytes:
    editor, node = _editor(raw), line.item.node
    keys = _path_of(node)
    if keys[:2] == _ENVKIT:
        after = editor.replace(node, text, comment)
    elif not (new := _standard(text)):
        raise cannot_edit("A project's own lists take no pip options, and no URL without a name.")
    elif keys[:2] == _POETRY:
        after = _with_poetry_value(editor, node, line.text, new, comment)
    else:
        old = _standard(line.text)
        written = _without_source(text, new)
        if new.url and not split_requirement(node.value)[2].startswith("@"):
            written = str(replace(Listed.of(node), extras=new.extras))  # pip still gets its range
        after = editor.replace(node, written, comment)
        if old and (old.url, old.editable) != (new.url, new.editable):
            after = _with_source(after, _project(raw), new) if new.url else _without_sources(after, new.name)
    return _checked(raw, after, added=_Meaning.of(line.manager, text, line.place, line.scope), removed=line)


def remove_line(raw: bytes, line: Line) -> bytes:
    editor, node = _editor(raw), line.item.node
    keys, name = _path_of(node), _name_in(line.manager, line.text)
    if keys[:3] == (*_POETRY, "dependencies") and line.place.group:
        editor = _without_name_in_extra(editor, name, line.place.group, _project(raw))
        node = editor.counterpart(node)
        extras = pairs_under(table_at(editor.root, *_POETRY), "extras")
        if any(Listed.of(item).key == name for _, names in extras for item in names.children):
            return _checked(raw, editor, removed=line)
    after = editor.remove(node, _must_stay)
    is_still_named = any(_name_in(each.manager, each.text) == name for each in lines_of(_saved(raw, after)))
    source = _only_source(_project(raw), name)
    may_serve_a_member = "workspace" in _project(raw).uv and not (source and source.path)
    if not is_still_named and line.manager == "pip" and not may_serve_a_member:
        after = _without_sources(after, name)
    return _checked(raw, after, removed=line)


def add_to_setting(raw: bytes, keys: Sequence[str], text: str, comment: str) -> bytes:
    if _item_in_setting(raw, keys, text):
        return raw
    return _checked(raw, _editor(raw).append([*_ENVKIT, *keys], text, comment))


def remove_from_setting(raw: bytes, keys: Sequence[str], text: str) -> bytes:
    item = _item_in_setting(raw, keys, text)
    return _checked(raw, _editor(raw).remove(item, _must_stay)) if item else raw


def set_setting(raw: bytes, keys: Sequence[str], text: str, comment: str) -> bytes:
    return _checked(raw, _editor(raw).put([*_ENVKIT, *keys], text, comment))


def add_target(raw: bytes, name: str, settings: dict[str, str]) -> bytes:
    """Declare a target, in the table or the list that the file has for them."""
    editor, keys = _editor(raw), [*_ENVKIT, "targets"]
    declared = editor.find(keys)
    if declared and not declared.is_mapping:
        return _checked(raw, editor.append(keys, {name: settings} if settings else name))
    return _checked(raw, editor.put([*keys, name], settings))


def with_requirement(raw: bytes, text: str) -> bytes:
    """Return the file with one more line in a main list that its sources apply to. It is not for saving."""
    editor, project = _editor(raw), _project(raw)
    if project.lists_in_poetrys_form:  # Poetry reads its group `main` as part of the main list
        line = _standard(text)
        assert line
        return _saved(
            raw, editor.put([*_POETRY, "group", "main", "dependencies", line.name], _poetry_keys(line))
        )
    return _saved(
        raw, editor.append(["dependencies"] if project.is_script else ["project", "dependencies"], text)
    )


def fit_member_source(raw: bytes, name: str, must_stay: bool) -> bytes:
    """Give a listed member its source. One that is not listed loses it, unless that `must_stay`."""
    editor, project = _editor(raw), _project(raw)
    if name not in project.listed_names():
        return raw if must_stay else _checked(raw, _without_sources(editor, name))
    if name in project.sources:
        return raw
    return _checked(raw, editor.put(["tool", "uv", "sources", name], {"workspace": True}))


@lru_cache(maxsize=4)
def _editor(raw: bytes) -> TomlEditor:
    """Return an editor of the file, or of a script's header alone."""
    header = _header(raw)
    return TomlEditor.of(raw) if header is None else TomlEditor(header.lstrip("\n"), "utf-8", "")


def _header(raw: bytes) -> str | None:
    return header_of(decode(raw), "the script")


def _project(raw: bytes) -> ProjectFile:
    return ProjectFile(_editor(raw).root, Path(), is_script=_header(raw) is not None)


def _saved(raw: bytes, after: TomlEditor) -> bytes:
    """Return the whole file's bytes after an edit."""
    if _header(raw) is None:
        return after.to_bytes()
    script = TomlEditor.of(raw)
    return replace(script, text=with_header(script.text, after.text)).to_bytes()


class _Meaning(NamedTuple):
    """What a line says, whatever its spelling."""

    name: str
    manager: str
    place: Place
    scope: Scope
    requirement: PipRequirement | str

    @classmethod
    def of(cls, manager: str, text: str, place: Place, scope: Scope) -> "_Meaning":
        line = _standard(text) if manager == "pip" else None
        return cls(_name_in(manager, text), manager, place, scope, line or text)

    def has_a_source(self) -> bool:
        return isinstance(self.requirement, PipRequirement) and bool(self.requirement.url)


def _meanings(lines: Iterable[Line]) -> Counter[_Meaning]:
    return Counter(_Meaning.of(line.manager, line.text, line.place, line.scope) for line in lines)


def _checked(
    raw: bytes, after: TomlEditor, added: _Meaning | None = None, removed: Line | None = None
) -> bytes:
    """Return the edited file's bytes. Refuse if they lack the change, or change another package."""
    result, before = _saved(raw, after), _meanings(lines_of(raw))
    try:
        found = _meanings(lines_of(result))
    except InputError:
        raise cannot_edit("The result would not be a valid manifest.") from None
    gained, lost, meant_to_go = found - before, before - found, _meanings([removed] if removed else [])
    if added:
        # A new line takes the source that the file already has for its package.
        with_source = [each._replace(requirement=added.requirement) for each in gained if each.has_a_source()]
        is_done = added in found or (not removed and added in with_source)
    else:
        is_done = meant_to_go <= lost
    # One entry or source may serve several lists, so the package's other lines may change with it.
    names = {each.name for each in (added, *meant_to_go) if each}
    if not is_done or any(each.name not in names for each in gained + lost):
        raise cannot_edit("The result would not say what was asked, for the same machines.")
    return result


# Reading lines.


def _envkit_items(project: ProjectFile) -> Iterator[tuple[ListItem, Place]]:
    settings = table_at(project.root, *_ENVKIT)
    yield from ((item, TOP) for item in items_in(settings))
    for key, node in pairs_under(settings, "groups"):
        group = group_among(key.word("a group"), list(map(project.group_of, project.lists)))
        yield from ((item, Place(group)) for item in list_items(node))
    for name, own in target_entries(settings):
        if own:
            place = Place(target=canonical_name(name.value))
            yield from ((item, place) for item in items_in(own.mapping("a target")))


def _text_of(listed: Listed, project: ProjectFile) -> str:
    """Return a requirement as a pip line. If it has one source for all cases, that is in the line."""
    source = listed.source or _only_source(project, listed.key)
    if source and source.path:
        line = replace(listed, versions=f"@ {path_for_pip(source.path.as_posix())}")
        return ("-e " if source.editable else "") + str(line)
    return str(replace(listed, versions=f"@ {source.url}") if source and source.url else listed)


def _only_source(project: ProjectFile, name: str) -> PackageSource | None:
    match project.sources.get(name):
        case [source] if not source.marker and not source.only_in:
            return source
    return None


@lru_cache(maxsize=4096)
def _standard(text: str) -> PipRequirement | None:
    """Parse a pip line, or return None if only a requirements file could say it."""
    lines = PipLines(Path())
    if text.startswith(("-r", "-c", "--r", "--c")):
        return None
    lines.add(text, NOWHERE, EVERYWHERE)
    match lines.requirements:
        case [line] if line.name and not line.hashes and not lines.options:
            return line
    return None


def _name_in(manager: str, text: str) -> str:
    line = _standard(text) if manager == "pip" else None
    return line.name if line else text


def _path_of(node: Node) -> tuple[str, ...]:
    return tuple(each.name for each in node.lineage() if each.key)


def _item_in_setting(raw: bytes, keys: Sequence[str], text: str) -> Node | None:
    node = _editor(raw).find([*_ENVKIT, *keys])
    return next((item for item in node.one_or_more(keys[-1]) if item.value == text), None) if node else None


# Writing them.


def _list_for(place: Place, project: ProjectFile, editor: TomlEditor) -> tuple[str, ...] | None:
    """Return the keys of the project's own list for a new pip line, or None if it has none to take one."""
    top = () if project.is_script else ("project",)
    if not place.group:
        if project.lists_in_poetrys_form:
            return (*_POETRY, "dependencies")
        is_dynamic = "dependencies" in project.dynamic
        return (*top, "dependencies") if project.is_script or (project.project and not is_dynamic) else None
    name = next(
        (name for name in project.lists if name != MAIN_LIST and project.group_of(name) == place.group), None
    )
    if name and name.extra:
        return _existing(editor, name.extra, (*top, "optional-dependencies"), (*_POETRY, "extras"))
    if name:
        if keys := _existing(editor, name.group, ("dependency-groups",), (*_POETRY, "group")):
            return (*keys, "dependencies") if keys[:2] == _POETRY else keys
        return (
            ("tool", "uv", "dev-dependencies")
            if "dev-dependencies" in project.uv
            else (*_POETRY, "dev-dependencies")
        )
    if (
        project.is_script
        or editor.find([*_ENVKIT, "groups", place.group])
        or group_name(place.group) != place.group
    ):
        return None
    if project.lists_in_poetrys_form or "group" in project.poetry:
        return (*_POETRY, "group", place.group, "dependencies")
    return ("dependency-groups", place.group)


def _existing(editor: TomlEditor, group: str, *tables: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the keys of the group in the first of these tables that has it."""
    for keys in tables:
        table = editor.find(keys)
        if not table:
            continue
        for child in table.children:
            if group_name(child.name) == group:
                return (*keys, child.name)
    return None


def _without_source(text: str, line: PipRequirement) -> str:
    """Return a line for a standard list. Its URL or path goes into a source, as any build backend allows."""
    return str(replace(line, url="", editable=False)) if line.url else text


def _source_keys(line: PipRequirement, editable_key: str) -> dict[str, Value]:
    """Return the keys with which uv and Poetry name the line's URL or path."""
    keys: dict[str, Value]
    match line.source:
        case LocalSource(path):
            keys = {"path": path, editable_key: line.editable}
        case GitSource(repository, ref, subdirectory):
            keys = {"git": repository, "rev": ref, "subdirectory": subdirectory}
        case FileSource(subdirectory=subdirectory) as file:
            keys = {"url": str(replace(file, subdirectory="")), "subdirectory": subdirectory}
        case None:
            keys = {}
    return {key: value for key, value in keys.items() if value}


def _with_source(editor: TomlEditor, project: ProjectFile, line: PipRequirement) -> TomlEditor:
    """Give a line of a standard list its source, if it has a URL or a path."""
    if not line.url:
        return editor
    is_poetrys = project.names_poetry and not project.uv
    table = (*_POETRY, "dependencies") if is_poetrys else ("tool", "uv", "sources")
    keys = _source_keys(line, "develop" if is_poetrys else "editable")
    entry = editor.find(_existing(editor, group_name(line.name), table) or [*table, line.name])
    if entry and entry.is_flow:
        return editor.replace(entry, keys)
    return _without_sources(editor, line.name).put([*table, line.name], keys)


def _without_sources(editor: TomlEditor, name: str) -> TomlEditor:
    """Remove what uv's or Poetry's table adds to a package of a standard list."""
    tables: list[tuple[str, ...]] = [("tool", "uv", "sources")]
    if editor.find(["project", "dependencies"]):
        tables.append((*_POETRY, "dependencies"))
    for keys in tables:
        while entry := _entry_for(name, editor.find(keys)):
            # An entry under a heading, or with dotted keys, goes one part at a time.
            is_in_one_piece = entry.is_flow or not entry.children
            editor = editor.remove(entry if is_in_one_piece else entry.children[0], _must_stay)
    return editor


def _entry_for(name: str, table: Node | None) -> Node | None:
    """Return a package's entry in a table, however its name is spelt there."""
    entries = table.children if table else []
    return next((entry for entry in entries if canonicalize_name(entry.name) == name), None)


def _poetry_keys(line: PipRequirement) -> dict[str, Value]:
    keys: dict[str, Value] = {"version": "" if line.url else line.specifier or "*"}
    keys |= _source_keys(line, "develop") | {"extras": line.extras, "markers": line.marker}
    return {key: value for key, value in keys.items() if value}


def _with_poetry_entry(
    editor: TomlEditor, table: tuple[str, ...], text: str, line: PipRequirement, comment: str
) -> TomlEditor:
    """Add a dependency in Poetry's form. An extra names one that the main table marks as optional."""
    name, keys = line.name, _poetry_keys(line)
    if table[2] == "extras":
        editor, table = editor.append(table, name), (*_POETRY, "dependencies")
        keys["optional"] = True
        if editor.find([*table, name]):
            return editor
    elif entry := editor.find([*table, name]):
        raise _has_other_terms(name, entry)
    return editor.put([*table, name], keys["version"] if list(keys) == ["version"] else keys, comment)


def _has_other_terms(name: str, entry: Node) -> InputError:
    """Return the error for a package whose one entry in Poetry's table is optional, or has another marker."""
    listed = next(each for each in poetry.dependencies_in(entry.parent, Path()) if each.key == name)
    extras = pairs_under(table_at(entry.document.root, *_POETRY), "extras")
    groups = [key.value for key, names in extras if name in (Listed.of(item).key for item in names.children)]
    if poetry.is_optional(listed) and groups:
        how = f"add --group {groups[0]}"
    elif listed.marker:
        how = f"end your line with its marker, as '{name}... ; {listed.marker}'"
    else:
        how = "edit it"
    hint = f"To change that entry, {how}. To replace it, run {advice.command('remove', name)} first."
    return InputError(f"{name} is listed on other terms", "Poetry's table has one entry for a name.", hint)


def _with_poetry_value(
    editor: TomlEditor, node: Node, old_text: str, new: PipRequirement, comment: str
) -> TomlEditor:
    """Change only those keys of a Poetry dependency that differ, so that ^1.2 keeps its spelling."""
    old = _standard(old_text)
    before, after = _poetry_keys(old) if old else {}, _poetry_keys(new)
    if not node.is_mapping:
        if before.get("version") == after.get("version"):
            after["version"] = node.value
        return editor.replace(node, after["version"] if list(after) == ["version"] else after, comment)
    changed = {key: value for key, value in after.items() if before.get(key) != value}
    dropped = [key for key in before if key not in after]
    if changed.keys() & _SOURCE_KEYS or set(dropped) & set(_SOURCE_KEYS):
        dropped += [key for key in _SOURCE_KEYS if key not in after]
    for key, value in changed.items():
        editor, comment = editor.put([key], value, comment, start=editor.counterpart(node)), ""
    for key in dropped:
        if entry := editor.counterpart(node).child(key):
            editor = editor.remove(entry, _must_stay)
    return editor


def _without_name_in_extra(editor: TomlEditor, name: str, group: str, project: ProjectFile) -> TomlEditor:
    extra = next(each.extra for each in project.lists if project.group_of(each) == group)
    names = editor.find(_existing(editor, extra, (*_POETRY, "extras")) or ())
    assert names
    return editor.remove(next(item for item in names.children if Listed.of(item).key == name), _must_stay)


def _must_stay(node: Node) -> bool:
    """Return whether a list or a table means something even when it is empty."""
    path, root = _path_of(node), node.document.root
    is_named = partial(_is_named_elsewhere, root)
    match path:
        case ("dependency-groups", name) | ("tool", "envkit", "groups", name) if node.key:
            return is_named(name)
        case ("tool", "poetry", "group", name, "dependencies"):
            return is_named(name)
        case ("tool", "envkit", "targets", _):
            return True
        case ("tool", "poetry", "dependencies"):
            return "dependencies" not in table_at(root, "project")
    return path[0] in ("project", "dependencies") or path[:3] == (*_POETRY, "extras") or path == _POETRY


def _is_named_elsewhere(root: Node, group: str) -> bool:
    """Return whether a target, another group or one of uv's settings names the group."""
    lists = ("groups", "default-groups", "include-group", "include-groups", "group")
    values = [node for node in root.walk() if node.parent and node.kind == "scalar"]
    return any(group_name(node.value) == group_name(group) and _path_of(node)[-1] in lists for node in values)
