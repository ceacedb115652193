"""Send the torch family, and nothing else, to one source.

uv routes only direct dependencies to an explicit index, and an ordinary one captures every name that it
carries, stale copies of numpy included. So uv is given a small index on disk, ahead of all others, whose
only pages are the family's, cut down to the files that suit the target.
"""

import hashlib
import html
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from envkit import parallel, settings
from envkit.files import write_atomically
from envkit.legacy import mirrors, store
from envkit.manifest import names
from envkit.net.pages import Link
from envkit.resolve.torch_builds import Catalogue
from envkit.targets.choice import Build

_PLACEHOLDER = "0" * 32


@dataclass(frozen=True)
class Route:
    builds: tuple[Build, ...] = ()
    """The builds that uv may choose among, best first; all from one index."""
    constraints: tuple[str, ...] = ()
    index: Path | None = None
    projects: tuple[str, ...] = ()
    links: dict[str, Link] = field(default_factory=dict)
    """What the index on disk offers, by file name."""


def anchor(href: str, filename: str, sha256: str = "", has_metadata: bool = False) -> str:
    # Without a hash uv would download the file to compute one, and envkit would have to fetch it again.
    # uv takes files with equal hashes to have equal metadata, so each gets a placeholder of its own.
    # An sdist gets none: uv has to download it anyway, and would check it.
    if not sha256 and filename.endswith(".whl"):
        sha256 = _PLACEHOLDER + hashlib.sha256(filename.encode()).hexdigest()[:32]
    href += f"#sha256={sha256}" if sha256 else ""
    # An early date, so that --exclude-newer does not judge again what was already let through.
    attributes = 'data-upload-time="2000-01-01T00:00:00Z"' + ' data-core-metadata="true"' * has_metadata
    return f'<a href="{html.escape(href)}" {attributes}>{html.escape(filename)}</a>\n'


def write_pages(pages: dict[str, str]) -> Path:
    """A folder named by its content, so that uv's cache of what it read there stays true."""
    folder = (
        settings.cache_dir()
        / "indexes"
        / hashlib.sha256(repr(sorted(pages.items())).encode()).hexdigest()[:24]
    )
    for name, page in pages.items():
        if not (folder / name).exists() or (folder / name).read_bytes() != page.encode():
            write_atomically(folder / name, page)
    return folder


def routes(ranked: Iterable[Build]) -> list[list[Build]]:
    """The builds by the index that holds them, best index first."""
    grouped: dict[str, list[Build]] = {}
    for build in ranked:
        grouped.setdefault("" if build.source == "pypi" else build.variant, []).append(build)
    return list(grouped.values())


def route_to(builds: list[Build], catalogue: Catalogue) -> Route:
    allowed = {build.version for build in builds}
    if builds[0].source == "pypi":
        low, high = min(allowed), max(allowed)
        gaps = sorted({file.version for file in catalogue.on_pypi() if low < file.version < high} - allowed)
        bounds = ",".join([f">={low}", f"<={high}", *(f"!={version}" for version in gaps)])
        # The first torchvision releases need no torch, so a solver that is stuck would slide to them.
        return Route(tuple(builds), (f"torch{bounds}", *["torchvision>=0.5"] * (low.release >= (1, 4))))
    variant = builds[0].variant
    projects = catalogue.companions(variant)
    listed = dict(
        zip(projects, parallel.each(lambda name: catalogue.files(variant, name), projects), strict=True)
    )
    listed["torch"] = [file for file in listed["torch"] if file.public in allowed]
    if not listed.get("triton"):
        listed.pop("triton", None)
    for name in (name for group in names.known("index_only").values() for name in group):
        listed.setdefault(name, [])  # an empty page keeps PyPI's namesake out
    pages = {
        f"{name}/index.html": "".join(_anchor(file.link) for file in files) for name, files in listed.items()
    }
    links = {file.link.filename: file.link for files in listed.values() for file in files}
    return Route(tuple(builds), (), write_pages(pages), tuple(listed), links)


def _anchor(link: Link) -> str:
    # A cached copy spares the request for metadata, and outlives the file's removal.
    if (
        mirrors.is_torch_url(link.url)
        and not link.has_metadata
        and (copy := store.cached(link.sha256, link.filename))
    ):
        return anchor(copy.as_uri(), link.filename, link.sha256)
    return anchor(mirrors.served(link.url), link.filename, link.sha256, link.has_metadata)
