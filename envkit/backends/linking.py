"""How uv and rattler fail to get packages from their caches into a prefix."""

from collections.abc import Iterable

from envkit.errors import EnvkitError, disk_hint, is_disk_full


class LinkError(EnvkitError):
    def __init__(self, what: str, why: str, filenames: Iterable[str]) -> None:
        """`why` holds the tool's own words, and `filenames` are those of the packages that it was given."""
        super().__init__(what, why, disk_hint(why))
        self.damaged = set() if is_disk_full(why) else {name for name in filenames if name in why}
        """The files whose unpacked copy in the cache is to blame."""
