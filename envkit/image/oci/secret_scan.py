"""Find a secret in a project's file. Code and documents are full of examples, which must not stop a build."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from envkit.secrets import hide_values
from envkit.secrets.urls import ISSUED_TOKEN

ALLOWANCE = "pragma: allowlist secret"
"""A line with this comment is passed over, as detect-secrets does."""
_LARGEST_TEXT = 20 << 20
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # it begins with UTF-16's mark, so it goes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_KINDS = {
    "a token": re.compile(f"(?P<value>{ISSUED_TOKEN})"),
    "a private key": re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\\n|\s)+(?P<value>[A-Za-z0-9+/]{40})"),
    # A password with no digit and no capital after its start is as likely to be a word such as postgres.
    "a URL's password": re.compile(r"://[^/\s:@]*:(?P<value>(?=[^/\s@]+[0-9A-Z])[^/\s@'\"]{6,200})@"),
}
_PLACEHOLDER = re.compile(
    r"[{}<>\[\]]|^\$|%\(?\w*\)?s|(.)\1{5}|\.\.\.|^[A-Z]+(_[A-Z]+)*$|(?i:example|password|your|changeme)"
)


class Found(NamedTuple):
    kind: str
    line: int


def text_of(path: Path) -> str | None:
    """Return a file's text, or None if it is binary or too large to search."""
    if path.stat().st_size > _LARGEST_TEXT:
        return None
    content = path.read_bytes()
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return content.decode(encoding, "replace")
    return None if b"\0" in content else content.decode(errors="replace")


def first_secret(text: str, known: Collection[str]) -> Found | None:
    """Return the first secret in the text, if it has one. `known` are the values of secret variables."""
    places = [
        (match.start(), kind)
        for kind, pattern in _KINDS.items()
        for match in pattern.finditer(text)
        if not _PLACEHOLDER.search(match["value"])
    ]
    for value in known:
        if value in text and hide_values(text, [value]) != text:
            matches = re.finditer(re.escape(value), text)
            places += [(match.start(), "a secret variable's value") for match in matches]
    for start, kind in sorted(places):
        end = text.find("\n", start)
        if ALLOWANCE not in text[start : end if end >= 0 else len(text)]:
            return Found(kind, text.count("\n", 0, start) + 1)
    return None
