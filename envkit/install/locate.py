"""Find the full URL of a locked file. A portable lock leaves out the host."""

from envkit import advice
from envkit.errors import NotFoundError
from envkit.lock.model import PORTABLE_CONDA, PORTABLE_PYPI, Package
from envkit.net.mirrors import PYPI, host_of
from envkit.net.session import Session


def full_url(session: Session, package: Package) -> str:
    """Return the package's URL with its host. Only a portable PyPI file needs the network for that.

    A conda or PyTorch file gets its upstream URL, and a PyPI file the URL at which this machine's index
    serves it.
    """
    if package.url.startswith(PORTABLE_CONDA):
        return f"{session.mirrors.conda_upstream()}/{package.url.removeprefix(PORTABLE_CONDA)}"
    if not package.url.startswith(PORTABLE_PYPI):
        return package.url
    page = f"{session.mirrors.pypi_index()}/{package.name}/"
    for link in session.pages.links(page):
        if link.filename == package.filename:
            return link.url
    raise NotFoundError(
        f"{host_of(page)} does not have {package.filename}",
        f"It is not listed at {page}.",
        f"Set {PYPI} to an index that has it, or run {advice.command(f'lock --update {package.name}')}.",
    )
