"""Put the credentials from the manifest and the mirror variables back into URLs, which locks hold without."""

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
    """The logins and tokens that one command has seen.

    Other threads may add to the tables at any time, so each is copied before it is searched.
    """

    def __init__(self, urls: Iterable[str]) -> None:
        self._logins: dict[str, str] = {}
        """The user:password for each host."""
        self._tokens: dict[str, str] = {}
        """The /t/TOKEN for each conda channel's URL."""
        self._queries: dict[tuple[str, str], str] = {}
        """The whole query, for each host and path whose query holds a token."""
        self._parameters: set[str] = set()
        """Each name=value in those queries that holds a token."""
        for url in urls:
            # An unset variable is reported when its URL is used: it may belong to another target.
            if all(name in os.environ for name in variables_in(url)):
                self.plain(url)

    def plain(self, url: str) -> str:
        """Remember the URL's credentials, and return it without them and with its variables filled in."""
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
        """Return the text without the user's credentials.

        A signature that an index put in a link stays, because envkit could not put it back.
        """
        named = secrets.with_names(secrets.strip_logins(text))
        return secrets.strip_parameters(named, lambda part: unquote(part) in self._parameters)

    def with_token(self, url: str) -> str:
        """Return the URL with its variables filled in, and with its token in the path or the query."""
        url = expand(url)
        parts = urlsplit(url)
        for channel, token in list(self._tokens.items()):
            if f"{url}/".startswith(f"{channel}/"):
                return parts._replace(path=token + parts.path).geturl()
        query = self.query_for(url)
        if query and not secrets.secret_parameters(url):
            return parts._replace(query=query).geturl()
        return url

    def query_for(self, url: str) -> str | None:
        """Return the query that holds the URL's token.

        An archive that has none of its own takes the query of a page of links on the same host.
        """
        parts = urlsplit(url)
        path = unquote(parts.path)
        if query := self._queries.get((parts.netloc, path)):
            return query
        if path.endswith(_ARCHIVES):
            for (host, known_path), query in list(self._queries.items()):
                if host == parts.netloc and not known_path.endswith(_ARCHIVES):
                    return query
        return None

    def with_login(self, url: str) -> str:
        """Return the URL with all its credentials, for a program that takes them in no other way.

        An HTTP git URL gets no login: `for_git` passes that on.
        """
        url = self.with_token(url)
        parts = urlsplit(url)
        login = None if url.startswith("git+http") else self._logins.get(parts.netloc)
        return parts._replace(netloc=f"{login}@{parts.netloc}").geturl() if login else url

    def login_for(self, host: str) -> tuple[str, str] | None:
        """Return the user and password for a host, whose port may be given or left out."""
        any_port = (login for known, login in list(self._logins.items()) if known.partition(":")[0] == host)
        login = self._logins.get(host) or next(any_port, "")
        return _user_and_password(login) if login else None

    def for_git(self) -> dict[str, str]:
        """Return the variables that give git the logins. In a URL, `ps` would show them to every user."""
        variables: dict[str, str] = {}
        settings = []
        for number, (host, login) in enumerate(list(self._logins.items())):
            if not re.fullmatch(r"[\w.:\[\]-]+", host):  # another character could end the quotes below
                continue
            user, password = _user_and_password(login)
            user_variable = f"ENVKIT_GIT_USER_{number}"
            password_variable = f"ENVKIT_GIT_PASSWORD_{number}"
            variables[user_variable] = user.replace("\0", "")
            variables[password_variable] = password.replace("\0", "")
            # The empty helper turns off the user's own, which might save the login.
            for helper in ("", _GIT_HELPER.format(user=user_variable, password=password_variable)):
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
