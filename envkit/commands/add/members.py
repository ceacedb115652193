"""Keep a uv workspace valid for uv, which wants a source for each member that the root lists."""

from dataclasses import replace

from envkit.commands.add.typed_line import TypedLine
from envkit.manifest.editing import toml_edits
from envkit.manifest.model import PipRequirement
from envkit.manifest.source import LocalSource
from envkit.workspace.project import Project


def by_name_alone(typed: TypedLine, project: Project) -> TypedLine:
    """Return a member or the project itself by name, if it was typed as a folder. uv refuses the path."""
    line = typed.readings.get("pip")
    if not isinstance(line, PipRequirement) or not isinstance(line.source, LocalSource):
        return typed
    if typed.name not in project.manifest.members and not is_own_project(typed, project):
        return typed
    named = replace(line, url="", editable=False)
    return replace(typed, text=str(named), readings={"pip": named})


def is_own_project(typed: TypedLine, project: Project) -> bool:
    """Return whether the line names the package that the manifest itself describes."""
    return project.path.suffix == ".toml" and typed.name == project.manifest.name


def with_sources_fitted(project: Project, raw: bytes, names: list[str]) -> bytes:
    """Give each member among these packages a source if it is listed, and none if no project lists it."""
    members = project.manifest.members
    for name in filter(members.__contains__, names):
        is_needed_by_a_member = any(name in needs for needs in members.values())
        raw = toml_edits.fit_member_source(raw, name, must_stay=is_needed_by_a_member)
    return raw
