"""Read the standard tables of a pyproject.toml, and uv's settings."""

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.commands.init.found import (
    MAIN,
    Collected,
    Table,
    add_index,
    as_list,
    direct_reference,
    group_name,
    read_toml,
)
from envkit.commands.init.poetry import read_poetry
from envkit.commands.init.setuptools import read_setup_files
from envkit.manifest.model import EVERYWHERE
from envkit.targets.facts import FAMILY

_UV_KEYS = (
    *("sources", "index", "index-url", "extra-index-url", "find-links", "package", "workspace", "conflicts"),
    *("override-dependencies", "constraint-dependencies", "exclude-dependencies", "exclude-newer"),
    *("dev-dependencies", "default-groups", "no-build-isolation-package"),
)
# The groups are the name, the extras, the versions or URL, and the marker.
_REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(\[.*?\])?([^;]*);?(.*)", re.DOTALL)


def read_pyproject(document: Table, found: Collected) -> None:
    """Collect a project's dependencies, extras and groups, with what uv and Poetry add to them."""
    project, tools, folder = document.get("project", {}), document.get("tool", {}), found.source.parent
    poetry, uv = tools.get("poetry", {}), tools.get("uv", {})
    if (folder / "uv.toml").is_file():
        uv |= read_toml(folder / "uv.toml")
    found.python = project.get("requires-python", "")

    dynamic = tools.get("setuptools", {}).get("dynamic", {})
    files = {MAIN: dynamic.get("dependencies", {}), **dynamic.get("optional-dependencies", {})}
    for group, table in files.items():
        for name in as_list(table.get("file", [])):
            found.pip_lines(group).add_file(folder / name, name, EVERYWHERE)
    is_dynamic = not project or "dependencies" in project.get("dynamic", [])
    if is_dynamic and not poetry and not files[MAIN]:
        read_setup_files(found)

    sources = _sources(uv, folder)
    for group, texts in _without_conflicts(_groups(document, uv), uv, found).items():
        for text in texts:
            for line in _with_sources(text, sources, folder):
                found.add_pip(line, group)
    read_poetry(poetry, found, has_standard_list=bool(project.get("dependencies")))
    _read_uv(uv, found)
    defaults = uv.get("default-groups", "all" if poetry else ["dev"])
    found.default_groups += document.get("dependency-groups", {}) if defaults == "all" else defaults
    is_package = uv.get("package", poetry.get("package-mode", "build-system" in document))
    if is_package and "pixi" not in tools:  # pixi lists the project itself
        found.add_project_itself()


def _groups(document: Table, uv: Table) -> dict[str, list[str]]:
    """Return the requirements of the main list, of each extra and of each dependency group.

    An included group, or a reference to one of the project's own extras, is replaced by its lines.
    """
    project = document.get("project", {})
    extras = {group_name(name): texts for name, texts in project.get("optional-dependencies", {}).items()}
    groups = {group_name(name): texts for name, texts in document.get("dependency-groups", {}).items()}
    groups["dev"] = groups.get("dev", []) + uv.get("dev-dependencies", [])

    def written_out(entries: list[str | Table], seen: tuple[object, ...] = ()) -> Iterator[str]:
        if not isinstance(entries, list):
            raise TypeError("dependencies must be a list")
        for entry in entries:
            if entry in seen:
                continue
            if isinstance(entry, dict):
                yield from written_out(groups[group_name(entry["include-group"])], (*seen, entry))
                continue
            name, brackets, _, _ = _REQUIREMENT.findall(entry)[0]
            if canonicalize_name(name) != canonicalize_name(project.get("name", "")):
                yield entry
                continue
            for extra in re.findall(r"[\w.-]+", brackets):
                yield from written_out(extras.get(group_name(extra), []), (*seen, entry))

    found: dict[str, list[str]] = {}
    for name, entries in [(MAIN, project.get("dependencies", [])), *extras.items(), *groups.items()]:
        found.setdefault(name, []).extend(written_out(entries))
    return found


def _without_conflicts(groups: dict[str, list[str]], uv: Table, found: Collected) -> dict[str, list[str]]:
    """Remove the extras and groups that uv declares as conflicting: envkit solves all together.

    They usually choose torch's build, which is a target's job, so their torch lines move to the main list.
    """
    for rivals in uv.get("conflicts", []):
        names = [group_name(each.get("extra") or each["group"]) for each in rivals]
        lists = [groups.pop(name) for name in names if name in groups]
        family_lines = ([text for text in texts if _is_family(text)] for texts in lists)
        taken = next(filter(None, family_lines), [])
        groups[MAIN] += taken
        kept = f", but for {', '.join(taken)}" if taken else ""
        found.skip(f"{' and '.join(names)}, which conflict{kept}. Give each a target of its own")
    return groups


def _is_family(requirement: str) -> bool:
    name, _, _, _ = _REQUIREMENT.findall(requirement)[0]
    return name.lower() in FAMILY


def _sources(uv: Table, folder: Path) -> dict[str, list[Table]]:
    """Return uv's sources by package. A member of the workspace becomes the path of its folder."""
    patterns = uv.get("workspace", {}).get("members", [])
    members = {
        canonicalize_name(read_toml(file).get("project", {}).get("name", "")): file.parent
        for pattern in patterns
        for file in folder.glob(f"{pattern}/pyproject.toml")
    }
    return {
        canonicalize_name(name): [
            {"path": members[canonicalize_name(name)], "editable": True} if "workspace" in each else each
            for each in as_list(source)
        ]
        for name, source in uv.get("sources", {}).items()
    }


def _with_sources(text: str, sources: dict[str, list[Table]], folder: Path) -> Iterator[str]:
    """Yield a requirement once for each of its sources, or as it is if it comes from an index."""
    name, extras, _, marker = _REQUIREMENT.findall(text)[0]
    chosen = sources.get(canonicalize_name(name), [])
    if not any(direct_reference(name, source, folder) for source in chosen):
        yield text
        return
    for source in chosen:
        markers = [each.strip() for each in (marker, source.get("marker", "")) if each]
        condition = " and ".join(f"({each})" for each in markers) if len(markers) > 1 else "".join(markers)
        line = direct_reference(name + extras, source, folder) or text.partition(";")[0]
        yield f"{line} ; {condition}" if condition else line


def _read_uv(uv: Table, found: Collected) -> None:
    """Collect uv's indexes and its settings that overrule metadata."""
    for index in uv.get("index", []):
        kind = "find-links" if index.get("format") == "flat" else "extra-index-url"
        add_index(found, "index-url" if index.get("default") else kind, index["url"])
        if index.get("explicit") and "pytorch.org/" not in index["url"]:
            found.skip(
                f"explicit = true of the index {index.get('name')}: every name is looked for there first"
            )
    for option in ("index-url", "extra-index-url", "find-links"):
        for url in as_list(uv.get(option, [])):
            add_index(found, option, url)
    found.add_bounds("constraints", uv.get("constraint-dependencies", []))
    found.add_bounds("overrides", uv.get("override-dependencies", []))
    for theirs, ours in (
        ("exclude-dependencies", "exclude"),
        ("no-build-isolation-package", "no-build-isolation"),
    ):
        if theirs in uv:
            found.settings[ours] = uv[theirs]
    if "exclude-newer" in uv:
        found.set_exclude_newer(uv["exclude-newer"])
    found.skip_unknown_keys(uv, _UV_KEYS, "uv's settings")
