"""Fill in the ${VARIABLES} of a URL, and put their names back wherever the values turn up."""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from envkit.errors import InputError
from envkit.secrets.urls import LOGIN, VARIABLE, checked_url, strip_credentials, strip_logins

_URL = re.compile(r"\w://(?P<host>[^/?#\s'\"`<>]*)[^\s'\"`<>]*")
DISTINCTIVE_LENGTH = 6
"""A value this long does not turn up in other text by chance."""

_expanded: dict[str, dict[str, str]] = {}
"""For each host, a pattern for every value that `expand` put into a URL there, with the variable's name."""


def variables_in(url: str) -> list[str]:
    """Return the names of the ${VARIABLES} in a URL."""
    return [braced or bare for braced, bare in VARIABLE.findall(url)]


def expand(url: str) -> str:
    """Fill in a URL's ${VARIABLES}. Remember those outside its login, so `with_names` can put them back."""
    for name in variables_in(url):
        if name not in os.environ:
            raise InputError(
                f"{name} is not set", f"{strip_credentials(url)} needs it.", f"Set {name} and try again."
            )

    # Unescaped, a / or # in a password would end the login, and the rest would be shown as a path.
    def escaped_value(variable: re.Match[str]) -> str:
        return quote(_value(variable), safe="%:")

    url = LOGIN.sub(lambda login: VARIABLE.sub(escaped_value, login[0]), url)
    real = checked_url(VARIABLE.sub(_value, url), " or ".join(variables_in(url)))
    host = _host(strip_logins(real))
    for pattern, name in _value_patterns(url).items():
        _expanded.setdefault(host, {})[pattern] = name
    return real


def variables_written_out(template: str, stored_urls: Iterable[str]) -> list[str]:
    """Return the ${VARIABLES} of a URL whose values the stored URLs spell out, as far as they are set now."""
    if not all(name in os.environ for name in variables_in(template)):
        return []
    host = _host(strip_logins(VARIABLE.sub(_value, template)))
    of_host = [url for url in stored_urls if _host(url) == host]
    patterns = _value_patterns(template)
    return [name for pattern, name in patterns.items() if any(re.search(pattern, url) for url in of_host)]


def with_names(text: str) -> str:
    """Put the names of expanded variables back in place of their values, in URLs of the same hosts."""

    def restored(found: re.Match[str]) -> str:
        url = found[0]
        for pattern, name in list(_expanded.get(_host(url), {}).items()):
            url = re.sub(pattern, f"${{{name}}}", url)
        return url

    return _URL.sub(restored, text) if _expanded else text


def _value(variable: re.Match[str]) -> str:
    return os.environ[variable[1] or variable[2]]


def _host(url: str) -> str:
    found = _URL.search(url)
    return found["host"].lower().rstrip(".,;:)") if found else ""


def _value_patterns(url: str) -> dict[str, str]:
    """Map a pattern for each variable's value to its name, for those outside the URL's login and port."""
    patterns = {}
    for variable in VARIABLE.finditer(strip_logins(url)):
        is_port = _value(variable).isdigit() and variable.string[: variable.start()].endswith(":")
        if _value(variable).strip("/") and not is_port:
            patterns[_value_pattern(variable)] = variable[1] or variable[2]
    return patterns


def _value_pattern(variable: re.Match[str]) -> str:
    """Return a pattern that finds a variable's value where it stands in a URL.

    A variable that is a whole word matches whole words: the lab of `/${TEAM}/` is not in `/lab_utils.whl`.
    A short one inside a word needs the same neighbours: the 12 of `/cu${V}/` is not in `-cp312-`.
    """
    value, url = _value(variable), variable.string
    spellings = "|".join(map(re.escape, (value, quote(value), quote(value, safe=""))))
    text_before, text_after = url[: variable.start()], url[variable.end() :]
    word_before = re.findall(r"[\w.-]*", text_before[::-1])[0][::-1]
    word_after = re.findall(r"[\w.-]*", text_after)[0]
    before = after = ""
    is_long = len(value) >= DISTINCTIVE_LENGTH
    if word_before:
        before = "" if is_long else f"(?<={re.escape(word_before)})"
    elif value[0] != "/" and not text_before.endswith("}"):
        before = r"(?<![\w.{-])"
    if word_after:
        after = "" if is_long else f"(?={re.escape(word_after)})"
    elif value[-1] != "/" and not text_after.startswith("$"):
        after = r"(?![\w}-]|\.\w)"
    return f"{before}(?:{spellings}){after}"
