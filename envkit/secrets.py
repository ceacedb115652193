"""Keep credentials out of everything that envkit writes or prints."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote, urlsplit

from envkit.errors import InputError

NOT_STORED = "<not stored>"
"""Stands for a variable's secret value in a lock and in a pack's manifest."""

# A name with no password is a token only in these schemes. In others it is a user or, as in abfss, a place.
_TOKEN_SCHEMES = r"(?:https?|wss?|rediss?|nats|git\+ssh)"
_LOGIN = re.compile(
    # A password may hold a / or a ?, which a port cannot. Else the login ends at the host's last @.
    r"(?P<scheme>://)[^/\s:@\[]*:(?!\d*[/?#\s'\"`]|\$)[^/\s@]*/[^\s@]*@(?:[^/\s]*@)?"
    r"|(?P<any>://)[^/\s:]*:[^/\s]*@"
    rf"|(?P<token>{_TOKEN_SCHEMES}://)(?!git@)[^/\s]+@",
    re.IGNORECASE,
)
_CONDA_TOKEN = re.compile(r"(://[^/\s]+)/t/[^/\s]+(?=/)")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
_URL = re.compile(r"\w://(?P<host>[^/?#\s'\"`<>]*)[^\s'\"`<>]*")
_QUERY = re.compile(r"(://[^\s'\"`<>?#]*)\?([^\s'\"`<>#\\]*[^\s'\"`<>#\\,;:)\]])")
# These are compiled when they are first used: every `run` imports this module.
_SECRET_PARAMETER = (
    r"(?i)(?:amp;)?(?:[\w.-]*(?:token|secret|pass(?:word|wd)?|pwd|signature|credentials?|key|jwt)"
    r"|sig|auth(?:orization)?)=(?!\$).+"
)
_SECRET_NAME = (
    r"(?i)(?:PASSW(?:OR)?D|PASSPHRASE|_PASS|_PWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE|ACCOUNT)_?KEY)$"
)
_SECRET_SETTING = (
    r"(?i)(?:passw(?:or)?d|\bpwd|secret|token|(?:api|access|account)[_-]?key)['\"]? ?[=:] ?['\"]?[^\s'\"$;&,]"
    r"|\b(?:bearer|authorization[=:] ?basic)(?: |%20)[^\s$]|PRIVATE KEY-----|^[\w.-]+:[^\s$/][^\s]*@\w"
)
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
    real = checked_url(_VARIABLE.sub(_value, url), " or ".join(variables_in(url)))
    host = _host(strip_logins(real))
    for variable in _VARIABLE.finditer(strip_logins(url)):
        if len(_value(variable)) >= _SHORTEST_SECRET:
            _expanded.setdefault(host, {})[_value_pattern(variable)] = variable[1] or variable[2]
    return real


def checked_url(url: str, origin: str) -> str:
    """The URL with its login escaped. The error quotes none of it, as any part may be a mistyped password."""

    def escaped(login: re.Match[str]) -> str:
        scheme, _, rest = login[0].partition("://")
        return f"{scheme}://{quote(rest[:-1], safe='%:', errors='surrogateescape')}@"

    url = _LOGIN.sub(escaped, url, count=1)
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise InputError(
            f"{origin}: cannot read the URL's host or port" if origin else "cannot read a URL's host or port",
            "A port is a number up to 65535.",
            "Fix the URL. In a password, write # as %23 and a space as %20.",
        ) from None
    return url


def variables_in(url: str) -> list[str]:
    return [braced or bare for braced, bare in _VARIABLE.findall(url)]


def is_secret(name: str, value: str) -> bool:
    """Whether an environment variable spells out a password or a token, going by its name or its value."""
    is_switch = value.lower() in ("", "0", "1", "true", "false", "yes", "no", "on", "off")
    if value == NOT_STORED or (re.search(_SECRET_NAME, name) and not is_switch and not _has_reference(value)):
        return True
    passwords = (login[0].partition("://")[2].split(":", 1)[-1] for login in _LOGIN.finditer(value))
    return bool(
        any(not _has_reference(password) for password in passwords)
        or secret_parameters(value)
        or re.search(r"://[^/\s]+/t/[^$]", value)
        or re.search(_SECRET_SETTING, value)
    )


def _has_reference(value: str) -> bool:
    return bool(re.search(r"\$\{[A-Za-z_]|^\$[A-Z_][A-Z0-9_]*@?$", value))


def _is_token(parameter: str) -> bool:
    return bool(re.fullmatch(_SECRET_PARAMETER, parameter))


def secret_parameters(text: str) -> list[str]:
    """The `name=value` parts of its URLs' queries that spell out a token."""
    parts = (part for _, query in _QUERY.findall(text) for part in query.split("&"))
    return list(filter(_is_token, parts))


def strip_parameters(text: str, is_unwanted: Callable[[str], bool] = _is_token) -> str:
    def stripped(url: re.Match[str]) -> str:
        kept = [part for part in url[2].split("&") if not is_unwanted(part)]
        return f"{url[1]}?{'&'.join(kept)}" if kept else url[1]

    return _QUERY.sub(stripped, text)


def strip_logins(text: str) -> str:
    """The text without the user names, passwords and conda tokens of its URLs."""
    return _CONDA_TOKEN.sub(r"\1", _LOGIN.sub(r"\g<scheme>\g<any>\g<token>", text))


def strip_credentials(text: str) -> str:
    """As `strip_logins`, and without the tokens in queries."""
    return strip_parameters(strip_logins(text))


def with_names(text: str) -> str:
    """The text with the variables' names back in the URLs of the hosts that they were for."""

    def restored(found: re.Match[str]) -> str:
        url = found[0]
        for pattern, name in list(_expanded.get(_host(url), {}).items()):
            url = re.sub(pattern, f"${{{name}}}", url)
        return url

    return _URL.sub(restored, text) if _expanded else text


def redact(text: str) -> str:
    """The text as it may be shown."""
    return strip_parameters(with_names(strip_logins(text)))


def excerpt(text: str) -> str:
    """The start of a user's line, for a message. A login that was cut short would no longer be found."""
    return redact(text)[:200]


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
