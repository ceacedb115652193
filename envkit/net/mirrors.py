"""Translate between upstream URLs and those of the mirrors that the ENVKIT_* variables name."""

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
PREBUILT = "ENVKIT_PREBUILT_INDEX"
PYG = "ENVKIT_PYG_INDEX"
OSV = "ENVKIT_OSV_URL"
OSV_URL = "https://api.osv.dev"

EXTENSION_INDEXES = {PREBUILT: "https://wheels.astral.sh", PYG: "https://data.pyg.org/whl"}
"""The indexes of prebuilt extensions, by the variable that names a mirror of each."""
_TORCH_HOSTS = (TORCH_INDEX, "https://download-r2.pytorch.org/whl")

# Tokens are pasted unescaped, so all that comes before the last @ and a host is the login.
_UP_TO_HOST = re.compile(
    r"(https?://)(.*)(@(?:[\w-]+(?:\.[\w-]+)+|localhost|[\w-]+(?=:))(?::\d+)?(?:/[^@]*)?)"
)


class Defaults(NamedTuple):
    """Functions that return the registries' default addresses. Each is slow, so it is called on demand."""

    pypi_index: Callable[[], str]
    conda_base: Callable[[], str]


def host_of(url: str) -> str:
    """Return the URL's host and port, without its login."""
    found = re.search(r"://([^/?#]*)", url)
    return found[1].rpartition("@")[2] if found else ""


def is_torch_url(url: str) -> bool:
    """Return whether the URL is on one of PyTorch's own hosts."""
    return any(_is_under(url, host) for host in _TORCH_HOSTS)


def is_prebuilt_url(url: str) -> bool:
    """Return whether the URL is on an index that builds its wheels for each torch."""
    return is_torch_url(url) or _variable_of_extension_index(url) is not None


def _variable_of_extension_index(url: str) -> str | None:
    return next((variable for variable, base in EXTENSION_INDEXES.items() if _is_under(url, base)), None)


def _is_under(url: str, base: str) -> bool:
    return f"{url}/".startswith(f"{base}/")


def _rebased(url: str, old: str, new: str) -> str:
    """Return the URL with its base `old` replaced by `new`. A URL that is not under `old` is unchanged."""
    return new + url.removeprefix(old) if _is_under(url, old) else url


class Mirrors:
    def __init__(self, credentials: Credentials, defaults: Defaults) -> None:
        self._credentials = credentials
        self._defaults = defaults
        self._once = parallel.Once()

    def mirror(self, variable: str) -> str | None:
        """Return the URL in a mirror variable, without its credentials, or None if it is not set."""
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
        """Return the URL of the default index for wheels: the mirror's, or else PyPI's."""
        return self.mirror(PYPI) or self._once.future(PYPI, self._defaults.pypi_index).result()

    def conda_upstream(self) -> str:
        """Return the upstream base URL of channels that are given by name, such as conda-forge."""
        return self._once.future(CONDA, self._defaults.conda_base).result()

    def sources_of(self, url: str) -> list[str]:
        """Return the URLs from which to fetch an upstream URL, in the order to try them."""
        for host in _TORCH_HOSTS:
            if _is_under(url, host):
                # Both hosts hold the same files, and each has had outages.
                chosen = self.mirror(TORCH)
                bases = [chosen] if chosen else _TORCH_HOSTS
                return [base + url.removeprefix(host) for base in bases]
        if variable := _variable_of_extension_index(url):
            base = EXTENSION_INDEXES[variable]
            return [_rebased(url, base, self.mirror(variable) or base)]
        if chosen := self.mirror(MINIFORGE):
            url = _rebased(url, RELEASES_URL, chosen)
        if chosen := self.mirror(CONDA):
            url = _rebased(url, self.conda_upstream(), chosen)
        return [url]

    def served(self, url: str) -> str:
        """Return the URL from which this machine fetches an upstream URL first."""
        return self.sources_of(url)[0]

    def upstream_conda(self, url: str) -> str:
        """Return the upstream URL of a file on the conda mirror. Any other URL is unchanged."""
        chosen = self.mirror(CONDA)
        return _rebased(url, chosen, self.conda_upstream()) if chosen else url

    def upstream_torch(self, url: str) -> str:
        """Return the upstream URL of a link on a PyTorch index page, whichever host it points at."""
        chosen = self.mirror(TORCH)
        if chosen and _is_under(url, chosen):
            return _rebased(url, chosen, TORCH_INDEX)
        if _variable_of_extension_index(url):
            return url
        _, found, path = urlsplit(url).path.partition("/whl/")
        return f"{TORCH_INDEX}/{path}" if found else url

    def upstream_prebuilt(self, url: str, page: str) -> str:
        """Return the upstream URL of a link that the mirror's copy of an extension index's page holds."""
        variable = _variable_of_extension_index(page)
        chosen = self.mirror(variable) if variable else None
        return _rebased(url, chosen, EXTENSION_INDEXES[variable]) if variable and chosen else url

    def advice(self, url: str) -> str:
        """Return the next step to suggest when a URL cannot be fetched."""
        variable = self._variable_for(url)
        if self.mirror(variable):
            return f"Check the network and {variable}, then try again."
        return f"Check the network or proxy and try again, or set {variable} to a mirror."

    def _variable_for(self, url: str) -> str:
        """Return the mirror variable that redirects this URL, or that would if it were set."""
        if _is_under(url, f"{self.mirror(OSV) or OSV_URL}/v1"):
            return OSV
        for variable in (TORCH, MINIFORGE, CONDA, PYPI, *EXTENSION_INDEXES):
            chosen = self.mirror(variable)
            if chosen and _is_under(url, chosen):
                return variable
        if is_torch_url(url):
            return TORCH
        if url.startswith(RELEASES_URL):
            return MINIFORGE
        if of_extensions := _variable_of_extension_index(url):
            return of_extensions
        return CONDA if re.search(r"\.conda$|\.tar\.bz2$|repodata", url) else PYPI
