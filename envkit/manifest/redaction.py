"""Make the text of a manifest or a requirements file safe to print or to store."""

import re
from collections.abc import Callable, Collection

from envkit.errors import InputError
from envkit.manifest.document import Document, Node
from envkit.manifest.reader import TOP_KEYS
from envkit.manifest.variables import is_secret_template
from envkit.secrets import NOT_STORED, excerpt, hide_secrets, is_secret, strip_written_credentials

_COMMENT = re.compile(r"(?:^|(?<=\s))#[^\r\n]*")


def without_secrets(text: str) -> str:
    """Return a manifest or a requirements file without its secrets, even if it is not valid.

    A secret variable's value becomes `<not stored>`, and URLs lose the credentials that they spell out. In
    comments and tasks, anything like a token is hidden. A lock that fits the text also fits the result.
    """
    root = _manifest_root(text)
    if root is None:
        return "".join(map(_unparsed_line, text.splitlines(keepends=True)))
    variables, secret = _variable_values(root)
    known = [node.value.strip() for node in secret]

    def free_text(text: str) -> str:
        return hide_secrets(text, known)

    def with_comments(text: str) -> str:
        return _cleaned(text, known)

    pieces, done = [], 0
    for node in root.walk():
        if node.kind != "scalar" or node.is_empty:
            continue
        written = text[node.start : node.end]
        if node in secret:
            anchor = re.findall(r"^(?:&\S+\s+)?", written)[0]
            written = f'{anchor}"{NOT_STORED}"'
        elif node not in variables:  # the lock holds any other variable's value, whole
            written = _within_quotes(free_text if _is_free_text(node) else with_comments, written)
        pieces += [with_comments(text[done : node.start]), written]
        done = node.end
    return "".join([*pieces, with_comments(text[done:])])


def _manifest_root(text: str) -> Node | None:
    """Return the root of the text's YAML tree, or None if the text is not a manifest."""
    try:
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
    return all(each.name not in TOP_KEYS for each in node.lineage()[:2])


def _is_free_text(node: Node) -> bool:
    """Return whether a scalar is one that no lock depends on: a task, or a value that envkit ignores."""
    lineage = node.lineage()
    if not node.parent or any(each.is_shared for each in lineage):
        return False
    return _is_ignored(node) or [each.name for each in lineage[1:3]] == ["envkit", "tasks"]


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
        lambda comment: hide_secrets(comment[0], known_secrets), strip_written_credentials(text)
    )


def _unparsed_line(line: str) -> str:
    """Clean a line of a requirements file, or of a manifest that is not valid YAML."""
    content = line.rstrip("\r\n")
    has_yaml_key = re.match(r"[\s'\"-]*\w[\w.-]*['\"]?:\s", content)
    cleaned = excerpt(hide_secrets(content)) if has_yaml_key else _cleaned(content)
    return cleaned + line[len(content) :]
