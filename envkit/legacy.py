"""The old module-level names, over one Session, for callers that are not yet passed theirs."""

import threading
from types import SimpleNamespace
from typing import Any

from envkit import settings as _settings
from envkit.backends.uv import process
from envkit.net import mirrors as _mirrors
from envkit.net import store as _store

_guard = threading.RLock()
state: Any = SimpleNamespace(session=None, offline=False)


def current() -> Any:
    with _guard:
        if state.session is None:
            from envkit.cli import options

            options.session(None)
    return state.session


class _Proxy:
    def __init__(self, part: str, module: Any = None, **extra: Any) -> None:
        vars(self).update(extra, _part=part, _module=module)

    def __getattr__(self, name: str) -> Any:
        if hasattr(self._module, name):
            return getattr(self._module, name)
        return getattr(getattr(current(), self._part) if self._part else current(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(current(), name, value)


settings: Any = _Proxy("", _settings)
credentials: Any = _Proxy("credentials", register=lambda url: current().credentials.plain(url))
mirrors: Any = _Proxy("mirrors", _mirrors)
pages: Any = _Proxy("pages")
store: Any = _Proxy("store", _store, root=lambda: current().store.root)
http: Any = _Proxy("http", host_of=_mirrors.host_of, advice=lambda url: current().mirrors.advice(url))
uv: Any = _Proxy(
    "",
    process,
    run=lambda *words, **more: process.run(current(), *words, **more),
    cache_dir=lambda: process.cache_dir(current()),
    wants_environment=lambda why: process.UvError("", why).wants_environment,
)
