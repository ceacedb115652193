"""Where the manifest's pip lines point: its indexes, pages of links, URLs and paths."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from envkit.manifest.model import LOCAL, Setting
from envkit.net import credentials, mirrors, pages
from envkit.net.pages import Link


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
    on_pages = [link for url in values(options, "find-links") for link in _links(located(url, root))]
    on_indexes = (_links(f"{index}/{name}/") for index in indexes(options, root))
    found = []
    for link in (*on_pages, *next(filter(None, on_indexes), [])):
        with suppress(ValueError):
            parse = parse_wheel_filename if link.filename.endswith(".whl") else parse_sdist_filename
            project, version, *_ = parse(link.filename)
            if project == name:
                found.append((version, link))
    return found


@cache
def _links(url: str) -> list[Link]:
    return pages.links(url) if re.match(r"https?://", url) else []
