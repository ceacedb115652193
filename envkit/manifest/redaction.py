"""Make the text of a manifest or a requirements file safe to print or to store."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from envkit.errors import InputError
from envkit.manifest.document import Document, Node
from envkit.manifest.reader import TOP_KEYS
from envkit.manifest.selectors import selector_in
from envkit.manifest.toml_document import TomlDocument, is_toml
from envkit.manifest.variables import is_secret_template
from envkit.secrets import (
    NOT_STORED,
    excerpt,
    hide_secrets,
    hide_values,
    is_secret,
    strip_written_credentials,
)

_COMMENT = re.compile(r"(?:^|(?<=\s))#[^\r\n]*")
_READ_IN_TOML = (
    *(("project", key) for key in ("name", "version", "dependencies", "optional-dependencies")),
    *(("tool", name) for name in ("envkit", "uv", "poetry", "setuptools")),
    ("dependency-groups",),
)
LEFT_OUT_TASK = (
    """python -c "raise SystemExit('This task held a secret, so it was left out of the pack. """
    """Write it into the manifest again.')\""""
)
"""Stands in a pack for a task that holds a secret. With only the secret hidden, a wrong command would run."""


class PackedText(NamedTuple):
    text: str
    left_out_tasks: list[str]


def without_secrets(text: str) -> str:
    """Return a manifest or a requirements file as it may be shown, even if it is not valid.

    A secret variable's value becomes `<not stored>`, and URLs lose the credentials that they spell out. In
    comments and tasks, anything like a token is hidden. A lock that fits the text also fits the result.
    """
    root = _manifest_root(text)
    if root is None:
        return "".join(map(_unparsed_line, text.splitlines(keepends=True)))
    return _rewritten(text, root, {}, partial(_cleaned, known_secrets=secret_values(text)), str)


def for_pack(text: str, relocate: Callable[[str], str]) -> PackedText:
    """Return a manifest or a requirements file as a pack holds it. `relocate` may rewrite its requirements.

    It has no secrets, as for `without_secrets`. Since no rule finds every secret in prose, it has no comments
    either, apart from selectors. A task is kept as it is or, if it holds a secret, left out whole.
    """
    root = _manifest_root(text)
    if root is None:
        return PackedText(relocate(_without_comments(text)), [])
    known = secret_values(text)
    tasks = _tasks(root)
    left_out = [name for name, node in tasks.items() if hide_secrets(node.value, known) != node.value]
    replacements = {node: text[node.start : node.end] for node in tasks.values()}
    replacements |= {tasks[name]: _with_value(text, tasks[name], LEFT_OUT_TASK) for name in left_out}
    return PackedText(_rewritten(text, root, replacements, _without_comments, relocate), left_out)


def secret_values(text: str) -> list[str]:
    """Return the values of the secret variables in a manifest's text."""
    root = _manifest_root(text)
    values = [node.value.strip() for node in _variable_values(root)[1]] if root else []
    return [value for value in values if value != NOT_STORED]


def _rewritten(
    text: str,
    root: Node,
    replacements: Mapping[Node, str],
    clean_gap: Callable[[str], str],
    relocate: Callable[[str], str],
) -> str:
    """Clean each scalar that has no replacement. `clean_gap` cleans the text between the scalars."""
    variables, secret = _variable_values(root)
    known = [node.value.strip() for node in secret]
    pieces, done = [], 0
    scalars = [node for node in root.walk() if node.kind == "scalar" and not node.is_empty]
    for node in sorted(scalars, key=lambda node: node.start):  # TOML's tables may come in any order
        written = text[node.start : node.end]
        if node in secret:
            written = _with_value(text, node, NOT_STORED)
        elif node in replacements:
            written = replacements[node]
        elif node in variables:
            pass  # the lock holds its value, whole
        elif _is_free_text(node):
            written = _within_quotes(partial(hide_secrets, known=known), written)
        else:
            written = relocate(_within_quotes(partial(_cleaned, known_secrets=known), written))
        pieces += [clean_gap(_spaced(text[done : node.start])), written]
        done = node.end
    return "".join([*pieces, clean_gap(_spaced(text[done:]))])


def _spaced(gap: str) -> str:
    """Put a space before each comment that has none, which TOML allows."""
    return re.sub(r"(?m)^([^#\n]*[^#\s])#", r"\1 #", gap)


def _with_value(text: str, node: Node, value: str) -> str:
    """Return the text that gives a scalar another value, and keeps its anchor."""
    anchor = re.findall(r"^(?:&\S+\s+)?", text[node.start : node.end])[0]
    return f"{anchor}{json.dumps(value)}"


def _tasks(root: Node) -> dict[str, Node]:
    """Return the node that holds each task's command, wherever an alias leads."""
    node = root
    for name in ("tool", "envkit", "tasks") if _is_toml(root) else ("envkit", "tasks"):
        found = [value for key, value in _pairs(node) if key.value.lower() == name]
        if not found:
            return {}
        node = found[0]
    tasks = {key.value: value for key, value in _pairs(node)}
    for name, task in tasks.items():
        if task.is_mapping:
            tasks[name] = next((value for key, value in _pairs(task) if key.value.lower() == "run"), task)
    return tasks


def _is_toml(node: Node) -> bool:
    return isinstance(node.document, TomlDocument)


def _without_comments(text: str) -> str:
    """Strip the text's URLs, and keep of each comment only its selector."""

    def selector_only(comment: re.Match[str]) -> str:
        selector = selector_in(f" {comment[0]}")
        return f"# [{selector}]" if selector else ""

    return _COMMENT.sub(selector_only, strip_written_credentials(text))


def _manifest_root(text: str) -> Node | None:
    """Return the root of the text's tree, or None if the text is neither TOML nor a YAML manifest."""
    try:
        if is_toml(text):
            return TomlDocument(text).root
        root = Document(text).root
    except InputError:
        return None
    return root if root.child("dependencies") or root.child("variables") else None


def _variable_values(root: Node) -> tuple[set[Node], set[Node]]:
    """Return the nodes that are variables' values, and the nodes that are secrets under their keys."""
    variables, secret = set(), set()
    for mapping in root.walk():
        holds_variables = mapping.name in ("variables", "run-variables")
        resolved = mapping.anchored or mapping
        if not resolved.is_mapping or not (holds_variables or _is_ignored(mapping)):
            continue
        judge = is_secret_template if mapping.name == "run-variables" else is_secret
        for key, value in _pairs(resolved):
            if holds_variables:
                variables.add(value)
            if judge(key.value, value.value) and not (mapping is root and key.value in TOP_KEYS):
                secret.add(value)
    return variables, secret


def _is_ignored(node: Node) -> bool:
    """Return whether a node is the root, or is under a key that envkit ignores, such as x-wandb."""
    if _is_toml(node):
        path = tuple(each.name for each in node.lineage()[1:3])
        return not any(path[: len(keys)] == keys for keys in _READ_IN_TOML)
    return all(each.name not in TOP_KEYS for each in node.lineage()[:2])


def _is_free_text(node: Node) -> bool:
    """Return whether a scalar is one that no lock depends on: a task, or a value that envkit ignores."""
    lineage = node.lineage()
    if not node.parent or any(each.is_shared for each in lineage):
        return False
    keys = lineage[2:4] if _is_toml(node) else lineage[1:3]
    return _is_ignored(node) or [each.name for each in keys] == ["envkit", "tasks"]


def _pairs(mapping: Node) -> list[tuple[Node, Node]]:
    """Return a mapping's pairs. If it is malformed, return those that it writes itself."""
    try:
        return mapping.pairs("variables")
    except InputError:
        return [(child.key, child) for child in mapping.children if child.key]


def _within_quotes(clean: Callable[[str], str], written: str) -> str:
    """Clean a scalar as it is written, and keep its quotes."""
    if written[0] in "'\"" and written[-1] == written[0]:
        return written[0] + clean(written[1:-1]) + written[0]
    return clean(written)


def _cleaned(text: str, known_secrets: Collection[str] = ()) -> str:
    """Strip the text's URLs and hide the secrets in its comments. Hashes and commits elsewhere stay."""
    return _COMMENT.sub(
        lambda comment: hide_secrets(hide_values(comment[0], known_secrets, even_words=True)),
        strip_written_credentials(text),
    )


def _unparsed_line(line: str) -> str:
    """Clean a line of a requirements file, or of a manifest that is not valid YAML."""
    content = line.rstrip("\r\n")
    has_yaml_key = re.match(r"[\s'\"-]*\w[\w.-]*['\"]?:\s", content)
    cleaned = excerpt(hide_secrets(content)) if has_yaml_key else _cleaned(content)
    return cleaned + line[len(content) :]
