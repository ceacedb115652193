"""The ways in which an environment can fail to be what its manifest and lock describe."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    MOVED = "moved"
    BAD_MANIFEST = "bad-manifest"
    BAD_LOCK = "bad-lock"
    BAD_INSTALLED_LOCK = "bad-installed-lock"
    UNDECLARED = "undeclared"
    MANIFEST_CHANGED = "manifest-changed"
    LOCAL_CHANGED = "local-changed"
    NOT_LOCKED = "not-locked"
    LOCK_CHANGED = "lock-changed"
    SCRIPTS_CHANGED = "scripts-changed"
    SOURCE_CHANGED = "source-changed"
    DRIFT = "drift"


class Mismatch(NamedTuple):
    cause: Cause
    details: tuple[str, ...] = ()
    """What differs, one phrase each, for printing."""
