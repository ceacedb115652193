"""Selectors, such as `linux and not cuda`, to the machines that they select."""

import ast
import difflib
import re

from envkit.errors import InputError, did_you_mean
from envkit.manifest.model import ACCELERATORS, EVERYWHERE, Scope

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
    **{word: set() for word in ("ppc64le", "s390x", "win32", "linux32")},
}
_WORDS: dict[str, Scope] = {
    **{word: frozenset(p for p in EVERYWHERE if p[0] in platforms) for word, platforms in _PLATFORMS.items()},
    **{word: frozenset(p for p in EVERYWHERE if p[1] == word) for word in ACCELERATORS},
}
_MISNAMED = {"windows": "win", "mac": "osx", "macos": "osx", "darwin": "osx"}
_LONGEST = 200


def is_selector(comment: str) -> bool:
    """Whether the words in a comment's brackets are about machines, unlike [optional] or [1]."""
    words = re.findall(r"\w+", comment.lower())
    if any(word in _MISNAMED or difflib.get_close_matches(word, _PLATFORMS, cutoff=0.8) for word in words):
        return True
    # Accelerators also come up in prose, as [needs cuda 12], where two words stand with no operator between.
    operands = [word for word in words if word != "not"]
    is_expression = set(operands[1::2]) <= {"and", "or"} and not re.search(r"[^\w\s()]", comment)
    return is_expression and any(word in ACCELERATORS for word in words)


def scope_of(selector: str, origin: str) -> Scope:
    def refusal(suggestion: str = "") -> InputError:
        return InputError(
            f"{origin}: cannot read the selector [{selector[:_LONGEST]}]",
            f"A selector joins these with and, or, not: {', '.join(_WORDS)}.",
            suggestion + "If it is only a comment, take the brackets off.",
        )

    def evaluate(node: ast.expr) -> Scope:
        match node:
            case ast.Name(id=word) if word in _WORDS:
                return _WORDS[word]
            case ast.Name(id=word):
                raise refusal(did_you_mean(_MISNAMED.get(word, word), _WORDS))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return EVERYWHERE - evaluate(operand)
            case ast.BoolOp(op=ast.And(), values=values):
                return EVERYWHERE.intersection(*map(evaluate, values))
            case ast.BoolOp(op=ast.Or(), values=values):
                return Scope().union(*map(evaluate, values))
        raise refusal()

    if len(selector) > _LONGEST:
        raise refusal()
    try:
        return evaluate(ast.parse(selector.strip().lower(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise refusal() from None
