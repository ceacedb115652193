"""Upstream URLs, and where the mirror variables send them."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from envkit import parallel
from envkit.errors import InputError
from envkit.net.credentials import Credentials
from envkit.secrets import checked_url, variables_in
from envkit.targets.miniforge import RELEASES_URL
from envkit.targets.target import TORCH_INDEX

TORCH = "ENVKIT_TORCH_INDEX"
PYPI = "ENVKIT_PYPI_INDEX"
CONDA = "ENVKIT_CONDA_MIRROR"
MINIFORGE = "ENVKIT_MINIFORGE_MIRROR"

_TORCH_HOSTS = (TORCH_INDEX, "https://download-r2.pytorch.org/whl")

# Tokens are pasted unescaped, so all that comes before the last @ and a host is the login.
_UP_TO_HOST = re.compile(
    r"(https?://)(.*)(@(?:[\w-]+(?:\.[\w-]+)+|localhost|[\w-]+(?=:))(?::\d+)?(?:/[^@]*)?)"
)


class Defaults(NamedTuple):
    """How to learn the registries' addresses. Each costs a process or an import, so it is asked late."""

    pypi_index: Callable[[], str]
    conda_base: Callable[[], str]


def host_of(url: str) -> str:
    found = re.search(r"://([^/?#]*)", url)
    return found[1].rpartition("@")[2] if found else ""


def is_torch_url(url: str) -> bool:
    return any(_rebased(url, host, "") is not None for host in _TORCH_HOSTS)


def _rebased(url: str, old: str, new: str) -> str | None:
    return new + url.removeprefix(old) if f"{url}/".startswith(f"{old}/") else None


class Mirrors:
    def __init__(self, credentials: Credentials, defaults: Defaults) -> None:
        self._credentials, self._defaults = credentials, defaults
        self._once = parallel.Once()

    def mirror(self, variable: str) -> str | None:
        value = os.environ.get(variable, "").strip().rstrip("/")
        if value and not re.match(r"https?://[^\s/]+(/\S*)?$", value):
            shown = value.rpartition("@")[2].partition("?")[0][:200]
            raise InputError(f"{variable} is '{shown}'", hint="Set it to an http:// or https:// URL.")
        if found := _UP_TO_HOST.fullmatch(value):
            value = found[1] + quote(found[2], safe="%:${}", errors="surrogateescape") + found[3]
        if not variables_in(value):
            checked_url(value, variable)
        return self._credentials.plain(value + "/").rstrip("/") if value else None

    def pypi_index(self) -> str:
        return self.mirror(PYPI) or self._once.future(PYPI, self._defaults.pypi_index).result()

    def conda_upstream(self) -> str:
        """The base URL of named channels."""
        return self._once.future(CONDA, self._defaults.conda_base).result()

    def sources_of(self, url: str) -> list[str]:
        """Where to fetch an upstream URL from, in order."""
        for host in _TORCH_HOSTS:
            if _rebased(url, host, "") is not None:
                # Both hosts hold the same files, and each has had outages.
                bases = [chosen] if (chosen := self.mirror(TORCH)) else _TORCH_HOSTS
                return [base + url.removeprefix(host) for base in bases]
        if chosen := self.mirror(MINIFORGE):
            url = _rebased(url, RELEASES_URL, chosen) or url
        if chosen := self.mirror(CONDA):
            url = _rebased(url, self.conda_upstream(), chosen) or url
        return [url]

    def served(self, url: str) -> str:
        return self.sources_of(url)[0]

    def upstream_conda(self, url: str) -> str:
        chosen = self.mirror(CONDA)
        return (chosen and _rebased(url, chosen, self.conda_upstream())) or url

    def upstream_torch(self, url: str) -> str:
        """The upstream URL of a link on a PyTorch index page, whichever host it points at."""
        chosen = self.mirror(TORCH)
        if chosen and (rebased := _rebased(url, chosen, TORCH_INDEX)):
            return rebased
        _, found, path = urlsplit(url).path.partition("/whl/")
        return f"{TORCH_INDEX}/{path}" if found else url

    def advice(self, url: str) -> str:
        """The next step when a URL does not deliver."""
        variable = self._variable_for(url)
        if self.mirror(variable):
            return f"Check the network and {variable}, then try again."
        return f"Check the network or proxy and try again, or set {variable} to a mirror."

    def _variable_for(self, url: str) -> str:
        for variable in (TORCH, MINIFORGE, CONDA, PYPI):
            if (chosen := self.mirror(variable)) and _rebased(url, chosen, "") is not None:
                return variable
        if is_torch_url(url):
            return TORCH
        if url.startswith(RELEASES_URL):
            return MINIFORGE
        return CONDA if re.search(r"\.conda$|\.tar\.bz2$|repodata", url) else PYPI
