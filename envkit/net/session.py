"""What one command shares with everything that it fetches."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from envkit import settings
from envkit.net.credentials import Credentials
from envkit.net.mirrors import Defaults, Mirrors
from envkit.net.pages import Pages
from envkit.net.store import Store

if TYPE_CHECKING:
    from envkit.net.http import Http


class Session:
    def __init__(self, defaults: Defaults, offline: bool = False, urls: Iterable[str] = ()) -> None:
        """`urls` are the manifest's, whose credentials are used for their hosts."""
        self.cache = settings.cache_dir()
        self.offline = offline
        self.credentials = Credentials(urls)
        self.mirrors = Mirrors(self.credentials, defaults)
        self.pages = Pages(self)
        self.store = Store(self)

    @cached_property
    def http(self) -> "Http":
        # Importing requests takes longer than linking a small environment from the cache.
        from envkit.net.http import Http

        return Http(self.credentials, self.mirrors, self.offline)
