"""Read the indexes of uv and Poetry, and put their order into pip's options."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from envkit.manifest.document import Node, Section, listed_under
from envkit.manifest.model import FALLBACK_INDEX, Setting
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.pyproject.listed import texts_in
from envkit.manifest.pyproject.project_file import ProjectFile, is_set
from envkit.origin import Origin
from envkit.targets.target import TORCH_URL


class Searched(Enum):
    """When an index is searched for a name."""

    FIRST = auto()
    IN_PLACE_OF_PYPI = auto()
    LAST = auto()
    ONLY_BY_SOURCE = auto()


_POETRY_PRIORITIES = {
    "primary": Searched.FIRST,
    "default": Searched.FIRST,
    "secondary": Searched.LAST,
    "supplemental": Searched.LAST,
    "explicit": Searched.ONLY_BY_SOURCE,
}
_OPTIONS = {
    Searched.FIRST: "extra-index-url",
    Searched.IN_PLACE_OF_PYPI: "index-url",
    Searched.LAST: FALLBACK_INDEX,
}


@dataclass(frozen=True)
class Index:
    name: str
    url: str
    """Empty for PyPI, which Poetry declares by its name alone."""
    searched: Searched
    origin: Origin
    is_flat: bool = False
    """Whether it is one page or folder of files."""


def indexes_of(project: ProjectFile) -> list[Index]:
    """Return the indexes that a project declares, in its order."""
    return [*_uv_indexes(project.uv, project.folder), *_poetry_indexes(project.poetry)]


def index_options(indexes: list[Index], lines: PipLines) -> Iterator[Setting]:
    """Yield the options that search the indexes in the same order."""
    for index in indexes:
        if index.url and index.searched in _OPTIONS:
            option = "find-links" if index.is_flat else _OPTIONS[index.searched]
            yield Setting(option, lines.index_location(option, index.url, index.origin), origin=index.origin)


def _uv_indexes(uv: Section, folder: Path) -> Iterator[Index]:
    for node in listed_under(uv, "index"):
        table, keys = node.mapping("an index"), texts_in(node, "an index")
        if not keys.get("url"):
            raise node.error("this index has no url", hint='Add url = "https://...".')
        searched = Searched.IN_PLACE_OF_PYPI if is_set(table, "default") else Searched.FIRST
        if is_set(table, "explicit"):
            searched = Searched.ONLY_BY_SOURCE
        url = _located(table["url"], folder)
        yield Index(
            keys.get("name", "").lower(), url, searched, table["url"].origin, keys.get("format") == "flat"
        )
    for key, searched in (
        ("index-url", Searched.IN_PLACE_OF_PYPI),
        ("extra-index-url", Searched.FIRST),
        ("find-links", Searched.FIRST),
    ):
        for node in listed_under(uv, key):
            yield Index("", _located(node, folder), searched, node.origin, is_flat=key == "find-links")


def _located(node: Node, folder: Path) -> str:
    """Return an index's URL, or its absolute path if it is a folder."""
    text = node.text("an index")
    return text if ":" in text or text.startswith("$") else str(folder / text)


def _poetry_indexes(poetry: Section) -> list[Index]:
    """Return Poetry's sources. Primary ones replace PyPI unless it is listed too."""
    found = []
    for node in listed_under(poetry, "source"):
        table, keys = node.mapping("a source"), texts_in(node, "a source")
        priority = keys.get("priority", "secondary" if is_set(table, "secondary") else "primary").lower()
        if priority not in _POETRY_PRIORITIES:
            raise node.error(
                "this source has an unknown priority", hint="Write primary, supplemental or explicit."
            )
        name = keys.get("name", "").lower()
        found.append(
            Index(name, keys.get("url", ""), _POETRY_PRIORITIES[priority], table.get("url", node).origin)
        )
    primary = [
        each
        for each in found
        if each.searched == Searched.FIRST and not TORCH_URL.fullmatch(each.url.rstrip("/"))
    ]
    pypi = next((each for each in found if not each.url), None)
    changed = {}
    if pypi in primary:
        changed = dict.fromkeys(primary[primary.index(pypi) :], Searched.LAST)
    elif primary and not pypi:
        changed = {primary[-1]: Searched.IN_PLACE_OF_PYPI}
    return [replace(each, searched=changed.get(each, each.searched)) for each in found]
