"""Turn a project's lists into pip lines, following its sources into the other local projects."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from packaging.markers import Marker

from envkit.files import relative_path
from envkit.manifest.document import Node, read_text
from envkit.manifest.model import EVERYWHERE, PACKAGE_INDEX, Dependencies, PackageIndex, Scope, Setting
from envkit.manifest.pip_lines import PipLines
from envkit.manifest.pyproject.indexes import indexes_of
from envkit.manifest.pyproject.listed import MAIN_LIST, Listed, ListName, PackageSource, all_of, group_name
from envkit.manifest.pyproject.project_file import IncludedFile, IncludedGroup, ProjectFile, is_set
from envkit.manifest.pyproject.workspaces import PYPROJECT, member_folders, workspace_root
from envkit.manifest.source import LOCAL
from envkit.manifest.toml_document import TomlDocument
from envkit.secrets import excerpt
from envkit.targets.facts import FAMILY
from envkit.targets.tags import marker_environment
from envkit.targets.target import MACHINES, TORCH_URL, cpu_target

_OWN_FOLDER = re.compile(r"\{root:uri\}|file:///\$\{PROJECT_ROOT\}")
"""How Hatch and PDM name the project's folder in a URL."""
_ANY_PYTHON = "3.12.0"


class Workspace:
    """The manifest's project, and the local projects that it leads to. Each is read once."""

    def __init__(self, own: ProjectFile) -> None:
        self.own = own
        self.watched: list[Path] = []
        """The other files and folders that were looked for, present or not."""
        self.not_installed: set[str] = set()
        """The local projects that only bring their requirements. No index may supply their names."""
        self.from_pypi: set[str] = set()
        self.warnings: list[str] = []
        self._projects: dict[Path, ProjectFile | None] = {} if own.is_script else {own.folder: own}
        self.root = own if own.is_script else self.project_in(workspace_root(own.folder)) or own
        """The project whose uv settings hold for all the members."""

    def read_toml(self, path: Path) -> Node | None:
        """Return the tree of a TOML file that the manifest depends on, or None if there is no such file."""
        self.watched.append(path)
        shown = relative_path(path, self.own.folder)
        return TomlDocument(read_text(path, shown), shown).root if path.is_file() else None

    def project_in(self, folder: Path) -> ProjectFile | None:
        if folder not in self._projects:
            root = self.read_toml(folder / PYPROJECT) if folder.is_dir() else None
            self._projects[folder] = ProjectFile(root, folder) if root else None
        return self._projects[folder]

    @cached_property
    def members(self) -> dict[str, ProjectFile]:
        """The members of the uv workspace by name, its root included."""
        folders = [] if self.own.is_script else member_folders(self.root.folder)
        self.watched += {folder.parent for folder in folders} - {self.root.folder}  # for a new member
        projects = [self.root, *map(self.project_in, folders)]
        return {project.name: project for project in projects if project and project.name}

    def sources_of(self, listed: Listed, project: ProjectFile, name: ListName) -> list[PackageSource]:
        """Return the sources of a requirement in one of a project's lists. A member inherits the root's."""
        if listed.source:
            return [listed.source]
        sources = project.sources.get(listed.key)
        if sources is None and project in self.members.values():
            sources = self.root.sources.get(listed.key)
        sources = sources or []
        if not sources and listed.key in self.members and not listed.versions.startswith("@"):
            return [PackageSource(listed.node, is_member=True)]  # never an index's namesake
        for_this_list = [source for source in sources if source.only_in == name]
        return for_this_list or [source for source in sources if source.only_in is None]


def lines_of(workspace: Workspace, name: ListName) -> Dependencies:
    """Return the pip lines and options that one list of the manifest's project stands for."""
    collector, own = _Collector(workspace), workspace.own
    collector.add_list(own, name, marker="", is_whole=True)
    if name == MAIN_LIST and own.is_package:
        collector.add_own_package()
    members = list(workspace.members.values()) if own.stands_for_its_members else []
    for member in members:
        if name == MAIN_LIST:
            collector.add_requirement(Listed(own.uv["workspace"], member.name), own, name, "", is_whole=True)
        elif name.group:
            collector.add_list(member, name, marker="", is_whole=True)
    return collector.lines.dependencies()


class _Collector:
    """Collects the lines of one list.

    A package's metadata gives the solver its requirements, but not their sources. So of another local project
    only the requirements with a source are added, unless it is not installed: then it is added whole.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.lines = PipLines(workspace.own.folder)
        self._workspace = workspace
        self._open: list[tuple[ProjectFile, ListName]] = []
        self._done: set[tuple[ProjectFile, ListName, str]] = set()

    def add_own_package(self) -> None:
        own = self._workspace.own
        name = f"{own.name} @ " if own.name else ""
        node = own.project.get("name") or own.poetry.get("name") or own.root
        self.lines.add(f"-e {name}{own.folder.as_uri()}", node.origin, EVERYWHERE)

    def add_list(self, project: ProjectFile, name: ListName, marker: str, is_whole: bool) -> None:
        """Add a project's list, for the machines where `marker` holds."""
        if (project, name) in self._open or (project, name, marker) in self._done:
            return
        self._open.append((project, name))
        self._done.add((project, name, marker))
        for item in project.lists.get(name, []):
            if isinstance(item, IncludedGroup):
                self.add_list(project, project.included(item), marker, is_whole)
            elif not isinstance(item, IncludedFile):
                self.add_requirement(item, project, name, marker, is_whole)
            elif is_whole:
                path = relative_path(item.path, self.lines.root)
                self.lines.add(f"-r ./{path}", item.node.origin, item.node.scope)
        self._open.pop()

    def add_requirement(
        self, listed: Listed, project: ProjectFile, name: ListName, marker: str, is_whole: bool
    ) -> None:
        listed = replace(listed, marker=all_of(marker, listed.marker))
        if listed.key == project.name:
            for extra in listed.extras:
                self.add_list(project, ListName(extra=group_name(extra)), listed.marker, is_whole)
            return
        sources = self._workspace.sources_of(listed, project, name)
        for source in sources:
            if source.index:
                self._add_index(listed, source, project, name)
                continue
            # Poetry's source repeats its requirement's marker.
            own_marker = "" if source is listed.source else source.marker
            limited = replace(listed, marker=all_of(listed.marker, own_marker))
            if source.url:
                self._add_line(replace(limited, versions=f"@ {source.url}"))
            else:
                self._add_local(limited, source)
        is_replaced = any(not each.index and (each is listed.source or not each.marker) for each in sources)
        if is_whole and not is_replaced:
            versions = _OWN_FOLDER.sub(lambda _: project.folder.as_uri(), listed.versions)
            self._add_line(replace(listed, versions=versions))

    def _add_local(self, listed: Listed, source: PackageSource) -> None:
        """Add a folder or an archive, and what the project in that folder needs."""
        workspace = self._workspace
        project = workspace.project_in(source.path) if source.path else workspace.members.get(listed.key)
        path = project.folder if project else source.path
        if path is None:
            hint = "List its folder under `members` in [tool.uv.workspace], or check out its submodule."
            raise source.node.error(f"the workspace has no member called {listed.name}", hint=hint)
        is_package = source.is_package
        if is_package is None:
            is_package = not project or is_set(
                project.uv, "package", source.path is not None or project.is_package
            )
        is_own = project is workspace.own
        if is_package and not is_own:
            editable = source.is_member if source.editable is None else source.editable
            self._add_line(replace(listed, versions=f"@ {path.as_uri()}"), editable and not path.is_file())
        elif not is_package:
            workspace.not_installed.add(listed.key)
        if project:
            for name in (MAIN_LIST, *(ListName(extra=group_name(extra)) for extra in listed.extras)):
                self.add_list(project, name, listed.marker, is_whole=is_own or not is_package)

    def _add_index(self, listed: Listed, source: PackageSource, project: ProjectFile, name: ListName) -> None:
        """Tie a package to the index that its source names."""
        workspace, origin = self._workspace, source.node.origin
        declared = [*indexes_of(project), *indexes_of(workspace.root)]
        index = next((index for index in declared if index.name == source.index), None)
        if source.index == "pypi" and not (index and index.url):
            workspace.from_pypi.add(listed.key)
            return
        if not index:
            hint = (
                "Declare it in [[tool.poetry.source]]."
                if listed.source
                else "Declare it in [[tool.uv.index]]."
            )
            raise source.node.error(f"there is no index called '{excerpt(source.index)}'", hint=hint)
        scope = _machines_where(source, name) & listed.node.scope
        url = self.lines.index_location(
            "find-links" if index.is_flat else "index-url", index.url, index.origin
        )
        if TORCH_URL.fullmatch(url):  # it says which build of torch to prefer
            if listed.key in FAMILY:
                self.lines.options.append(Setting("extra-index-url", url, origin=origin, scope=scope))
        elif listed.key in FAMILY:
            workspace.warnings.append(
                f"{origin}: {listed.name} comes from the target's source of torch, not from the index "
                f"{source.index}. For a mirror of the PyTorch indexes, set ENVKIT_TORCH_INDEX"
            )
        elif url.startswith(LOCAL) and not index.is_flat:  # only uv reads those, and it searches this first
            self.lines.options.append(Setting("extra-index-url", url, origin=origin, scope=scope))
        else:
            own = PackageIndex(PACKAGE_INDEX, url, listed.key, index.is_flat, origin=origin, scope=scope)
            self.lines.options.append(own)

    def _add_line(self, listed: Listed, editable: bool = False) -> None:
        self.lines.add(("-e " if editable else "") + str(listed), listed.node.origin, listed.node.scope)


def _machines_where(source: PackageSource, name: ListName) -> Scope:
    """Return the machines on which a source's marker holds."""
    platforms = set()
    for platform in MACHINES.values():
        machine = marker_environment(cpu_target(platform), _ANY_PYTHON) | {"extra": name.extra}
        try:
            if not source.marker or Marker(source.marker).evaluate(machine):
                platforms.add(platform)
        except (ValueError, KeyError) as error:
            why = str(error).partition("\n")[0]
            raise source.node.error("cannot evaluate the marker", why, "Fix or remove it.") from None
    return frozenset(machine for machine in EVERYWHERE if machine[0] in platforms)
