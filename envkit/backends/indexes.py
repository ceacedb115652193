"""Look up releases on the indexes that the manifest's pip options name, as uv does."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from packaging.tags import Tag, parse_tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from envkit.files import sha256_of
from envkit.manifest.model import FALLBACK_INDEX, PackageIndex, Setting
from envkit.manifest.source import LOCAL
from envkit.net.mirrors import PYPI
from envkit.net.pages import Link, UrlFilter, any_url
from envkit.net.session import Session
from envkit.targets.target import TORCH_URL

PYPI_MAX_AGE = 600
"""The seconds for which PyPI says that a page may be used again. Some proxies drop that header."""
_VERSION_IN_FILENAME = re.compile(r"[^-]+-(?P<of_wheel>[^-]+)-.+\.whl|.+-(?P<of_sdist>[^-]+)\.tar\.gz")


@dataclass(frozen=True)
class IndexFile:
    """One file of a release, as an index lists it."""

    name: str
    version: Version
    link: Link
    tags: frozenset[Tag]
    """Empty for an sdist."""

    @property
    def public(self) -> Version:
        """The version without its local tag."""
        return Version(self.version.public) if self.version.local else self.version


def releases_in(links: Iterable[Link]) -> list[IndexFile]:
    """Return the wheels and sdists among the links."""
    return list(filter(None, map(_release, links)))


@cache
def _release(link: Link) -> IndexFile | None:
    """Return the file that a link's name describes, or None if it is neither a wheel nor an sdist."""
    filename = link.filename
    try:
        if not filename.endswith(".whl"):
            return IndexFile(*parse_sdist_filename(filename), link, frozenset())
        # A page may list dozens of wheels of each release, with the same tags, so each part is parsed once.
        start, *tag = filename.removesuffix(".whl").rsplit("-", 3)
        return IndexFile(*_name_and_version(start), link, _parse_tag("-".join(tag)))
    except ValueError:
        return None


_parse_tag = cache(parse_tag)


@cache
def _name_and_version(start_of_filename: str) -> tuple[str, Version]:
    return parse_wheel_filename(f"{start_of_filename}-py3-none-any.whl")[:2]


@cache
def _not_before(first: Version) -> UrlFilter:
    """Return a quick filter that drops most files of earlier versions. Equal versions share one filter."""

    @cache
    def is_earlier(version: str) -> bool:
        try:
            return Version(version) < first
        except InvalidVersion:
            return False

    def keep(url: str) -> bool:
        found = _VERSION_IN_FILENAME.match(url, url.rfind("/") + 1)
        return not found or not is_earlier(found["of_wheel"] or found["of_sdist"])

    return keep


@dataclass(frozen=True)
class Indexes:
    """The indexes and pages of links of one manifest."""

    session: Session
    options: Sequence[Setting]
    """pip's options in the manifest."""
    root: Path

    def values(self, option_name: str) -> list[str]:
        """Return the value of each use of a pip option, such as index-url.

        A PyTorch index is left out: it only says which build of torch to prefer, and is never searched here.
        """
        given = [option.value for option in self.options if option.name == option_name]
        return [value for value in given if not TORCH_URL.fullmatch(value)]

    def names(self, option_name: str) -> list[str]:
        """Return the names given to an option that takes several, joined by commas."""
        return [name for value in self.values(option_name) for name in value.split(",")]

    def is_built_from_source(self, name: str) -> bool:
        """Return whether --no-binary forbids the package's wheels."""
        return not {name, ":all:"}.isdisjoint(self.names("no-binary"))

    def path(self, url: str) -> Path:
        """Return the absolute path of a local source."""
        return Path(os.path.normpath(self.root / url.removeprefix(LOCAL)))

    def located(self, url: str) -> str:
        """Return a URL without its credentials, or a local source as a file: URL."""
        return self.path(url).as_uri() if url.startswith(LOCAL) else self.session.credentials.plain(url)

    @cached_property
    def default(self) -> str:
        """The manifest's --index-url, or else PyPI or its mirror."""
        chosen = self.values("index-url")
        return self.located(chosen[-1]) if chosen else self.session.mirrors.pypi_index()

    @cached_property
    def default_is_pypi_itself(self) -> bool:
        """Whether neither the manifest nor a mirror replaces PyPI."""
        mirrors = self.session.mirrors
        return not mirrors.mirror(PYPI) and self.default == mirrors.pypi_index()

    def in_order(self) -> list[str]:
        """Return the indexes in the order in which uv searches them."""
        if self.values("no-index"):
            return []
        ahead, behind = (map(self.located, self.values(name)) for name in ("extra-index-url", FALLBACK_INDEX))
        return list(dict.fromkeys([*ahead, self.default, *behind]))

    def by_package(self) -> dict[str, PackageIndex]:
        """Return the index of each package that the manifest ties to one. No URL means the default one."""
        tied = [option for option in self.options if isinstance(option, PackageIndex)]
        return {option.package: replace(option, value=option.value or self.default) for option in tied}

    def _on_own(self, index: PackageIndex) -> list[IndexFile]:
        """Return a package's files on the index that alone supplies it."""
        url, name = self.located(index.value), index.package
        if not index.value.startswith(LOCAL):
            listed = self.on_page(url if index.is_flat else f"{url}/{name}/")
            return [release for release in listed if release.name == name]
        files = sorted(self.path(index.value).glob("*"))
        own = [file for file in files if (release := _release(Link(file.as_uri()))) and release.name == name]
        return releases_in(Link(file.as_uri(), sha256_of(file)) for file in own)

    def are_remote(self) -> bool:
        """Return whether every index and page of links is on a server. Only those can be listed."""
        places = [*self.in_order(), *map(self.located, self.values("find-links"))]
        return all(place.startswith(("http:", "https:")) for place in places)

    def on_default(self, name: str) -> list[IndexFile]:
        """Return a project's files on the default index."""
        return self.on_page(f"{self.default}/{name}/")

    def on_page(self, url: str, keep: UrlFilter = any_url) -> list[IndexFile]:
        """Return the files that a page on a server lists. A local page gives none."""
        if not url.startswith(("http:", "https:")):
            return []
        is_of_pypi = self.default_is_pypi_itself and url.startswith(f"{self.default}/")
        return releases_in(self.session.pages.links(url, PYPI_MAX_AGE if is_of_pypi else 0, keep))

    def releases(self, name: str) -> list[IndexFile]:
        """Return the project's files on the pages of links, and on the first index that has it."""
        if own_index := self.by_package().get(name):
            return self._on_own(own_index)
        linked = [release for url in self.values("find-links") for release in self.on_page(self.located(url))]
        indexed = next(filter(None, (self.on_page(f"{index}/{name}/") for index in self.in_order())), [])
        return [release for release in (*linked, *indexed) if release.name == name]

    def releases_since(self, name: str, first: Version) -> list[IndexFile]:
        """Return those of `releases` that are of that version or a later one."""
        places = self.in_order()
        # Among several indexes, even an old file decides which one has the project.
        if len(places) != 1 or self.values("find-links") or name in self.by_package():
            listed = self.releases(name)
        else:
            listed = self.on_page(f"{places[0]}/{name}/", _not_before(first))
        return [release for release in listed if release.name == name and release.version >= first]
