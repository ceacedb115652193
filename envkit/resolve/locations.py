"""Where the manifest's pip lines point: its indexes, pages of links, URLs and paths."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from envkit.errors import NetworkError
from envkit.legacy import credentials, mirrors, pages
from envkit.manifest.model import LOCAL, Setting
from envkit.net.pages import Link
from envkit.secrets import strip_credentials

_page = cache(pages.links)


def local_path(url: str, root: Path) -> Path:
    return Path(os.path.normpath(root / url.removeprefix(LOCAL)))


def located(url: str, root: Path) -> str:
    """As a URL without credentials, which are remembered for its host."""
    return local_path(url, root).as_uri() if url.startswith(LOCAL) else credentials.register(url)


def values(options: Sequence[Setting], name: str) -> list[str]:
    return [option.value for option in options if option.name == name]


def indexes(options: Sequence[Setting], root: Path) -> list[str]:
    """In order of priority, the default one last."""
    if values(options, "no-index"):
        return []
    chosen = values(options, "index-url")[-1:]
    named = [located(url, root) for url in (*values(options, "extra-index-url"), *chosen)]
    return list(dict.fromkeys(named if chosen else [*named, mirrors.pypi_index()]))


def releases(name: str, options: Sequence[Setting], root: Path) -> list[tuple[Version, Link]]:
    """The project's files on the pages of links, and on the first index that has it, as uv looks them up."""
    on_pages = [link for url in values(options, "find-links") for link in _links(located(url, root), options)]
    on_indexes = (_links(f"{index}/{name}/", options) for index in indexes(options, root))
    found = []
    for link in (*on_pages, *next(filter(None, on_indexes), [])):
        with suppress(ValueError):
            parse = parse_wheel_filename if link.filename.endswith(".whl") else parse_sdist_filename
            project, version, *_ = parse(link.filename)
            if project == name:
                found.append((version, link))
    return found


def _links(url: str, options: Sequence[Setting]) -> list[Link]:
    try:
        return _page(url) if re.match(r"https?://", url) else []
    except NetworkError as error:
        raise with_option(error, url, options) from None


def with_option(error: NetworkError, url: str, options: Sequence[Setting]) -> NetworkError:
    """A server that the manifest names is that line's to answer for: no mirror variable reaches it."""
    for option in options:
        if "://" in option.value and unquote(url).startswith(unquote(strip_credentials(option.value))):
            hint = "Check the network and that URL, or remove the line."
            return type(error)(f"{option.origin}: {error.what}", error.why, hint)
    return error
