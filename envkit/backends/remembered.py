"""Keep in the cache what was read from a package's file, so that the file is fetched and read once."""

import hashlib
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from envkit import cache_layout
from envkit.files import replacing
from envkit.net.session import Session

T = TypeVar("T")


def remembered(session: Session, key: str, kind: type[T], read: Callable[[], T]) -> T:
    """Return what `read` gave for this key before, or else call it. `kind` is `dict` or a flat dataclass."""
    # An entry that another envkit made with other fields is not found.
    digest = hashlib.sha256(f"{key} {[*inspect.get_annotations(kind)]}".encode()).hexdigest()[:32]
    path = session.cache / cache_layout.WHEEL_METADATA / digest
    with suppress(OSError, ValueError, TypeError):
        return kind(**json.loads(path.read_bytes()))
    value = read()
    # A cache need not be flushed to disk. Windows refuses while another envkit reads the old copy.
    with suppress(PermissionError), replacing(path) as temporary:
        temporary.write_text(json.dumps(value, default=vars))
    return value
