"""A line to add, as it was typed, and whether conda or pip should supply it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels
from envkit.errors import EnvkitError, InputError, NetworkError
from envkit.files import relative_path
from envkit.lock.model import Lock, Options
from envkit.manifest import names
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.model import EVERYWHERE, CondaSpec, PipRequirement
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.request import Request
from envkit.net.session import Session
from envkit.resolve.reading.first_question import first_question
from envkit.secrets import excerpt, strip_credentials, variables_in
from envkit.targets.facts import FAMILY

ORIGIN = "the command line"
Parsed = CondaSpec | PipRequirement


class Why(Enum):
    ASKED = auto()
    SPELLING = auto()
    LISTED = auto()
    LOCKED = auto()
    TORCH = auto()
    ALL_CONDA = auto()
    HAS_WHEELS = auto()
    NO_WHEELS = auto()
    NOT_ON_CONDA = auto()


@dataclass(frozen=True)
class TypedLine:
    text: str
    comment: str
    readings: dict[str, Parsed]
    """By each manager that can read the text."""

    @property
    def name(self) -> str:
        return name_of(next(iter(self.readings.values())))

    @property
    def is_bare(self) -> bool:
        return bool(re.fullmatch(r"\w[\w.-]*", self.text)) and not self.comment


def name_of(line: Parsed) -> str:
    """The same for conda's and pip's line of one package."""
    if isinstance(line, CondaSpec):
        return names.pypi_name(line.name) or line.name
    return line.name or line.url


def parse(text: str, manager: str, root: Path) -> Parsed | None:
    """None for a line of pip's that is no single requirement."""
    if manager == "conda":
        return parse_conda_spec(text, ORIGIN, EVERYWHERE)
    lines = PipLines(root)
    lines.add(text, ORIGIN, EVERYWHERE)
    return lines.requirements[0] if len(lines.requirements) == 1 and not lines.included else None


def read_typed_line(typed: str, manager: str | None, root: Path) -> TypedLine:
    text, _, comment = (part.strip() for part in " ".join(typed.split()).partition(" #"))
    if strip_credentials(text) != text and not variables_in(text):
        hint = "Put the login in .netrc, or write ${NAME} in its place."
        raise InputError("the URL holds a password or a token", "A manifest is meant to be committed.", hint)
    if path := re.fullmatch(r"(-e )?(\.\.?(?:[/\\][^\[]*)?)(\[.*)?", text):
        from_root = relative_path(Path.cwd().resolve() / path[2], root)
        text = (path[1] or "") + re.sub(r"^(?!\.\.?(/|$))", "./", from_root) + (path[3] or "")
    readings, refusals = {}, []
    for each in [manager] if manager else ["pip", "conda"]:
        try:
            if not (line := parse(text, each, root)):
                hint = "Give a name, a name and a version, a URL or a path."
                raise InputError(f"'{excerpt(text)}' names no package", hint=hint)
            readings[each] = line
        except InputError as error:
            refusals.append(error)
    if isinstance(pip := readings.get("pip"), PipRequirement) and pip.url:
        readings.pop(
            "pip" if text.endswith((".conda", ".tar.bz2")) and "conda" in readings else "conda", None
        )
    if not readings:
        raise refusals[0]
    return TypedLine(text, comment, readings)


def spelt_for(asked: TypedLine, manager: str) -> str | None:
    """None where that manager has no way to say it."""
    if manager in asked.readings:
        return asked.text
    spec = asked.readings.get("conda")
    if isinstance(spec, CondaSpec) and not (spec.build or spec.channel):
        with suppress(InputError):
            return str(names.as_pip(spec))
    return None


def choose_manager(
    asked: TypedLine, requests: Sequence[Request], locks: Sequence[Lock], session: Session
) -> tuple[str, Why]:
    """For a package that the manifest does not list. A wheel is found without a look at conda's index."""
    if asked.name in FAMILY and spelt_for(asked, "pip"):
        return "pip", Why.TORCH
    if len(asked.readings) == 1:
        return next(iter(asked.readings)), Why.SPELLING
    conda_name, request = asked.readings["conda"].name, requests[0]
    for manager, line in asked.readings.items():
        if any(lock.find(line.name, manager) for lock in locks):
            return manager, Why.LOCKED

    def is_on_conda() -> bool:
        """For every target, and without a torch of conda's own."""
        channels = Channels(session)
        needs = (
            channels.needs(each.target, first_question(each, Options(), False).channels, conda_name)
            for each in requests
        )
        return all(found is not None and "pytorch" not in found for found in needs)

    try:
        is_all_conda = not request.pip and {spec.name for spec in request.conda} - {"python", "pip"}
        if is_all_conda and is_on_conda():
            return "conda", Why.ALL_CONDA
        releases = Indexes(session, request.pip_options, request.root).releases(asked.readings["pip"].name)
        if any(release.tags for release in releases):
            return "pip", Why.HAS_WHEELS
        if is_on_conda():
            return "conda", Why.NO_WHEELS
        if not releases and not request.pip_options:  # they can name a folder of wheels
            raise EnvkitError(
                f"cannot find {asked.name}",
                "pip's index does not have it, and conda's channels do not for every target.",
                "Check its spelling. For a package of conda's that only some targets have, pass --conda.",
            )
        return "pip", Why.NOT_ON_CONDA
    except NetworkError as error:
        raise error.reworded(hint=f"{error.hint} With --pip or --conda, envkit need not look.") from None
