"""Limit a new line to the machines that can have its package."""

from collections.abc import Sequence
from dataclasses import replace

from envkit import progress
from envkit.backends.indexes import Indexes
from envkit.commands.add.typed_line import TypedLine
from envkit.errors import EnvkitError
from envkit.manifest.model import PipRequirement
from envkit.manifest.request import Request
from envkit.manifest.selectors import scope_of, selector_in
from envkit.net.session import Session
from envkit.origin import NOWHERE
from envkit.resolve.prebuilt.table import prebuilt_table
from envkit.targets.facts import FAMILY

_SYSTEMS = {"linux": "linux", "osx": "macosx", "win": "win"}
"""Each system's selector, and the word for it in a wheel's platform tag."""


def with_selector(typed: TypedLine, requests: Sequence[Request], session: Session | None) -> TypedLine:
    """Return a pip line with a selector, if some target can never have its package. Refuse if none can.

    A line that has a selector, a marker or a URL is left as typed. Without a session, no index is asked.
    """
    line = typed.readings.get("pip")
    if not isinstance(line, PipRequirement) or line.url or line.marker or selector_in(f" # {typed.comment}"):
        return typed
    selector = _selector_of(line.name, requests, session)
    if not selector:
        return typed
    scope = scope_of(selector, NOWHERE)
    targets = [request.target for request in requests]
    left_out = [target.name for target in targets if (target.platform, target.accelerator) not in scope]
    if not left_out:
        return typed
    if len(left_out) == len(targets):
        raise EnvkitError(
            f"{', '.join(left_out)} cannot have {line.name}",
            f"It is made only for {selector}.",
            f"Declare a target of that kind, or add it for later ones as '{typed.text} # [{selector}]'.",
        )
    progress.say(f"{line.name} is made only for {selector}, so its line leaves out {', '.join(left_out)}")
    return replace(typed, comment=f"[{selector}] {typed.comment}".strip())


def _selector_of(name: str, requests: Sequence[Request], session: Session | None) -> str | None:
    """Return the machines that the package is made for: by the table, or else by the wheels that it has."""
    if extension := prebuilt_table().get(name):
        return extension.only_for
    if not session or name in FAMILY:
        return None
    files = Indexes(session, requests[0].pip_options, requests[0].root).releases(name)
    platforms = {tag.platform for file in files for tag in file.tags}
    if "any" in platforms or not all(file.tags for file in files):
        return None
    return " or ".join(system for system, word in _SYSTEMS.items() if any(word in each for each in platforms))
