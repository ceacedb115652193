"""Failures that users are meant to see. Each says what failed, why, and the next step."""

from collections.abc import Iterable
from typing import Self

from envkit.notes import Note

EXIT_NOT_PROVED = 4


class EnvkitError(Exception):
    exit_code = 1
    notes: tuple[Note, ...] = ()
    """Decisions that bear on it, which are shown after `why`."""

    def __init__(self, what: str, why: str = "", hint: str = "") -> None:
        super().__init__(what)
        self.what = what
        self.why = why
        self.hint = hint

    def reworded(
        self,
        what: str | None = None,
        why: str | None = None,
        hint: str | None = None,
        notes: Iterable[Note] = (),
    ) -> Self:
        """A new error of the same kind, with the parts that are given in place of this one's."""
        other = type(self).__new__(type(self), *self.args)
        vars(other).update(vars(self))
        other.what = self.what if what is None else what
        other.why = self.why if why is None else why
        other.hint = self.hint if hint is None else hint
        other.notes = (*self.notes, *notes)
        return other


class InputError(EnvkitError):
    """Bad usage or a bad input file."""

    exit_code = 2


class UnfitMachineError(EnvkitError):
    """This machine cannot run the target."""

    exit_code = 3


class NoSolutionError(EnvkitError):
    """The packages asked for cannot be had together."""

    is_final = False
    """Whether looser pins could not help."""

    def __init__(
        self, what: str, why: str = "", hint: str = "", *, packages: Iterable[str] = (), origin: str = ""
    ) -> None:
        super().__init__(what, why, hint)
        self.packages = tuple(packages)
        """The names that it is about, the likeliest first."""
        self.origin = origin
        """The manifest's line at fault, where that is known."""


class UnavailableSourceError(NoSolutionError):
    """A requirement's own folder or repository cannot be read."""

    is_final = True


class NetworkError(EnvkitError):
    """A server did not deliver."""

    def __init__(self, what: str, why: str = "", hint: str = "", *, url: str = "") -> None:
        super().__init__(what, why, hint)
        self.url = url


class UnreachableError(NetworkError):
    """No connection could be made at all."""


class NotFoundError(NetworkError):
    """The server says that it has no such file."""


def is_disk_full(cause: str) -> bool:
    return any(words in cause.lower() for words in ("no space", "not enough space", "quota", "too large"))


def is_denied(cause: str) -> bool:
    """Whether a tool's words tell of a file that this user may not use."""
    return any(
        words in cause for words in ("(os error 13)", "[Errno 13]", "Access is denied", "Read-only file")
    )


def disk_hint(cause: str) -> str:
    """The next step after a failure to write, from the system's words for it."""
    if is_disk_full(cause):
        return (
            "Free some space (`envkit clean`), or set ENVKIT_CACHE_DIR and ENVKIT_ENVS_DIR to a larger disk."
        )
    return "Check that the path exists and that you may write there, then try again."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence suggesting the nearest known word, with a trailing space, or nothing."""
    import difflib

    nearest = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"Did you mean '{nearest[0]}'? " if nearest else ""
