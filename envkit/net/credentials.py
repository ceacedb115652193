"""Locks hold URLs without credentials. Those in the manifest and the mirror variables are put back here."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from envkit import secrets
from envkit.secrets import expand, strip_credentials, variables_in

_ARCHIVES = (".whl", ".tar.gz", ".zip", ".tar.bz2", ".tgz")
# The shell runs printf itself, so the login is never among a program's arguments.
_GIT_HELPER = '!f() {{ printf "username=%s\\npassword=%s\\n" "${user}" "${password}"; }}; f'


class Credentials:
    def __init__(self, urls: Iterable[str]) -> None:
        self._logins: dict[str, str] = {}
        self._tokens: dict[str, str] = {}
        self._queries: dict[tuple[str, str], str] = {}
        """By host and path, the whole of each query that holds a token."""
        self._parameters: set[str] = set()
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
        if parameters := secrets.secret_parameters(real):
            self._queries[host, unquote(parts.path)] = parts.query
            self._parameters.update(map(unquote, parameters))
        return strip_credentials(real)

    def storable(self, text: str) -> str:
        """The text without the user's credentials. A link that an index signed could not be put back."""
        named = secrets.with_names(secrets.strip_logins(text))
        return secrets.strip_parameters(named, lambda part: unquote(part) in self._parameters)

    def with_token(self, url: str) -> str:
        """The URL with its variables filled in, and its token in the path or the query."""
        url = expand(url)
        parts = urlsplit(url)
        for channel, token in list(self._tokens.items()):
            if f"{url}/".startswith(f"{channel}/"):
                return parts._replace(path=token + parts.path).geturl()
        if not secrets.secret_parameters(url) and (query := self.query_for(url)):
            return parts._replace(query=query).geturl()
        return url

    def query_for(self, url: str) -> str | None:
        """The query with the URL's token. A file that has none takes that of a page of links on its host."""
        parts = urlsplit(url)
        host, path = parts.netloc, unquote(parts.path)
        pages = (
            query
            for (known, page), query in list(self._queries.items())
            if known == host and path.endswith(_ARCHIVES) and not page.endswith(_ARCHIVES)
        )
        return self._queries.get((host, path)) or next(pages, None)

    def with_login(self, url: str) -> str:
        """The URL with all its credentials, for programs that take them no other way. Git has `for_git`."""
        url = self.with_token(url)
        parts = urlsplit(url)
        login = None if url.startswith("git+http") else self._logins.get(parts.netloc)
        return parts._replace(netloc=f"{login}@{parts.netloc}").geturl() if login else url

    def login_for(self, host: str) -> tuple[str, str] | None:
        """`host` has its port, if the caller knows it."""
        any_port = (login for known, login in list(self._logins.items()) if known.partition(":")[0] == host)
        login = self._logins.get(host) or next(any_port, "")
        return _user_and_password(login) if login else None

    def for_git(self) -> dict[str, str]:
        """Variables that give git the logins. In a URL, `ps` would show them to every user of the machine."""
        variables: dict[str, str] = {}
        settings = []
        for number, (host, login) in enumerate(list(self._logins.items())):
            if not re.fullmatch(r"[\w.:\[\]-]+", host):  # it goes between git's quotes
                continue
            user, password = f"ENVKIT_GIT_USER_{number}", f"ENVKIT_GIT_PASSWORD_{number}"
            variables[user], variables[password] = (
                text.replace("\0", "") for text in _user_and_password(login)
            )
            # The empty helper turns off the user's own, which might save the login.
            for helper in ("", _GIT_HELPER.format(user=user, password=password)):
                for scheme in ("http", "https"):
                    settings.append(f"'credential.{scheme}://{host}.helper={helper}'")
        if settings:
            # Unlike GIT_CONFIG_COUNT, this is known to the old git of many clusters.
            inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
            variables["GIT_CONFIG_PARAMETERS"] = " ".join([inherited, *settings]).strip()
        return variables


def _user_and_password(login: str) -> tuple[str, str]:
    user, _, password = login.partition(":")
    return unquote(user), unquote(password)
