"""The project pages of a simple index, in JSON or HTML. A copy of each is kept for --offline."""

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
    from envkit.net.session import Session

_ACCEPT = {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.1"}


@dataclass(frozen=True)
class Link:
    url: str
    sha256: str = ""
    uploaded: str = ""
    has_metadata: bool = False
    yanked: bool = False
    requires_python: str = ""

    @property
    def filename(self) -> str:
        return unquote(self.url.partition("?")[0].rstrip("/").rpartition("/")[2])


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.anchors: list[dict[str, str | None]] = []
        self.has_form = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.has_form |= tag in ("form", "input")
        if tag == "a":
            self.anchors.append(dict(attrs))


class Pages:
    """Each page is fetched once, however many targets ask for it."""

    def __init__(self, session: "Session") -> None:
        self._session, self._once = session, parallel.Once()

    def links(self, url: str) -> list[Link]:
        """The page's links; none when the index does not have the page."""
        return self._once.future(url, lambda: self._read(url)).result()

    def _read(self, url: str) -> list[Link]:
        """Fetch the page and keep a copy of it. Offline, read the copy."""
        copy = self._session.cache / cache_layout.INDEX_PAGES / hashlib.sha256(url.encode()).hexdigest()[:32]
        if self._session.offline and copy.exists():
            base, _, body = copy.read_text("utf-8").partition("\n")
            return self._links_in(url, base, body)
        try:
            base, body = self._session.http.fetch(
                url, lambda r: (strip_credentials(r.url), r.content.decode(errors="replace")), _ACCEPT.copy
            )
        except NotFoundError:
            base, body = url, ""
        found = self._links_in(url, base, body)
        if "@" in body or "?" in body:
            body = self._session.credentials.storable(body)
        # A cache, so it is swapped in whole but not flushed to disk.
        # Windows refuses while another envkit reads the old copy.
        with suppress(PermissionError), replacing(copy) as temporary:
            temporary.write_text(f"{base}\n{body}", "utf-8")
        return found

    def _links_in(self, url: str, base: str, body: str) -> list[Link]:
        if (found := _parse(base, body)) is not None:
            return found
        raise NetworkError(
            f"{host_of(url)} did not answer with a package index",
            f"{url} looks like a login page, as a proxy or a captive portal shows.",
            "Sign in to the network, or put the index's login in .netrc. "
            + self._session.mirrors.advice(url),
            url=url,
        )


def _parse(base: str, body: str) -> list[Link] | None:
    """None for something that is no index page."""

    def absolute(href: str) -> str:
        return strip_logins(href if href.startswith("http") else urljoin(base, href))

    try:
        if body.lstrip().startswith("{"):
            return [
                Link(
                    absolute(file["url"].partition("#")[0]),
                    file["hashes"].get("sha256", ""),
                    file.get("upload-time") or "",
                    bool(file.get("core-metadata")),
                    bool(file.get("yanked")),
                    file.get("requires-python") or "",
                )
                for file in json.loads(body)["files"]
            ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    page = _Anchors()
    page.feed(body)
    found = [
        Link(
            absolute(href.partition("#")[0]),
            digest[1] if (digest := re.search(r"#sha256=([0-9a-f]{64})$", href)) else "",
            anchor.get("data-upload-time") or "",
            "data-core-metadata" in anchor or "data-dist-info-metadata" in anchor,
            "data-yanked" in anchor,
            anchor.get("data-requires-python") or "",
        )
        for anchor in page.anchors
        if (href := anchor.get("href"))
    ]
    has_files = any(link.filename.endswith((".whl", ".tar.gz", ".zip")) for link in found)
    if not has_files and (page.has_form or re.search(r"(?i)\b(log|sign)[ -]?(in|on)\b", body)):
        return None
    return found
