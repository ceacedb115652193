"""Keep credentials out of everything that envkit writes or prints."""

import os
import re

from envkit.errors import InputError

_USERINFO = re.compile(r"(?<=://)(?!git@)[^/\s]+@")
_CONDA_TOKEN = re.compile(r"(://[^/\s]+)/t/[^/\s]+(?=/)")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
# Shorter values, such as a port or a user called "me", also occur in innocent text.
_SHORTEST_SECRET = 6

_expanded: dict[str, str] = {}


def expand(url: str) -> str:
    """Fill in ${VARIABLES}, and remember their values so that `redact` can put the names back."""

    def value_of(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name not in os.environ:
            raise InputError(f"{name} is not set", f"{redact(url)} needs it.", f"Set {name} and try again.")
        if len(os.environ[name]) >= _SHORTEST_SECRET:
            _expanded[os.environ[name]] = name
        return os.environ[name]

    return _VARIABLE.sub(value_of, url)


def variables_in(url: str) -> list[str]:
    return [braced or bare for braced, bare in _VARIABLE.findall(url)]


def strip_credentials(text: str) -> str:
    """The text without the user names, passwords and conda tokens of its URLs."""
    return _CONDA_TOKEN.sub(r"\1", _USERINFO.sub("", text))


def redact(text: str) -> str:
    """As `strip_credentials`, with the values of expanded variables turned back into their names."""
    text = strip_credentials(text)
    for value, name in list(_expanded.items()):
        text = text.replace(value, f"${{{name}}}")
    return text
