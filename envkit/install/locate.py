"""The URL of a locked file on this machine's indexes."""

from envkit.errors import NotFoundError
from envkit.legacy import mirrors
from envkit.lock.model import PORTABLE_CONDA, PORTABLE_PYPI, Package


def full_url(package: Package) -> str:
    """A conda or PyTorch file's upstream URL, a PyPI file's as served. Only the last needs the network."""
    if package.url.startswith(PORTABLE_CONDA):
        return f"{mirrors.conda_upstream()}/{package.url.removeprefix(PORTABLE_CONDA)}"
    return on_index(package) if package.url.startswith(PORTABLE_PYPI) else package.url


def on_index(package: Package) -> str:
    from envkit.legacy import http, pages

    page = f"{mirrors.pypi_index()}/{package.name}/"
    for link in pages.links(page):
        if link.filename == package.filename:
            return link.url
    raise NotFoundError(
        f"{http.host_of(page)} does not have {package.filename}",
        f"It is not listed at {page}.",
        f"Set {mirrors.PYPI} to an index that has it, or run `envkit lock --update {package.name}`.",
    )
