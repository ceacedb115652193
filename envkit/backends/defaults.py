"""Open a Session whose default registries are uv's and rattler's own, so that envkit names neither."""

from collections.abc import Iterable

from envkit.net.mirrors import Defaults
from envkit.net.session import Session


def open_session(offline: bool = False, urls: Iterable[str] = ()) -> Session:
    """Return a new Session. `urls` are the manifest's, whose credentials are used for their hosts.

    uv and rattler are imported only if an address is needed, which installing from the cache seldom does.
    """

    def pypi_index() -> str:
        from envkit.backends.uv.process import default_index

        return default_index(session)

    def conda_base() -> str:
        from rattler import Channel

        return Channel("conda-forge").base_url.removesuffix("/conda-forge/")

    session = Session(Defaults(pypi_index, conda_base), offline, urls)
    return session
