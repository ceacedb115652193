"""Read the lists, sources and indexes that one pyproject.toml, or one script's header, writes out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from envkit.errors import did_you_mean
from envkit.manifest.document import Node, Section, listed_under, pairs_under
from envkit.manifest.pyproject import poetry
from envkit.manifest.pyproject.listed import (
    MAIN_LIST,
    Listed,
    ListName,
    PackageSource,
    group_name,
    path_under,
    remote_url,
    texts_in,
)
from envkit.secrets import excerpt


class IncludedGroup(NamedTuple):
    node: Node
    name: str


class IncludedFile(NamedTuple):
    """A requirements file that setuptools is told to read."""

    node: Node
    path: Path


Item = Listed | IncludedGroup | IncludedFile


def table_at(root: Node, *keys: str) -> Section:
    """Return the table under these keys, which is empty if there is none."""
    table = root.mapping("the file")
    for depth, key in enumerate(keys, 1):
        table = table[key].mapping(".".join(keys[:depth])) if key in table else {}
    return table


def is_set(table: Section, key: str, default: bool = False) -> bool:
    return table[key].flag(key) if key in table else default


class ProjectFile:
    """One project's own words. Nothing here looks at another file."""

    def __init__(self, root: Node, folder: Path, is_script: bool = False) -> None:
        self.root, self.folder, self.is_script = root, folder, is_script
        self.project = table_at(root) if is_script else table_at(root, "project")
        self.uv = table_at(root, "tool", "uv")
        self.poetry = table_at(root, "tool", "poetry")
        self.dynamic = {node.word("a field") for node in listed_under(self.project, "dynamic")}
        """The fields of [project] that a build computes."""
        self._setuptools = table_at(root, "tool", "setuptools", "dynamic")

    @cached_property
    def name(self) -> str:
        """The project's canonical name, or nothing if it has none."""
        node = self.project.get("name") or self.poetry.get("name")
        return canonicalize_name("-".join(node.text("name").split())) if node else ""

    @property
    def names_poetry(self) -> bool:
        """Whether the file has Poetry's table or its build backend."""
        backend = table_at(self.root, "build-system").get("build-backend")
        return bool(self.poetry or (backend and backend.word("build-backend").startswith("poetry")))

    @cached_property
    def is_of_poetry(self) -> bool:
        """Whether Poetry, and not uv, decides what is installed by default."""
        has_lock = {name: (self.folder / f"{name}.lock").is_file() for name in ("poetry", "uv")}
        if self.is_script or (self.project and (self.uv or has_lock["uv"])):
            return False
        return self.names_poetry or has_lock["poetry"]

    @property
    def lists_in_poetrys_form(self) -> bool:
        """Whether [tool.poetry.dependencies] is the main list. Otherwise it only gives sources."""
        return bool(self.poetry) and "dependencies" not in self.project and "dependencies" in self.poetry

    @cached_property
    def is_package(self) -> bool:
        """Whether its own tool installs the project itself."""
        if self.is_script:
            return False
        if self.is_of_poetry:
            return is_set(self.poetry, "package-mode", default=True) and not self.lacks_its_code
        has_build_system = bool(table_at(self.root, "build-system"))
        if not self.project:
            return has_build_system and any(
                (self.folder / name).is_file() for name in ("setup.py", "setup.cfg")
            )
        return is_set(self.uv, "package", default=has_build_system or not self.states_requirements)

    @property
    def stands_for_its_members(self) -> bool:
        """Whether it is a workspace's root and no project. uv then installs every member, with its groups."""
        return not self.name and "workspace" in self.uv

    @property
    def lacks_its_code(self) -> bool:
        """Whether Poetry would look for a package in vain. Many applications have none, and use --no-root."""
        if not self.is_of_poetry or not is_set(self.poetry, "package-mode", default=True):
            return False
        module = self.name.replace("-", "_")
        places = [
            parent / name
            for parent in (self.folder, self.folder / "src")
            for name in (module, f"{module}.py")
        ]
        return "packages" not in self.poetry and not (module and any(place.exists() for place in places))

    @property
    def states_requirements(self) -> bool:
        """Whether `lists` has all that the project requires, with no build to compute more."""
        if self.lists_in_poetrys_form or "dependencies" in self._setuptools:
            return True
        return bool(self.project or self.poetry) and "dependencies" not in self.dynamic

    @cached_property
    def lists(self) -> dict[ListName, list[Item]]:
        """The main list, each extra and each dependency group, as they are written."""
        lists: dict[ListName, list[Item]] = {MAIN_LIST: []}
        for name, items in (*self._standard_lists(), *self._setuptools_lists(), *self._poetry_lists()):
            lists.setdefault(name, []).extend(items)
        return lists

    def _standard_lists(self) -> Iterator[tuple[ListName, list[Item]]]:
        def requirements(node: Node, what: str) -> list[Item]:
            return [_group_item(item) if item.is_mapping else Listed.of(item) for item in node.items(what)]

        if "dependencies" in self.project:
            yield MAIN_LIST, [*map(Listed.of, self.project["dependencies"].items("dependencies"))]
        for key, node in pairs_under(self.project, "optional-dependencies"):
            yield ListName(extra=group_name(key.value)), [*map(Listed.of, node.items(key.value))]
        for key, node in pairs_under(table_at(self.root), "dependency-groups"):
            yield ListName(group=group_name(key.value)), requirements(node, f"the group {key.value}")
        if "dev-dependencies" in self.uv:
            yield ListName(group="dev"), requirements(self.uv["dev-dependencies"], "dev-dependencies")

    def _setuptools_lists(self) -> Iterator[tuple[ListName, list[Item]]]:
        tables = [(MAIN_LIST, self._setuptools["dependencies"])] if "dependencies" in self._setuptools else []
        for key, node in pairs_under(self._setuptools, "optional-dependencies"):
            tables.append((ListName(extra=group_name(key.value)), node))
        for name, table in tables:
            files = listed_under(table.mapping("dynamic dependencies"), "file")
            yield name, [IncludedFile(file, path_under(self.folder, file.text("a file"))) for file in files]

    def _poetry_lists(self) -> Iterator[tuple[ListName, list[Item]]]:
        if self.lists_in_poetrys_form:
            main = list(poetry.dependencies_in(self.poetry["dependencies"], self.folder))
            yield MAIN_LIST, [listed for listed in main if not poetry.is_optional(listed)]
            for key, node in pairs_under(self.poetry, "extras"):
                names = {Listed.of(item).key for item in node.items(key.value)}
                yield ListName(extra=group_name(key.value)), [each for each in main if each.key in names]
        if "dev-dependencies" in self.poetry:
            yield (
                ListName(group="dev"),
                [*poetry.dependencies_in(self.poetry["dev-dependencies"], self.folder)],
            )
        for key, node in pairs_under(self.poetry, "group"):
            table = node.mapping(f"the group {key.value}")
            included = [
                IncludedGroup(each, group_name(each.text("a group")))
                for each in listed_under(table, "include-groups")
            ]
            name = MAIN_LIST if key.value == "main" else ListName(group=group_name(key.value))
            yield name, [*included, *poetry.dependencies_in(table.get("dependencies"), self.folder)]

    def listed_names(self) -> frozenset[str]:
        """Return the canonical name of each package in any of its lists."""
        return frozenset(
            item.key for items in self.lists.values() for item in items if isinstance(item, Listed)
        )

    def group_of(self, name: ListName) -> str:
        """Return envkit's group for one of the lists. An extra gives way to a group of the same name."""
        if name.extra and (ListName(group=name.extra) in self.lists or name.extra == "main"):
            return f"{name.extra}-extra"
        return "main-group" if name.group == "main" else name.extra or name.group

    def included(self, item: IncludedGroup) -> ListName:
        """Return the list that an `include-group` names, or refuse one that does not exist."""
        if ListName(group=item.name) not in self.lists:
            hint = (
                did_you_mean(item.name, [name.group for name in self.lists]) + "Declare it, or remove this."
            )
            raise item.node.error(f"there is no group called '{excerpt(item.name)}'", hint=hint)
        return ListName(group=item.name)

    @cached_property
    def default_lists(self) -> list[ListName]:
        """The groups that `uv sync` or `poetry install` installs when it is given no flag."""
        groups = [name for name in self.lists if name.group]
        if self.is_of_poetry:
            tables = {group_name(key.value): node for key, node in pairs_under(self.poetry, "group")}
            optional = {name for name, node in tables.items() if is_set(node.mapping(name), "optional")}
            return [name for name in groups if name.group not in optional]
        chosen = self.uv.get("default-groups")
        if not chosen:
            return [name for name in groups if name.group == "dev"]
        if chosen.value == "all":
            return groups
        nodes = chosen.items("default-groups")
        return [self.included(IncludedGroup(node, group_name(node.text("a group")))) for node in nodes]

    @cached_property
    def sources(self) -> dict[str, list[PackageSource]]:
        """The sources that uv's or Poetry's tables give to the standard lists, by canonical name."""
        found: dict[str, list[PackageSource]] = {}
        for key, value in pairs_under(self.uv, "sources"):
            found[canonicalize_name(key.value)] = [
                self._uv_source(node) for node in value.one_or_more(key.value)
            ]
        given_by_uv = set(found)
        for listed in poetry.dependencies_in(self.poetry.get("dependencies"), self.folder):
            if listed.source and listed.key not in given_by_uv:
                found.setdefault(listed.key, []).append(listed.source)
        return found

    def _uv_source(self, node: Node) -> PackageSource:
        table, keys = node.mapping("a source"), texts_in(node, "a source")
        source = PackageSource(
            node,
            url=remote_url(keys),
            path=path_under(self.folder, keys["path"]) if "path" in keys and "git" not in keys else None,
            is_member=keys.get("workspace", "false") != "false",
            index=keys.get("index", "").lower(),
            editable=is_set(table, "editable") if "editable" in table else None,
            is_package=is_set(table, "package") if "package" in table else None,
            marker=keys.get("marker", ""),
        )
        if not (source.url or source.path or source.is_member or source.index):
            raise node.error("this source names no place", hint="Give it git, url, path, index or workspace.")
        only_in = ListName.named_in(keys)
        return source if only_in == MAIN_LIST else replace(source, only_in=only_in)


def _group_item(node: Node) -> IncludedGroup:
    table = node.mapping("a group's entry", ["include-group"])
    if not table:
        raise node.error("this entry is empty", hint='Write a package, or {include-group = "NAME"}.')
    return IncludedGroup(node, group_name(table["include-group"].text("include-group")))
