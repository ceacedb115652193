"""Decide what OSV is asked about each locked package, or why it is not asked."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from urllib.parse import unquote

from packaging.version import InvalidVersion, Version

from envkit import parallel
from envkit.audit.osv import PypiRelease
from envkit.backends.indexes import Indexes
from envkit.lock.model import PORTABLE_CONDA, PORTABLE_PYPI, Lock, Package
from envkit.lock.nightly import day_of
from envkit.manifest import names
from envkit.net.mirrors import host_of, is_prebuilt_url
from envkit.resolve.question import Question

_PUBLIC_CHANNELS = (
    *("conda-forge", "bioconda", "anaconda", "main", "nvidia", "rapidsai"),
    *("pytorch", "pytorch3d", "pyg", "huggingface", "fastai", "xformers", "dglteam"),
)


class Unchecked(StrEnum):
    """Why OSV is not asked about a package."""

    NOT_ON_PYPI = "not-on-pypi"
    NIGHTLY = "nightly"
    GIT = "git"
    URL = "url"
    PRIVATE = "private"
    LOCAL = "local"


@dataclass(frozen=True)
class Subjects:
    """A lock's packages, divided by whether OSV can know them."""

    releases: dict[Package, list[PypiRelease]]
    unchecked: dict[Package, Unchecked]


def subjects_of(lock: Lock, question: Question, indexes: Indexes) -> Subjects:
    """Name each package as PyPI does. To tell which are private, the manifest's own indexes are asked."""
    packages = [*lock.packages, *lock.build_tools]
    reasons = parallel.each(lambda package: _why_unchecked(package, question, indexes), packages)
    subjects = Subjects({}, {})
    for package, reason in zip(packages, reasons, strict=True):
        if reason:
            subjects.unchecked[package] = reason
            continue
        on_pypi = question.pypi_names(package.name) if package.manager == "conda" else [package.name]
        subjects.releases[package] = [PypiRelease(name, Version(package.version).public) for name in on_pypi]
    return subjects


def _why_unchecked(package: Package, question: Question, indexes: Indexes) -> Unchecked | None:
    if package.is_local:
        return Unchecked.LOCAL
    if package.is_git:
        return Unchecked.GIT
    try:
        version = Version(package.version)
    except InvalidVersion:
        return Unchecked.NOT_ON_PYPI
    if day_of(version):
        return Unchecked.NIGHTLY
    if package.manager == "conda":
        return _why_unchecked_on_conda(package, question, indexes)
    if any(package.name in group for group in names.known("index_only").values()):
        return Unchecked.NOT_ON_PYPI
    if is_prebuilt_url(package.url) or package.url.startswith(PORTABLE_PYPI):
        return None
    if any(
        line.url and (line.name == package.name or package.filename in unquote(line.url))
        for line in question.pip
    ):
        return Unchecked.URL
    return Unchecked.PRIVATE if _is_from_own_index(package, indexes) else None


def _why_unchecked_on_conda(package: Package, question: Question, indexes: Indexes) -> Unchecked | None:
    needs_python = not {"python", "python_abi"}.isdisjoint(dict(package.depends))
    if not needs_python or not question.pypi_names(package.name):
        return Unchecked.NOT_ON_PYPI
    bases = (PORTABLE_CONDA, f"{indexes.session.mirrors.conda_upstream()}/")
    public = [f"{base}{channel}/" for base in bases for channel in _PUBLIC_CHANNELS]
    is_public = package.url.startswith(tuple(public)) or "/pkgs/main/" in package.url
    return None if is_public else Unchecked.PRIVATE


def _is_from_own_index(package: Package, indexes: Indexes) -> bool:
    """Return whether an index or a page that the manifest names supplied the file, and not PyPI."""
    pypi = indexes.session.mirrors.pypi_index()
    if tied := indexes.by_package().get(package.name):
        return indexes.located(tied.value) != pypi
    own = [index for index in indexes.in_order() if index != pypi]
    ahead = takewhile(lambda index: index != pypi, indexes.in_order())
    link_pages = list(map(indexes.located, indexes.values("find-links")))
    if host_of(package.url) in set(map(host_of, [*own, *link_pages])) - {host_of(pypi)}:
        return True
    # An index may keep its files on another host, or share one with PyPI's mirror.
    if any(indexes.on_page(f"{index}/{package.name}/") for index in ahead):
        return True
    pages = [*link_pages, *(f"{index}/{package.name}/" for index in own)]
    return any(file.link.filename == package.filename for page in pages for file in indexes.on_page(page))
