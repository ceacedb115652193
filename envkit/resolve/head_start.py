"""Begin the slowest fetches of a run, and import the rest of the resolver while they are under way."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from envkit import parallel
from envkit.errors import EnvkitError
from envkit.legacy import credentials, mirrors
from envkit.lock.model import Options
from envkit.manifest.request import Request

if TYPE_CHECKING:
    from envkit.resolve.solver import Registries


def registries_for(requests: Iterable[Request]) -> "Registries":
    """Whatever fails here fails again, and is reported, when its target is solved."""
    parallel.start(lambda _: mirrors.pypi_index(), [None])
    from envkit.resolve.conda import Channels
    from envkit.resolve.intent import read_intent

    channels = Channels()
    for request in requests:
        with suppress(EnvkitError):
            for url in request.urls():
                credentials.register(url)
            intent = read_intent(request, Options(), request.target.source == "conda-forge")
            channels.prefetch(request.target, intent.channels)
    from envkit.resolve.solver import Registries

    return Registries(channels)
