"""The state that all the fetches of one command share."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import settings
from envkit.net import cache_upgrade
from envkit.net.credentials import Credentials
from envkit.net.mirrors import Defaults, Mirrors
from envkit.net.pages import Pages
from envkit.net.store import Store

if TYPE_CHECKING:
    from envkit.net.http import Http


class Session:
    """The cache, offline flag, credentials, mirrors and fetched pages of one command."""

    def __init__(self, defaults: Defaults, offline: bool = False, urls: Iterable[str] = ()) -> None:
        """`urls` are the manifest's URLs. Their credentials are used for every request to the same host."""
        self.offline = offline
        self.credentials = Credentials(urls)
        self.mirrors = Mirrors(self.credentials, defaults)
        self.pages = Pages(self)
        self.store = Store(self)

    @cached_property
    def cache(self) -> Path:
        """The cache's folder, which is created when it is first needed."""
        cache = settings.cache_dir()
        cache_upgrade.adopt_once(cache)
        return cache

    @cached_property
    def http(self) -> "Http":
        # Importing requests takes a tenth of a second, and an install from the cache never needs it.
        from envkit.net.http import Http

        return Http(self.credentials, self.mirrors, self.offline)
