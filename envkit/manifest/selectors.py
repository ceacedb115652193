"""Turn a selector, such as `linux and not cuda`, into the machines that it selects."""

import ast
import difflib
import re
from functools import lru_cache

from envkit.errors import InputError, did_you_mean
from envkit.manifest.model import ACCELERATORS, EVERYWHERE, Scope
from envkit.origin import NOWHERE, Origin

_PLATFORMS: dict[str, set[str]] = {
    "linux": {"linux-64", "linux-aarch64"},
    "osx": {"osx-64", "osx-arm64"},
    "unix": {"linux-64", "linux-aarch64", "osx-64", "osx-arm64"},
    "win": {"win-64"},
    "linux64": {"linux-64"},
    "osx64": {"osx-64"},
    "win64": {"win-64"},
    "x86": {"linux-64", "osx-64", "win-64"},
    "x86_64": {"linux-64", "osx-64", "win-64"},
    "arm64": {"osx-arm64"},
    "aarch64": {"linux-aarch64"},
    # conda knows these, and no target is one of them.
    **{word: set() for word in ("ppc64le", "s390x", "win32", "linux32")},
}
_SCOPES: dict[str, Scope] = {
    **{word: frozenset(m for m in EVERYWHERE if m[0] in platforms) for word, platforms in _PLATFORMS.items()},
    **{word: frozenset(m for m in EVERYWHERE if m[1] == word) for word in ACCELERATORS},
}
_MISNAMED = {"windows": "win", "mac": "osx", "macos": "osx", "darwin": "osx"}
_LONGEST_SELECTOR = 200
_LONGEST_COMMENT = 500
_BRACKETED_COMMENT = re.compile(r"\s#\s*\[([^\[\]]{1,200})\]\s*(?:#|$)")


def selector_in(line: str) -> str | None:
    """Return the selector in a line's `# [...]` comment, if it has one."""
    found = _BRACKETED_COMMENT.search(line[-_LONGEST_COMMENT:])
    return found[1] if found and _is_selector(found[1]) else None


@lru_cache(maxsize=1024)
def _is_selector(bracketed: str) -> bool:
    """Return whether the words in a comment's brackets are about machines, unlike [optional] or [1]."""
    words = re.findall(r"\w+", bracketed.lower())
    if any(word in _MISNAMED or difflib.get_close_matches(word, _PLATFORMS, cutoff=0.8) for word in words):
        return True
    # Accelerators also come up in prose, as [needs cuda 12], where two words stand with no operator between.
    operands = [word for word in words if word != "not"]
    is_expression = set(operands[1::2]) <= {"and", "or"} and not re.search(r"[^\w\s()]", bracketed)
    return is_expression and any(word in ACCELERATORS for word in words)


def selector_for(scope: Scope) -> str:
    """Return a selector that selects exactly these machines."""
    by_accelerators: dict[tuple[str, ...], list[str]] = {}
    for word in ("linux64", "aarch64", "osx64", "arm64", "win"):
        (platform,) = _PLATFORMS[word]
        if accelerators := tuple(each for each in ACCELERATORS if (platform, each) in scope):
            by_accelerators.setdefault(accelerators, []).append(word)
    terms = []
    for accelerators, platforms in by_accelerators.items():
        choices = [
            words
            for words in (platforms, accelerators)
            if scope_of(" or ".join(words), NOWHERE) != EVERYWHERE
        ]
        needs_brackets = len(choices) > 1
        texts = [
            f"({' or '.join(words)})" if needs_brackets and words[1:] else " or ".join(words)
            for words in choices
        ]
        terms.append(" and ".join(texts))
    return " or ".join(terms)


def scope_of_comment(comment: str) -> Scope:
    """Return the machines that a new line would be for, given the text after its #."""
    selector = selector_in(f" # {comment}")
    return scope_of(selector, Origin("the new line")) if selector else EVERYWHERE


def scope_of(selector: str, origin: Origin) -> Scope:
    """Return the machines that a selector selects, or refuse it if it cannot be read."""

    def refusal(suggestion: str = "") -> InputError:
        return InputError(
            f"{origin}: cannot read the selector [{selector[:_LONGEST_SELECTOR]}]",
            f"A selector joins these with and, or, not: {', '.join(_SCOPES)}.",
            suggestion + "If it is only a comment, take the brackets off.",
        )

    def evaluate(node: ast.expr) -> Scope:
        match node:
            case ast.Name(id=word) if word in _SCOPES:
                return _SCOPES[word]
            case ast.Name(id=word):
                raise refusal(did_you_mean(_MISNAMED.get(word, word), _SCOPES))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return EVERYWHERE - evaluate(operand)
            case ast.BoolOp(op=ast.And(), values=values):
                return EVERYWHERE.intersection(*map(evaluate, values))
            case ast.BoolOp(op=ast.Or(), values=values):
                return Scope().union(*map(evaluate, values))
        raise refusal()

    if len(selector) > _LONGEST_SELECTOR:
        raise refusal()
    try:
        return evaluate(ast.parse(selector.strip().lower(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise refusal() from None
