"""Send the torch family to one source, and its extensions to theirs, with only the files that suit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from envkit import parallel
from envkit.errors import NoSolutionError
from envkit.manifest import names
from envkit.net.mirrors import is_prebuilt_url
from envkit.net.pages import Link
from envkit.net.session import Session
from envkit.resolve.torch.catalogue import Catalogue
from envkit.targets.choice import Build


@dataclass(frozen=True)
class Route:
    """What uv is shown of the torch family in one solve."""

    builds: tuple[Build, ...] = ()
    """Those that uv may choose among, best first; all from one index."""
    constraints: tuple[str, ...] = ()
    offered: Mapping[str, Sequence[Link]] = field(default_factory=dict)
    """For each project of a PyTorch index, and each prebuilt extension, the files that uv is shown."""
    listed: Mapping[str, Link] = field(default_factory=dict)
    """The same files as the index lists them, by file name."""


def route_to(builds: list[Build], catalogue: Catalogue) -> Route:
    """Return the route to one index's builds: a range for PyPI's, or else pages with only their files."""
    if not builds:
        what = "no compatible torch supports the Python that the conda packages require"
        raise NoSolutionError(what, packages=["torch", "python"])
    allowed, variant = {build.version for build in builds}, builds[0].variant
    if builds[0].source == "pypi":
        low, high = min(allowed), max(allowed)
        gaps = sorted({file.version for file in catalogue.on_pypi() if low < file.version < high} - allowed)
        constraints = ["torch" + ",".join([f">={low}", f"<={high}", *(f"!={version}" for version in gaps)])]
        # The first torchvisions need no torch, so a stuck solver would slide to them.
        if low.release >= (1, 4):
            constraints.append("torchvision>=0.5")
        return Route(tuple(builds), tuple(constraints))

    projects = catalogue.companions(variant)
    files = dict(
        zip(projects, parallel.each(lambda name: catalogue.files(variant, name), projects), strict=True)
    )
    files["torch"] = [file for file in files["torch"] if file.public in allowed]
    if not files.get("triton"):
        files.pop("triton", None)
    for name in (name for group in names.known("index_only").values() for name in group):
        files.setdefault(name, [])  # an empty page keeps PyPI's namesake out
    offered = {
        name: [_nearest_copy(file.link, catalogue.session) for file in found] for name, found in files.items()
    }
    listed = {file.link.filename: file.link for found in files.values() for file in found}
    return Route(tuple(builds), (), offered, listed)


def with_extensions(route: Route, files: Mapping[str, Sequence[Link]], session: Session) -> Route:
    """Return the route with those extensions' wheels, which are then all that uv is shown of them."""
    offered = {name: [_nearest_copy(link, session) for link in links] for name, links in files.items()}
    listed = {link.filename: link for links in files.values() for link in links}
    return replace(route, offered={**route.offered, **offered}, listed={**route.listed, **listed})


def _nearest_copy(link: Link, session: Session) -> Link:
    """Return a link to the cache's copy of a file, or else to the mirror's."""
    # A cached copy spares the request for metadata, and outlives the file's removal.
    if (
        is_prebuilt_url(link.url)
        and not link.has_metadata
        and (copy := session.store.cached(link.sha256, link.filename))
    ):
        return Link(copy.as_uri(), link.sha256)
    return replace(link, url=session.mirrors.served(link.url))
