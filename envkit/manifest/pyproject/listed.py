"""Define a requirement as a project lists it, and the source that a tool's table gives it."""

import os
import re
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envkit.manifest.document import Node

_PARTS = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*|)\s*(?:\[([^\]]*)\])?\s*(@\s*\S+(?<!;)|[^;]*);?\s*;?(.*)", re.DOTALL
)


class ListName(NamedTuple):
    """Names one of a project's lists: an extra, a dependency group, or with neither the main one."""

    extra: str = ""
    group: str = ""

    @classmethod
    def named_in(cls, keys: Mapping[str, str]) -> "ListName":
        """Return the list that one of uv's tables names with its `extra` or `group`."""
        return cls(**{kind: group_name(keys[kind]) for kind in cls._fields if kind in keys})


MAIN_LIST = ListName()


@dataclass(frozen=True)
class PackageSource:
    """An entry of [tool.uv.sources], or the keys of a Poetry dependency that mean the same."""

    node: Node
    url: str = ""
    """A repository or a file, as pip takes it."""
    path: Path | None = None
    is_member: bool = False
    """Whether it is the workspace's member of that name."""
    index: str = ""
    """The name of the index that alone supplies it."""
    editable: bool | None = None
    is_package: bool | None = None
    marker: str = ""
    only_in: ListName | None = None


@dataclass(frozen=True)
class Listed:
    """One requirement of a list. Its parts stay text, which `PipLines` checks."""

    node: Node
    name: str
    extras: tuple[str, ...] = ()
    versions: str = ""
    """A range of versions, or an @ and a URL."""
    marker: str = ""
    source: PackageSource | None = None
    """The source that Poetry writes in the requirement itself."""

    @classmethod
    def of(cls, node: Node) -> "Listed":
        """Split a requirement in the standard form."""
        name, extras, versions, marker = split_requirement(node.text("a dependency"))
        if not name:
            hint = 'Start it with the name, as "clip @ git+https://...". Give a folder in [tool.uv.sources].'
            raise node.error("this dependency names no package", hint=hint)
        return cls(node, name, extras, versions, marker)

    @property
    def key(self) -> str:
        """Its canonical name."""
        return canonicalize_name(self.name)

    def __str__(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        versions = f" {self.versions}" if self.versions.startswith("@") else self.versions
        return f"{self.name}{extras}{versions}" + (f" ; {self.marker}" if self.marker else "")


def split_requirement(text: str) -> tuple[str, tuple[str, ...], str, str]:
    """Return the name, the extras, the versions or URL, and the marker of a requirement."""
    name, extras, versions, marker = _PARTS.findall(text)[0]
    return name, tuple(re.findall(r"[^,\s]+", extras)), versions.strip(), marker.strip()


def all_of(*markers: str) -> str:
    """Return the marker that holds where all of these do."""
    given = list(dict.fromkeys(filter(None, markers)))
    return " and ".join(f"({marker})" for marker in given) if len(given) > 1 else "".join(given)


def remote_url(keys: Mapping[str, str]) -> str:
    """Return pip's URL for a table that names a repository or a file. uv, pixi and Poetry share the keys."""
    # Beside `git`, uv's `path` is a place in the repository.
    inside = keys.get("subdirectory") or ("git" in keys and keys.get("path"))
    fragment = f"#subdirectory={inside}" if inside else ""
    if "git" in keys:
        ref = next((f"@{keys[key]}" for key in ("rev", "tag", "branch") if key in keys), "")
        return f"git+{keys['git'].removeprefix('git+')}{ref}{fragment}"
    return keys["url"] + fragment if "url" in keys else ""


def texts_in(table: Node, what: str) -> dict[str, str]:
    """Return a table's single values by key."""
    return {key: node.text(key) for key, node in table.mapping(what).items() if node.kind == "scalar"}


def path_under(folder: Path, written: str) -> Path:
    return Path(os.path.normpath(folder / written.replace("\\", "/")))


def group_among(name: str, groups: Collection[str]) -> str:
    """Return the group that a name means. In a pyproject.toml, Type_Check and type-check are one name."""
    return group_name(name) if name not in groups and group_name(name) in groups else name


def group_name(name: str) -> str:
    """Return another tool's name for a group, an extra or a feature as a valid name of a group."""
    valid = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:34].rstrip("-")
    return valid or f"group-{zlib.crc32(name.encode()):08x}"
