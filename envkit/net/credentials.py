"""Locks hold URLs without credentials. Those in the manifest and the mirror variables are put back here."""

import re
from urllib.parse import unquote, urlsplit

from envkit.secrets import expand, strip_credentials

_logins: dict[str, str] = {}
_tokens: dict[str, str] = {}


def register(url: str) -> str:
    """Remember the URL's credentials for its host, and return it without them."""
    real = expand(url)
    parts = urlsplit(real)
    login, _, host = parts.netloc.rpartition("@")
    if login and login != "git":
        _logins[host] = login
    if token := re.match(r"/t/[^/]+(?=/)", parts.path):
        _tokens[strip_credentials(real).removeprefix("git+").rstrip("/")] = token[0]
    return strip_credentials(real)


def with_token(url: str) -> str:
    """The URL with its variables filled in, and its channel's token in the path."""
    url = expand(url)
    parts = urlsplit(url)
    for channel, token in _tokens.items():
        if f"{url}/".startswith(f"{channel}/"):
            return parts._replace(path=token + parts.path).geturl()
    return url


def with_login(url: str) -> str:
    """The URL with all its credentials, for programs that take them no other way."""
    parts = urlsplit(with_token(url))
    login = _logins.get(parts.netloc)
    return parts._replace(netloc=f"{login}@{parts.netloc}").geturl() if login else with_token(url)


def login_for(host: str) -> tuple[str, str] | None:
    """`host` has its port, if the caller knows it."""
    login = _logins.get(host) or next((v for k, v in _logins.items() if k.partition(":")[0] == host), None)
    user, _, password = (login or "").partition(":")
    return (unquote(user), unquote(password)) if login else None
