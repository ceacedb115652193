"""Find and remove the credentials in a URL: its login, and tokens in its path or query."""

import re
from collections.abc import Callable
from urllib.parse import quote, urlsplit

from envkit.errors import InputError
from envkit.origin import Origin

# A name with no password is a token only in these schemes. In others it is a user or, as in abfss, a place.
_TOKEN_SCHEMES = r"(?:https?|wss?|rediss?|nats|git\+ssh)"
LOGIN = re.compile(
    # A password may hold a / or a ?, which a port cannot. Otherwise the login ends at the host's last @.
    r"(?P<scheme>://)[^/\s:@\[]*:(?!\d*[/?#\s'\"`]|\$)[^/\s@]*/[^\s@]*@(?:[^/\s]*@)?"
    r"|(?P<any>://)[^/\s:]*:[^/\s]*@"
    rf"|(?P<token>{_TOKEN_SCHEMES}://)(?!git@)[^/\s]+@",
    re.IGNORECASE,
)
_CONDA_TOKEN = re.compile(r"(?P<server>://[^/\s]+)/t/(?P<token>[^/\s]+)(?=/)")
VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
# It matches a URL with no query too, so that a search never goes over the same text twice.
_QUERY = re.compile(r"(://[^\s'\"`<>?#]*)(?:\?([^\s'\"`<>#\\]*[^\s'\"`<>#\\,;:)\]]))?")

# The patterns below are compiled on first use, because every `run` imports this module.
_SECRET_PARAMETER = (
    r"(?i)(?:amp;)?(?:[\w.-]*(?:token|secret|pass(?:word|wd)?|pwd|signature|credentials?|key|jwt)"
    r"|sig|auth(?:orization)?|code|pw|h?mac|sas|pat|otp|ticket|session(?:_?id)?)=(?!\$).+"
)
# A long run of capitals, small letters and digits. A hash or a word is not written so.
MIXED_TEXT = r"(?=[^A-Z]*[A-Z])(?=[^a-z]*[a-z])(?=\D*\d)(?=.*[A-Za-z0-9]{16})[\w%=+-]{20,500}"
_NAMES_A_FILE = r"(?i)(?:id|file|name|path|ref|version|disposition)$"
# Tokens that their issuers mark with a prefix.
ISSUED_TOKEN = (
    r"(?<![\w-])(?:"
    r"(?:hf|api_org|gh[pousr]|npm|gsk|r8|[sr]k_live)_[A-Za-z0-9]{16,}"  # Hugging Face, GitHub and others
    r"|(?:github_pat_|wandb_v1_|glpat-|xox[abeprs]-|pypi-Ag|AIza)[\w-]{16,}"
    r"|sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"  # OpenAI and Anthropic
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}"  # AWS
    r"|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+"  # a JSON web token
    r")|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)\d+/[\w-]+"
)


def login_of(found: re.Match[str]) -> str:
    """Return the `user:password` in a match of LOGIN."""
    return found[0].partition("://")[2].removesuffix("@")


def has_issued_token(text: str) -> bool:
    return bool(re.search(ISSUED_TOKEN, text))


def strip_logins(text: str) -> str:
    """Return the text without the user names, passwords and conda tokens of its URLs."""
    if "@" not in text and "/t/" not in text:  # as for nearly every link of an index's long pages
        return text
    return _CONDA_TOKEN.sub(r"\g<server>", LOGIN.sub(r"\g<scheme>\g<any>\g<token>", text))


def strip_credentials(text: str) -> str:
    """Return the text without the logins of its URLs, and without the tokens in their queries."""
    return strip_parameters(strip_logins(text))


def strip_written_credentials(text: str) -> str:
    """Return the text without the credentials that its URLs spell out. Those given as ${VARIABLES} stay."""

    def login(found: re.Match[str]) -> str:
        user, colon, password = login_of(found).partition(":")
        # GitHub takes a token as the user, with an empty or a fixed password.
        secret = password if colon and password not in ("", "x-oauth-basic") else user
        is_safe = _is_only_variables(secret) and not re.search(ISSUED_TOKEN, user)
        return found[0] if is_safe else found.expand(r"\g<scheme>\g<any>\g<token>")

    def conda_token(found: re.Match[str]) -> str:
        return found[0] if _is_only_variables(found["token"]) else found["server"]

    return strip_parameters(_CONDA_TOKEN.sub(conda_token, LOGIN.sub(login, text)))


def _is_only_variables(text: str) -> bool:
    return not VARIABLE.sub("", text)


def _is_token(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    is_random = bool(re.fullmatch(MIXED_TEXT, value)) and not re.search(_NAMES_A_FILE, name)
    return is_random or bool(re.fullmatch(_SECRET_PARAMETER, parameter))


def _path_segments(text: str) -> list[str]:
    """Return the parts of the paths of the text's URLs, apart from a conda token."""
    return [segment for url, _ in _QUERY.findall(strip_logins(text)) for segment in url.split("/")[3:]]


def random_path_segments(text: str) -> list[str]:
    """Return the parts of the text's URLs' paths that look like keys, as the last of a webhook's does."""
    return [segment for segment in _path_segments(text) if re.fullmatch(MIXED_TEXT, segment)]


def has_token_in_path(url: str) -> bool:
    """Return whether a part of the URL's path is a token with its issuer's prefix."""
    return any(re.fullmatch(ISSUED_TOKEN, segment) for segment in _path_segments(url))


def secret_parameters(text: str) -> list[str]:
    """Return the `name=value` parts that spell out a token, from the queries of the text's URLs."""
    parts = [part for _, query in _QUERY.findall(text) for part in query.split("&")]
    return [part for part in parts if _is_token(part)]


def strip_parameters(text: str, is_unwanted: Callable[[str], bool] = _is_token) -> str:
    """Return the text without the unwanted `name=value` parts of its URLs' queries."""

    def stripped(url: re.Match[str]) -> str:
        if not url[2]:
            return url[0]
        kept = [part for part in url[2].split("&") if not is_unwanted(part)]
        return f"{url[1]}?{'&'.join(kept)}" if kept else url[1]

    return _QUERY.sub(stripped, text)


def checked_url(url: str, origin: Origin | str) -> str:
    """Return the URL with its login escaped, or refuse it if its host or port cannot be read.

    The error names the line or the variable that the URL came from. It quotes none of the URL, because any
    part of it may be a mistyped password.
    """

    def escaped(found: re.Match[str]) -> str:
        scheme = found[0].partition("://")[0]
        return f"{scheme}://{quote(login_of(found), safe='%:', errors='surrogateescape')}@"

    url = LOGIN.sub(escaped, url, count=1)
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise InputError(
            f"{origin}: cannot read the URL's host or port" if origin else "cannot read a URL's host or port",
            "A port is a number up to 65535.",
            "Fix the URL. In a password, write # as %23 and a space as %20.",
        ) from None
    return url
