"""Failures that users are meant to see. Each says what failed, why, and the next step."""

from collections.abc import Iterable
from typing import Self

from envkit.notes import Note
from envkit.origin import NOWHERE, Origin

EXIT_NOT_PROVED = 4
"""The exit code when nothing failed, but the environment could not be tried on the target's device."""


class EnvkitError(Exception):
    """A failure with three parts for the user: what failed, why, and a hint at the next step."""

    exit_code = 1
    notes: tuple[Note, ...] = ()
    """The solver's decisions that help to explain the error. They are shown after `why`."""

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
        """Return a copy of this error in which the given parts are replaced and the notes are added."""
        other = type(self).__new__(type(self), *self.args)
        vars(other).update(vars(self))
        other.what = self.what if what is None else what
        other.args = (other.what,)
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
    """No set of packages meets all the requirements."""

    is_final = False
    """True if trying again with looser versions cannot help."""

    def __init__(
        self,
        what: str,
        why: str = "",
        hint: str = "",
        *,
        packages: Iterable[str] = (),
        origin: Origin = NOWHERE,
    ) -> None:
        super().__init__(what, why, hint)
        self.packages = tuple(packages)
        """The packages that may be at fault, the likeliest first."""
        self.origin = origin
        """The manifest's line at fault, where that is known."""


class UnavailableSourceError(NoSolutionError):
    """A requirement's file, folder or repository cannot be read, or has the wrong hash."""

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


class DiskError(EnvkitError):
    """A local file cannot be used, because the disk is full or the user may not write there."""


def worst_exit_code(codes: Iterable[int]) -> int:
    """Return the first failure's code. EXIT_NOT_PROVED counts only if nothing else failed."""
    failures = [code for code in codes if code]
    return min(failures, key=lambda code: code == EXIT_NOT_PROVED, default=0)


def disk_error(message: str) -> DiskError | None:
    """Return a DiskError if another tool's message is about a full disk or about permissions.

    uv and the conda library, rattler, report a failure to write to their cache as a failed download.
    """
    if is_denied(message):
        hint = "Check its permissions. If it is in the cache, set ENVKIT_CACHE_DIR to a folder of your own."
        return DiskError("cannot use a file", message, hint)
    # Stricter than `is_disk_full`, since a server may also speak of a quota or of something too large.
    if any(words in message for words in ("No space left", "not enough space", "Disk quota exceeded")):
        return DiskError("cannot use a file", message, disk_hint(message))
    return None


def is_disk_full(cause: str) -> bool:
    """Return whether the system's message says that there is no room for a file."""
    return any(words in cause.lower() for words in ("no space", "not enough space", "quota", "too large"))


def is_denied(cause: str) -> bool:
    """Return whether a tool's message says that this user may not use a file."""
    return any(
        words in cause for words in ("(os error 13)", "[Errno 13]", "Access is denied", "Read-only file")
    )


def disk_hint(cause: str) -> str:
    """Return the next step after a failure to write, given the system's message."""
    if is_disk_full(cause):
        return (
            "Free some space (`envkit clean`), or set ENVKIT_CACHE_DIR and ENVKIT_ENVS_DIR to a larger disk."
        )
    return "Check that the path exists and that you may write there, then try again."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the nearest known word, with a trailing space, or an empty string."""
    import difflib  # imported here to keep `envkit run` quick to start

    nearest = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"Did you mean '{nearest[0]}'? " if nearest else ""
