"""Read a line that was typed for `add` or `remove`, and choose whether conda or pip should supply it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels
from envkit.errors import EnvkitError, InputError, NetworkError
from envkit.files import relative_path
from envkit.lock.model import Lock, Options
from envkit.manifest import names
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE, MAX_PACKAGES, CondaSpec, PipRequirement, Requirement
from envkit.manifest.pip_lines import PipLines, path_for_pip
from envkit.manifest.pyproject.project_file import ProjectFile
from envkit.manifest.request import Request
from envkit.manifest.source import LocalSource
from envkit.manifest.toml_document import TomlDocument
from envkit.net.session import Session
from envkit.origin import Origin
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.releases import by_version, final_releases
from envkit.secrets import excerpt, strip_written_credentials
from envkit.targets.facts import FAMILY
from envkit.workspace.labels import PYPROJECT

_COMMAND_LINE = Origin("the command line")
_RELATIVE_PATH = re.compile(r"(?P<editable>-e )?(?P<path>\.\.?(?:[/\\][^\[]*)?)(?P<extras>\[.*)?")


class Why(Enum):
    """Why a package was given to conda or to pip."""

    ASKED = auto()
    SPELLING = auto()
    LISTED = auto()
    HAS_SOURCE = auto()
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
    readings: dict[str, Requirement]
    """What the text means to each manager that can read it."""

    @property
    def name(self) -> str:
        return name_of(next(iter(self.readings.values())))


def name_of(line: Requirement) -> str:
    """Return a name that conda's and pip's lines for one package share. A nameless source goes by its URL."""
    if isinstance(line, CondaSpec):
        return names.pypi_name(line.name) or line.name
    return line.name or line.url


def name_in_source(line: PipRequirement, root: Path) -> str:
    """Return the name that a wheel's file or a folder's pyproject.toml gives, or nothing."""
    filename = line.url.partition("#")[0].replace(":", "/").rpartition("/")[2]
    if filename.endswith(".whl"):
        return canonicalize_name(filename.partition("-")[0])
    if not isinstance(line.source, LocalSource):
        return ""
    path = line.source.under(root) / PYPROJECT
    shown = relative_path(path, root)
    return (
        ProjectFile(TomlDocument(read_text(path, shown), shown).root, path.parent).name
        if path.is_file()
        else ""
    )


@lru_cache(maxsize=2 * MAX_PACKAGES)
def parse(text: str, manager: str, root: Path) -> Requirement | None:
    """Parse one line. Return None for a pip line that is not a single requirement, such as `-r FILE`."""
    if manager == "conda":
        return parse_conda_spec(text, _COMMAND_LINE, EVERYWHERE)
    lines = PipLines(root)
    lines.add(text, _COMMAND_LINE, EVERYWHERE)
    return lines.requirements[0] if len(lines.requirements) == 1 and not lines.included else None


def read_typed_line(typed: str, manager: str | None, root: Path) -> TypedLine:
    """Read an argument for one manager, or for both. A relative path is rewritten to start at `root`."""
    text, _, comment = (part.strip() for part in " ".join(typed.split()).partition(" #"))
    if strip_written_credentials(typed) != typed:
        hint = "Put the login in .netrc, or write ${NAME} in its place."
        raise InputError("the URL holds a password or a token", "A manifest is meant to be committed.", hint)
    if local := _RELATIVE_PATH.fullmatch(text):
        path = path_for_pip(relative_path(Path.cwd().resolve() / local["path"], root))
        text = (local["editable"] or "") + path + (local["extras"] or "")
    readings, refusals = {}, []
    for each in [manager] if manager else ["pip", "conda"]:
        try:
            readings[each] = _parse_package(text, each, root)
        except InputError as error:
            refusals.append(error)
    if not readings:
        raise refusals[0]
    pip = readings.get("pip")
    if isinstance(pip, PipRequirement) and pip.url and "conda" in readings:
        # Both can read the URL, so the kind of file decides.
        del readings["pip" if text.endswith((".conda", ".tar.bz2")) else "conda"]
    return TypedLine(text, comment, readings)


def _parse_package(text: str, manager: str, root: Path) -> Requirement:
    line = parse(text, manager, root)
    if line is None:
        hint = "Give a name, a name and a version, a URL or a path."
        raise InputError(f"'{excerpt(text)}' names no package", hint=hint)
    return line


def spelt_for(typed: TypedLine, manager: str) -> str | None:
    """Return the line in that manager's spelling, or None if the manager has no way to say it."""
    if manager in typed.readings:
        return typed.text
    spec = typed.readings.get("conda")
    if isinstance(spec, CondaSpec) and not (spec.build or spec.channel):
        with suppress(InputError):
            return str(names.as_pip(spec))
    return None


def choose_manager(
    typed: TypedLine, requests: Sequence[Request], locks: Sequence[Lock], session: Session
) -> tuple[str, Why]:
    """Choose conda or pip for a package that the manifest does not list."""
    if typed.name in FAMILY and spelt_for(typed, "pip"):
        return "pip", Why.TORCH
    if len(typed.readings) == 1:
        return next(iter(typed.readings)), Why.SPELLING
    for manager, line in typed.readings.items():
        if any(lock.find(line.name, manager) for lock in locks):
            return manager, Why.LOCKED
    try:
        return _choose_by_registries(typed, requests, session)
    except NetworkError as error:
        raise error.reworded(hint=f"{error.hint} With --pip or --conda, envkit need not look.") from None


def _choose_by_registries(typed: TypedLine, requests: Sequence[Request], session: Session) -> tuple[str, Why]:
    """Choose by what is published. Conda's index is slow to fetch, so a wheel is found without it."""
    conda_name, request = typed.readings["conda"].name, requests[0]
    has_conda_packages = any(spec.name not in ("python", "pip") for spec in request.conda)
    if has_conda_packages and not request.pip and _is_on_conda(conda_name, requests, session):
        return "conda", Why.ALL_CONDA
    releases = Indexes(session, request.pip_options, request.root).releases(typed.readings["pip"].name)
    published = final_releases(releases) or by_version(releases)
    if published and not published[-1].is_source_only:
        return "pip", Why.HAS_WHEELS
    if _is_on_conda(conda_name, requests, session):
        return "conda", Why.NO_WHEELS
    if not releases and not request.pip_options:  # an option can name a folder of wheels
        raise EnvkitError(
            f"cannot find {typed.name}",
            "It is not on pip's index, and conda's channels lack it for at least one target.",
            "Check its spelling. For a package of conda's that only some targets have, pass --conda.",
        )
    return "pip", Why.NOT_ON_CONDA


def _is_on_conda(name: str, requests: Sequence[Request], session: Session) -> bool:
    """Return whether conda has the package for every target, in a form that does not need conda's torch."""
    channels = Channels(session)
    for request in requests:
        needs = channels.needs(request.target, first_question(request, Options(), False).channels, name)
        if needs is None or "pytorch" in needs:
            return False
    return True
