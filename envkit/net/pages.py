"""Read the project pages of a simple index, in JSON or HTML. A copy of each is kept for --offline."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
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

    def links(self, url: str) -> list[Link]:
        """Return the page's links, or an empty list if the index does not have the page."""
        return self._once.future(url, lambda: self._read(url)).result()

    def _read(self, url: str) -> list[Link]:
        """Fetch the page and keep a copy of it. Offline, read the copy."""
        copy = self._session.cache / cache_layout.INDEX_PAGES / hashlib.sha256(url.encode()).hexdigest()[:32]
        if self._session.offline and copy.exists():
            base, _, body = copy.read_text("utf-8").partition("\n")
            return self._links_in(url, base, body)
        try:
            base, body = self._session.http.fetch(url, _final_url_and_text, _ACCEPT.copy)
        except NotFoundError:
            base, body = url, ""
        found = self._links_in(url, base, body)
        if "@" in body or "?" in body:
            body = self._session.credentials.storable(body)
        # The copy is only a cache, so it is not flushed to the disk, and it may fail to be written: Windows
        # refuses while another envkit is reading the old copy.
        with suppress(PermissionError), replacing(copy) as temporary:
            temporary.write_text(f"{base}\n{body}", "utf-8")
        return found

    def _links_in(self, url: str, base: str, body: str) -> list[Link]:
        """Parse the page that `url` led to at `base`, and refuse one that is not an index page."""
        found = _parse(base, body)
        if found is not None:
            return found
        raise NetworkError(
            f"{host_of(url)} did not answer with a package index",
            f"{url} looks like a login page, as a proxy or a captive portal shows.",
            "Sign in to the network, or put the index's login in .netrc. "
            + self._session.mirrors.advice(url),
            url=url,
        )


def _final_url_and_text(response: "Response") -> tuple[str, str]:
    return strip_credentials(response.url), response.content.decode(errors="replace")


def _parse(base: str, body: str) -> list[Link] | None:
    """Return the links on the page at the URL `base`, or None if it is not an index page."""
    return _parse_json(base, body) if body.lstrip().startswith("{") else _parse_html(base, body)


def _parse_json(base: str, body: str) -> list[Link] | None:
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
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _parse_html(base: str, body: str) -> list[Link] | None:
    page = _Anchors()
    page.feed(body)
    links = []
    for anchor in page.anchors:
        href = anchor.get("href")
        if not href:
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
    if any(link.filename.endswith((".whl", ".tar.gz", ".zip")) for link in links):
        return links
    is_login_page = page.has_form or re.search(r"(?i)\b(log|sign)[ -]?(in|on)\b", body)
    return None if is_login_page else links


def _absolute(base: str, href: str) -> str:
    """Return the link's full URL, without its fragment and its login."""
    url = href.partition("#")[0]
    return strip_logins(url if url.startswith("http") else urljoin(base, url))
