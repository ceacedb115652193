"""Keep credentials out of everything that envkit writes or prints."""

import os
import re
from urllib.parse import quote

from envkit.errors import InputError

_LOGIN = re.compile(r"(?<=://)(?!git@)[^/\s]+@")
_CONDA_TOKEN = re.compile(r"(://[^/\s]+)/t/[^/\s]+(?=/)")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
_URL = re.compile(r"\w+://(?P<host>[^/?#\s'\"`<>]*)[^\s'\"`<>]*")
# A shorter value, such as a port, is no secret.
_SHORTEST_SECRET = 6

# By host, a pattern for each value that `expand` put into a URL there, and the variable's name.
_expanded: dict[str, dict[str, str]] = {}


def expand(url: str) -> str:
    """Fill in ${VARIABLES}, and remember those outside the login so that `redact` can put the names back."""
    for name in variables_in(url):
        if name not in os.environ:
            raise InputError(f"{name} is not set", f"{redact(url)} needs it.", f"Set {name} and try again.")
    # Unescaped, a / or # in a password would end the login, and the rest would be shown as a path.
    url = _LOGIN.sub(lambda login: _VARIABLE.sub(lambda v: quote(_value(v), safe="%:"), login[0]), url)
    real = _VARIABLE.sub(_value, url)
    host = _host(strip_credentials(real))
    for variable in _VARIABLE.finditer(strip_credentials(url)):
        if len(_value(variable)) >= _SHORTEST_SECRET:
            _expanded.setdefault(host, {})[_value_pattern(variable)] = variable[1] or variable[2]
    return real


def variables_in(url: str) -> list[str]:
    return [braced or bare for braced, bare in _VARIABLE.findall(url)]


def strip_credentials(text: str) -> str:
    """The text without the user names, passwords and conda tokens of its URLs."""
    return _CONDA_TOKEN.sub(r"\1", _LOGIN.sub("", text))


def redact(text: str) -> str:
    """As `strip_credentials`, with the variables' names back in the URLs of the hosts that they were for."""

    def with_names(found: re.Match[str]) -> str:
        url = found[0]
        for pattern, name in list(_expanded.get(_host(url), {}).items()):
            url = re.sub(pattern, f"${{{name}}}", url)
        return url

    text = strip_credentials(text)
    return _URL.sub(with_names, text) if _expanded else text


def _value(variable: re.Match[str]) -> str:
    return os.environ[variable[1] or variable[2]]


def _host(url: str) -> str:
    found = _URL.search(url)
    return found["host"].lower().rstrip(".,;:)") if found else ""


def _value_pattern(variable: re.Match[str]) -> str:
    """Finds the value as it stands in its URL, and not inside a longer name such as value_utils-1.0.whl."""
    value, url = _value(variable), variable.string
    pattern = f"(?:{re.escape(value)}|{re.escape(quote(value))}|{re.escape(quote(value, safe=''))})"
    if value[0] != "/" and not re.search(r"[\w.}-]$", url[: variable.start()]):
        pattern = rf"(?<![\w.-]){pattern}"
    if value[-1] != "/" and not re.match(r"[\w.$-]", url[variable.end() :]):
        pattern += r"(?![\w-]|\.\w)"
    return pattern
