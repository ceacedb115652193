"""Locks hold URLs without credentials. Those in the manifest and the mirror variables are put back here."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from envkit.secrets import expand, strip_credentials, variables_in


class Credentials:
    def __init__(self, urls: Iterable[str]) -> None:
        self._logins: dict[str, str] = {}
        self._tokens: dict[str, str] = {}
        for url in urls:
            # An unset variable is reported when its URL is used: it may belong to another target.
            if all(name in os.environ for name in variables_in(url)):
                self.plain(url)

    def plain(self, url: str) -> str:
        """The URL with its variables filled in and without its credentials, which are kept for its host."""
        real = expand(url)
        parts = urlsplit(real)
        login, _, host = parts.netloc.rpartition("@")
        if login and login != "git":
            self._logins[host] = login
        if token := re.match(r"/t/[^/]+(?=/)", parts.path):
            self._tokens[strip_credentials(real).removeprefix("git+").rstrip("/")] = token[0]
        return strip_credentials(real)

    def with_token(self, url: str) -> str:
        """The URL with its variables filled in, and its channel's token in the path."""
        url = expand(url)
        parts = urlsplit(url)
        for channel, token in list(self._tokens.items()):
            if f"{url}/".startswith(f"{channel}/"):
                return parts._replace(path=token + parts.path).geturl()
        return url

    def with_login(self, url: str) -> str:
        """The URL with all its credentials, for programs that take them no other way."""
        url = self.with_token(url)
        parts = urlsplit(url)
        login = self._logins.get(parts.netloc)
        return parts._replace(netloc=f"{login}@{parts.netloc}").geturl() if login else url

    def login_for(self, host: str) -> tuple[str, str] | None:
        """`host` has its port, if the caller knows it."""
        any_port = (login for known, login in list(self._logins.items()) if known.partition(":")[0] == host)
        login = self._logins.get(host) or next(any_port, "")
        user, _, password = login.partition(":")
        return (unquote(user), unquote(password)) if login else None
