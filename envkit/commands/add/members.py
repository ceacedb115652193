"""Keep a uv workspace valid for uv, which wants a source for each member that the root lists."""

from dataclasses import replace

from envkit.commands.add.typed_line import TypedLine
from envkit.manifest.editing import toml_edits
from envkit.manifest.model import PipRequirement
from envkit.manifest.source import LocalSource
from envkit.workspace.project import Project


def by_name_alone(typed: TypedLine, project: Project) -> TypedLine:
    """Return a member that was typed as its folder as a line with only its name. uv refuses a path for it."""
    line = typed.readings.get("pip")
    if not isinstance(line, PipRequirement) or not isinstance(line.source, LocalSource):
        return typed
    if typed.name not in project.manifest.members:
        return typed
    named = replace(line, url="", editable=False)
    return replace(typed, text=str(named), readings={"pip": named})


def with_sources_fitted(project: Project, raw: bytes, names: list[str]) -> bytes:
    """Give each member among these packages a source if it is listed, and none if no project lists it."""
    members = project.manifest.members
    for name in filter(members.__contains__, names):
        is_needed_by_a_member = any(name in needs for needs in members.values())
        raw = toml_edits.fit_member_source(raw, name, must_stay=is_needed_by_a_member)
    return raw
