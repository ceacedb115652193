"""Hide secrets in text that is about to be shown or stored."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

from envkit.secrets.detection import (
    HASH_WORDS,
    HIDDEN,
    LONGEST_EXCERPT,
    RANDOM_TEXT,
    has_secret_name,
    hide_assignments,
    hide_in_command,
    is_secret,
    is_secret_assignment,
)
from envkit.secrets.url_variables import DISTINCTIVE_LENGTH, with_names
from envkit.secrets.urls import (
    ISSUED_TOKEN,
    MIXED_TEXT,
    random_path_segments,
    strip_logins,
    strip_parameters,
    strip_written_credentials,
)

_TAKES_HASHES = r"\b(?:git|sha\d*sum|md5sum)\s"
_remembered: dict[str, str] = {}
"""The manifest's variables that `redact` hides: each one's name, by its value."""


def redact(text: str) -> str:
    """Return any text as it may be shown: without URLs' credentials, issued tokens or known secrets.

    A known secret is the value of a remembered variable, or of a caller's variable with a secret's name.
    """
    text = redact_urls(text)
    for pattern, name in _known_patterns():
        text = pattern.sub(rf"\g<kept>${{{name}}}", text)
    return text


def redact_all(value: Any) -> Any:
    """Return a value that is ready for JSON with `redact` applied to each of its strings."""
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def remember(variables: Mapping[str, str]) -> None:
    """Have `redact` hide the values of those variables that are secrets, because a job may print them."""
    _remembered.update({value: name for name, value in variables.items()})
    _known_patterns.cache_clear()


@cache
def _known_patterns() -> list[tuple[re.Pattern[str], str]]:
    """Return a pattern for each known secret, longest first, with its variable's name."""
    known = [(name, value) for name, value in os.environ.items() if has_secret_name(name, value)]
    known += [(name, value) for value, name in _remembered.items() if is_secret(name, value)]
    known.sort(key=lambda variable: len(variable[1]), reverse=True)
    usable = [(name, value.strip()) for name, value in known if name.isidentifier() and value.strip()]
    return [(_pattern_in_output(name, value), name) for name, value in usable]


def _pattern_in_output(name: str, value: str) -> re.Pattern[str]:
    """Return a pattern for a secret as a program may print it. Its group `kept` is what comes before.

    An ordinary word or a number is a secret only beside its variable's name. Elsewhere it is just text.
    """
    if _is_ordinary_word(value) or re.fullmatch(r"[\d.-]{1,15}", value):
        quote_mark = r"""(?:\\?['"])"""
        assignment = rf"\b{name}(?:(?:=|: ){quote_mark}?|{quote_mark}: ?{quote_mark})"
        return re.compile(rf"(?P<kept>{assignment}){re.escape(value)}(?!\w)")
    spellings = {value, json.dumps(value)[1:-1], repr(value)[1:-1], quote(value, errors="replace", safe="")}
    spellings |= {line for line in value.split() if re.fullmatch(MIXED_TEXT, line.replace("/", ""))}
    any_spelling = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    # Before it may stand an escape that ends in a letter or a digit, such as \n, %20 or a colour code.
    start = r"(?P<kept>(?<![A-Za-z0-9])|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)"
    return re.compile(rf"{start}(?:{any_spelling})(?![A-Za-z0-9])")


def _is_ordinary_word(value: str) -> bool:
    """Return whether a value could turn up in other text by chance, as `python` or `admin` does."""
    return len(value) < DISTINCTIVE_LENGTH or bool(re.fullmatch(r"[A-Za-z][a-z]{1,11}", value))


def hide_values(text: str, values: Iterable[str], *, even_words: bool = False) -> str:
    """Hide each value where it stands whole. One that is an ordinary word is hidden only if `even_words`."""
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= DISTINCTIVE_LENGTH and (even_words or not _is_ordinary_word(value)):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", HIDDEN, text)
    return text


def redact_urls(text: str) -> str:
    """Return the text without its URLs' credentials and without issued tokens, as a lock may hold it."""
    return re.sub(ISSUED_TOKEN, HIDDEN, strip_parameters(with_names(strip_logins(text))))


def hide_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Return free text of the user's, such as a comment or a command, with anything like a secret hidden.

    Beyond what `redact` hides, this hides the `known` values, any long run of letters and digits that is not
    labelled as a hash, and the value in `NAME=value`, `NAME: value` or `--name value` if it is a secret.
    """
    text = re.sub(ISSUED_TOKEN, HIDDEN, strip_written_credentials(text))
    text = hide_values(text, known)
    for segment in random_path_segments(text):
        text = text.replace(segment, HIDDEN)
    text = re.sub(r"(?i)\b(bearer +)[\w.~+/=-]{6,}", rf"\1{HIDDEN}", text)
    return re.sub(RANDOM_TEXT, _hidden_unless_hash, hide_in_command(text))


def _hidden_unless_hash(run: re.Match[str]) -> str:
    """Hide a run of letters and digits, unless it follows an @, a word such as `revision`, or `git`."""
    before = run.string[max(run.start() - LONGEST_EXCERPT, 0) : run.start()]
    after = run.string[run.end() : run.end() + LONGEST_EXCERPT]
    command = re.split(r"[;&\n]", before)[-1] + re.split(r"[;&\n]", after)[0]
    if re.fullmatch(r"[0-9a-f]+", run[0]) and re.search(_TAKES_HASHES, command):
        return run[0]
    last_words = re.findall(r"[A-Z0-9]+", before[-20:].upper())[-1:]
    return run[0] if before.endswith("@") or HASH_WORDS.intersection(last_words) else HIDDEN


def excerpt(text: str) -> str:
    """Return the start of a user's line, for an error message.

    A faulty line may have lost a quote, so all that follows a secret's name is hidden. The line is cut last,
    because half of a login would not be recognised.
    """
    return hide_assignments(redact_urls(text), r"[^\r\n]+", is_secret_assignment)[:LONGEST_EXCERPT]


def hide_environment_secrets(text: str) -> str:
    """Return the text with ${NAME} in place of each secret that this process has in its environment."""
    for name, value in os.environ.items():
        if len(value) >= DISTINCTIVE_LENGTH and is_secret(name, value):
            text = text.replace(value, f"${{{name}}}")
    return text
