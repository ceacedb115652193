"""Selectors, such as `linux and not aarch64`, to the platforms that they select."""

import ast
import difflib
import re

from envkit.errors import InputError, did_you_mean
from envkit.manifest.model import ALL_PLATFORMS

_WORDS: dict[str, set[str]] = {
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
_MISNAMED = {"windows": "win", "mac": "osx", "macos": "osx", "darwin": "osx"}
_LONGEST = 200


def is_selector(comment: str) -> bool:
    """Whether the words in a comment's brackets are about platforms, unlike [optional] or [1]."""
    words = re.findall(r"\w+", comment.lower())
    return any(word in _MISNAMED or difflib.get_close_matches(word, _WORDS, cutoff=0.8) for word in words)


def platforms_selected(selector: str, origin: str) -> frozenset[str]:
    def refusal(suggestion: str = "") -> InputError:
        return InputError(
            f"{origin}: cannot read the selector [{selector[:_LONGEST]}]",
            f"A selector joins these with and, or, not: {', '.join(_WORDS)}.",
            suggestion + "If it is only a comment, take the brackets off.",
        )

    def evaluate(node: ast.expr) -> frozenset[str]:
        match node:
            case ast.Name(id=word) if word in _WORDS:
                return frozenset(_WORDS[word])
            case ast.Name(id=word):
                raise refusal(did_you_mean(_MISNAMED.get(word, word), _WORDS))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return ALL_PLATFORMS - evaluate(operand)
            case ast.BoolOp(op=ast.And(), values=values):
                return ALL_PLATFORMS.intersection(*map(evaluate, values))
            case ast.BoolOp(op=ast.Or(), values=values):
                return frozenset[str]().union(*map(evaluate, values))
        raise refusal()

    if len(selector) > _LONGEST:
        raise refusal()
    try:
        return evaluate(ast.parse(selector.strip().lower(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise refusal() from None
