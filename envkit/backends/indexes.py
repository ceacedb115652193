"""Where pip's lines point, and the releases that are found there, looked up as uv does."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.tags import Tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from envkit.manifest.model import LOCAL, Setting
from envkit.net.pages import Link
from envkit.net.session import Session


@dataclass(frozen=True)
class Release:
    """One file of a release."""

    name: str
    version: Version
    link: Link
    tags: frozenset[Tag]
    """Empty for an sdist."""

    @property
    def public(self) -> Version:
        return Version(self.version.public)


def releases_in(links: Iterable[Link]) -> list[Release]:
    return list(filter(None, map(_release, links)))


@cache
def _release(link: Link) -> Release | None:
    try:
        if not link.filename.endswith(".whl"):
            return Release(*parse_sdist_filename(link.filename), link, frozenset())
        name, version, _, tags = parse_wheel_filename(link.filename)
    except ValueError:
        return None
    return Release(name, version, link, tags)


@dataclass(frozen=True)
class Indexes:
    session: Session
    options: Sequence[Setting]
    """pip's options in the manifest."""
    root: Path

    def values(self, option_name: str) -> list[str]:
        return [option.value for option in self.options if option.name == option_name]

    def names(self, option_name: str) -> list[str]:
        """Of an option that takes names joined by commas."""
        return [name for value in self.values(option_name) for name in value.split(",")]

    def path(self, url: str) -> Path:
        return Path(os.path.normpath(self.root / url.removeprefix(LOCAL)))

    def located(self, url: str) -> str:
        """A URL or a path as a URL without credentials."""
        return self.path(url).as_uri() if url.startswith(LOCAL) else self.session.credentials.plain(url)

    def default(self) -> str:
        chosen = self.values("index-url")
        return self.located(chosen[-1]) if chosen else self.session.mirrors.pypi_index()

    def in_order(self) -> list[str]:
        if self.values("no-index"):
            return []
        return list(dict.fromkeys([*map(self.located, self.values("extra-index-url")), self.default()]))

    def are_remote(self) -> bool:
        """Return whether every index and page of links is on a server. Only those can be listed."""
        places = [*self.in_order(), *map(self.located, self.values("find-links"))]
        return all(place.startswith(("http:", "https:")) for place in places)

    def on_default(self, name: str) -> list[Release]:
        return self.on_page(f"{self.default()}/{name}/")

    def on_page(self, url: str) -> list[Release]:
        return releases_in(self.session.pages.links(url)) if url.startswith(("http:", "https:")) else []

    def releases(self, name: str) -> list[Release]:
        """The project's files on the pages of links, and on the first index that has it."""
        linked = [release for url in self.values("find-links") for release in self.on_page(self.located(url))]
        indexed = next(filter(None, (self.on_page(f"{index}/{name}/") for index in self.in_order())), [])
        return [release for release in (*linked, *indexed) if release.name == name]
