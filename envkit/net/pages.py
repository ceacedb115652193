"""Read the project pages of a simple index, in JSON or HTML. The cache keeps a copy of each."""

import hashlib
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin

from envkit import cache_layout, parallel
from envkit.errors import NetworkError, NotFoundError
from envkit.files import replacing
from envkit.net.mirrors import host_of
from envkit.secrets import strip_credentials, strip_logins

if TYPE_CHECKING:
    from requests import Response

    from envkit.net.session import Session

_ACCEPT = {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.1"}
_PACKAGE_FILE = re.compile(r"\.(whl|tar\.gz|zip)/?($|[?#])")

UrlFilter = Callable[[str], bool]
"""Takes a link's URL as the page writes it, and returns whether the link is wanted."""


def any_url(url: str) -> bool:
    return True


@dataclass(frozen=True)
class Link:
    """A file on an index's page."""

    url: str
    sha256: str = ""
    uploaded: str = ""
    """The time of the upload in ISO 8601, or empty if the index does not say."""
    has_metadata: bool = False
    """Whether the index serves the file's METADATA by itself (PEP 658)."""
    yanked: bool = False
    requires_python: str = ""
    why_yanked: str = ""

    @property
    def filename(self) -> str:
        return unquote(self.url.partition("?")[0].rstrip("/").rpartition("/")[2])


class _Anchors(HTMLParser):
    """Collects the attributes of a page's links, and notes whether it has a form."""

    def __init__(self) -> None:
        super().__init__()
        self.anchors: list[dict[str, str | None]] = []
        self.has_form = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.has_form |= tag in ("form", "input")
        if tag == "a":
            self.anchors.append(dict(attrs))


class Pages:
    """Fetches each page once, however many targets ask for it."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._once = parallel.Once()
        self.to_refresh: set[str] = set()
        """The projects whose pages are asked for even if a recent copy is there. * stands for all."""

    def links(self, url: str, max_age: float = 0, keep: UrlFilter = any_url) -> list[Link]:
        """Return the page's links, or an empty list if the index does not have the page.

        A copy that is younger than `max_age` seconds stands in for the page. `keep` chooses among the links
        before they are read, which is most of the work on a long page.
        """
        if not self.to_refresh.isdisjoint(["*", url.rstrip("/").rpartition("/")[2]]):
            max_age = 0
        return self._once.future((url, keep), lambda: self._read(url, max_age, keep)).result()

    def _read(self, url: str, max_age: float, keep: UrlFilter) -> list[Link]:
        """Read the page from its copy if that will do, and else fetch it and keep a copy."""
        copy = self._session.cache / cache_layout.INDEX_PAGES / hashlib.sha256(url.encode()).hexdigest()[:32]
        if self._session.offline and copy.exists():
            return self._links_in(url, *_stored(copy), keep)
        with suppress(OSError):
            # A copy without links is damaged, or is of a project that may have been published since.
            if 0 <= time.time() - copy.stat().st_mtime < max_age and (found := _parse(*_stored(copy), keep)):
                return found
        try:
            base, body = self._session.http.fetch(url, _final_url_and_text, _ACCEPT.copy)
        except NotFoundError:
            base, body = url, ""
        found = self._links_in(url, base, body, keep)
        if "@" in body or "?" in body:
            body = self._session.credentials.storable(body)
        # The copy is only a cache, so it is not flushed to the disk, and it may fail to be written: Windows
        # refuses while another envkit is reading the old copy.
        with suppress(PermissionError), replacing(copy) as temporary:
            temporary.write_text(f"{base}\n{body}", "utf-8")
        return found

    def _links_in(self, url: str, base: str, body: str, keep: UrlFilter) -> list[Link]:
        """Parse the page that `url` led to at `base`, and refuse one that is not an index page."""
        found = _parse(base, body, keep)
        if found is not None:
            return found
        raise NetworkError(
            f"{host_of(url)} did not answer with a package index",
            f"{url} looks like a login page, as a proxy or a captive portal shows.",
            "Sign in to the network, or put the index's login in .netrc. "
            + self._session.mirrors.advice(url),
            url=url,
        )


def _stored(copy: Path) -> tuple[str, str]:
    """Return the URL and the text of the page that a copy was made from."""
    base, _, body = copy.read_text("utf-8", errors="replace").partition("\n")
    return base, body


def _final_url_and_text(response: "Response") -> tuple[str, str]:
    return strip_credentials(response.url), response.content.decode(errors="replace")


def _parse(base: str, body: str, keep: UrlFilter) -> list[Link] | None:
    """Return the links on the page at the URL `base`, or None if it is not an index page."""
    parse = _parse_json if body.lstrip().startswith("{") else _parse_html
    return parse(base, body, keep)


def _parse_json(base: str, body: str, keep: UrlFilter) -> list[Link] | None:
    try:
        return [
            Link(
                url=_absolute(base, file["url"]),
                sha256=file["hashes"].get("sha256", ""),
                uploaded=file.get("upload-time") or "",
                has_metadata=bool(file.get("core-metadata")),
                yanked=bool(file.get("yanked")),
                requires_python=file.get("requires-python") or "",
                why_yanked=file["yanked"] if isinstance(file.get("yanked"), str) else "",
            )
            for file in json.loads(body)["files"]
            if keep(file["url"])
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _parse_html(base: str, body: str, keep: UrlFilter) -> list[Link] | None:
    page = _Anchors()
    page.feed(body)
    anchors = [(href, anchor) for anchor in page.anchors if (href := anchor.get("href"))]
    has_packages = any(_PACKAGE_FILE.search(href) for href, _ in anchors)
    if not has_packages and (page.has_form or re.search(r"(?i)\b(log|sign)[ -]?(in|on)\b", body)):
        return None  # a login page
    links = []
    for href, anchor in anchors:
        if not keep(href):
            continue
        digest = re.search(r"#sha256=([0-9a-f]{64})$", href)
        links.append(
            Link(
                url=_absolute(base, href),
                sha256=digest[1] if digest else "",
                uploaded=anchor.get("data-upload-time") or "",
                has_metadata="data-core-metadata" in anchor or "data-dist-info-metadata" in anchor,
                yanked="data-yanked" in anchor,
                requires_python=anchor.get("data-requires-python") or "",
                why_yanked=anchor.get("data-yanked") or "",
            )
        )
    return links


def _absolute(base: str, href: str) -> str:
    """Return the link's full URL, without its fragment and its login."""
    url = href.partition("#")[0]
    return strip_logins(url if url.startswith("http") else urljoin(base, url))
