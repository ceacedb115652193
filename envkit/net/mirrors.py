"""Upstream URLs, and where the mirror variables send them."""

import os
import re
import threading
from functools import cache
from urllib.parse import urlsplit

from envkit.errors import InputError
from envkit.net import credentials
from envkit.targets.miniforge import RELEASES_URL
from envkit.targets.target import TORCH_INDEX

_TORCH_HOSTS = (TORCH_INDEX, "https://download-r2.pytorch.org/whl")
_asking_uv = threading.Lock()
TORCH, PYPI, CONDA, MINIFORGE = (
    "ENVKIT_TORCH_INDEX",
    "ENVKIT_PYPI_INDEX",
    "ENVKIT_CONDA_MIRROR",
    "ENVKIT_MINIFORGE_MIRROR",
)


def mirror(variable: str) -> str | None:
    value = os.environ.get(variable, "").strip().rstrip("/")
    if value and not re.match(r"https?://[^\s/]+(/\S*)?$", value):
        raise InputError(f"{variable} is '{value}'", hint="Set it to an http:// or https:// URL.")
    return credentials.register(value + "/").rstrip("/") if value else None


def pypi_index() -> str:
    with _asking_uv:  # or each target's thread would start a uv of its own
        return _pypi_index()


@cache
def _pypi_index() -> str:
    from envkit import uv

    return mirror(PYPI) or uv.default_index()


@cache
def conda_upstream() -> str:
    """The base URL of named channels, as rattler has it."""
    from rattler import Channel

    return Channel("conda-forge").base_url.removesuffix("/conda-forge/")


def _rebased(url: str, old: str, new: str) -> str | None:
    return new + url.removeprefix(old) if f"{url}/".startswith(f"{old}/") else None


def is_torch_url(url: str) -> bool:
    return any(_rebased(url, host, "") is not None for host in _TORCH_HOSTS)


def sources_of(url: str) -> list[str]:
    """Where to fetch an upstream URL from, in order."""
    for host in _TORCH_HOSTS:
        if _rebased(url, host, "") is not None:
            # Both hosts hold the same files, and each has had outages.
            bases = [chosen] if (chosen := mirror(TORCH)) else _TORCH_HOSTS
            return [base + url.removeprefix(host) for base in bases]
    if chosen := mirror(MINIFORGE):
        url = _rebased(url, RELEASES_URL, chosen) or url
    if chosen := mirror(CONDA):
        url = _rebased(url, conda_upstream(), chosen) or url
    return [url]


def served(url: str) -> str:
    return sources_of(url)[0]


def upstream_conda(url: str) -> str:
    chosen = mirror(CONDA)
    return (chosen and _rebased(url, chosen, conda_upstream())) or url


def upstream_torch(url: str) -> str:
    """The upstream URL of a link on a PyTorch index page, whichever host it points at."""
    chosen = mirror(TORCH)
    if chosen and (rebased := _rebased(url, chosen, TORCH_INDEX)):
        return rebased
    _, found, path = urlsplit(url).path.partition("/whl/")
    return f"{TORCH_INDEX}/{path}" if found else url


def variable_for(url: str) -> str:
    """The variable that redirects a URL that is being fetched."""
    for variable in (TORCH, MINIFORGE, CONDA, PYPI):
        if (chosen := mirror(variable)) and _rebased(url, chosen, "") is not None:
            return variable
    if is_torch_url(url):
        return TORCH
    if url.startswith(RELEASES_URL):
        return MINIFORGE
    return CONDA if re.search(r"\.conda$|\.tar\.bz2$|repodata", url) else PYPI
