"""The standard tables of a pyproject.toml, with uv's settings."""

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.commands.init.found import MAIN, Found, Table, add_index, group_name, listed, read_toml, reference
from envkit.commands.init.poetry import read_poetry
from envkit.commands.init.setuptools import read_setup_files
from envkit.manifest.model import EVERYWHERE
from envkit.targets.facts import FAMILY

_UV_KEYS = (
    *("sources", "index", "index-url", "extra-index-url", "find-links", "package", "workspace", "conflicts"),
    *("override-dependencies", "constraint-dependencies", "exclude-dependencies", "exclude-newer"),
    *("dev-dependencies", "default-groups", "no-build-isolation-package"),
)
_REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(\[.*?\])?([^;]*);?(.*)", re.DOTALL)


def read_pyproject(document: Table, found: Found) -> None:
    project, tools, folder = document.get("project", {}), document.get("tool", {}), found.source.parent
    poetry, uv = tools.get("poetry", {}), tools.get("uv", {})
    uv |= read_toml(folder / "uv.toml") if (folder / "uv.toml").is_file() else {}
    found.python = project.get("requires-python", "")

    dynamic = tools.get("setuptools", {}).get("dynamic", {})
    files = {MAIN: dynamic.get("dependencies", {}), **dynamic.get("optional-dependencies", {})}
    for group, table in files.items():
        for name in listed(table.get("file", [])):
            found.pip_lines(group).add_file(folder / name, name, EVERYWHERE)
    is_dynamic = "dependencies" in project.get("dynamic", []) if project else True
    if is_dynamic and not poetry and not files[MAIN]:
        read_setup_files(found)

    sources = _sources(uv, folder)
    for group, texts in _without_conflicts(_groups(document, uv), uv, found).items():
        for line in (line for text in texts for line in _with_sources(text, sources, folder)):
            found.add_pip(line, group)
    read_poetry(poetry, found, has_standard_list=bool(project.get("dependencies")))
    _read_uv(uv, found)
    defaults = uv.get("default-groups", "all" if poetry else ["dev"])
    found.default_groups += document.get("dependency-groups", {}) if defaults == "all" else defaults
    is_package = uv.get("package", poetry.get("package-mode", "build-system" in document))
    if is_package and "pixi" not in tools:  # pixi lists the project itself
        found.add_itself()


def _groups(document: Table, uv: Table) -> dict[str, list[str]]:
    """With the groups that a group includes, and the project's own extras that it names, written out."""
    project = document.get("project", {})
    extras = {group_name(name): texts for name, texts in project.get("optional-dependencies", {}).items()}
    groups = {group_name(name): texts for name, texts in document.get("dependency-groups", {}).items()}
    groups["dev"] = groups.get("dev", []) + uv.get("dev-dependencies", [])

    def written_out(entries: list[str | Table], seen: tuple[object, ...] = ()) -> Iterator[str]:
        for entry in (entry for entry in entries + [] if entry not in seen):  # noqa: RUF005 (refuses a string)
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


def _without_conflicts(groups: dict[str, list[str]], uv: Table, found: Found) -> dict[str, list[str]]:
    """envkit solves all groups at once. Extras that only choose torch's build are what targets are for."""
    for rivals in uv.get("conflicts", []):
        names = [group_name(each.get("extra") or each["group"]) for each in rivals]
        lists = [groups.pop(name) for name in names if name in groups]
        family = [[t for t in texts if _REQUIREMENT.findall(t)[0][0].lower() in FAMILY] for texts in lists]
        taken = next(filter(None, family), [])
        groups[MAIN] += taken
        kept = f", but for {', '.join(taken)}" if taken else ""
        found.leave(f"{' and '.join(names)}, which conflict{kept}. Give each a target of its own")
    return groups


def _sources(uv: Table, folder: Path) -> dict[str, list[Table]]:
    """A member of the workspace is a folder, never its namesake on an index."""
    patterns = uv.get("workspace", {}).get("members", [])
    members = {
        canonicalize_name(read_toml(file).get("project", {}).get("name", "")): file.parent
        for pattern in patterns
        for file in folder.glob(f"{pattern}/pyproject.toml")
    }
    return {
        canonicalize_name(name): [
            {"path": members[canonicalize_name(name)], "editable": True} if "workspace" in each else each
            for each in listed(source)
        ]
        for name, source in uv.get("sources", {}).items()
    }


def _with_sources(text: str, sources: dict[str, list[Table]], folder: Path) -> Iterator[str]:
    name, extras, _, marker = _REQUIREMENT.findall(text)[0]
    chosen = sources.get(canonicalize_name(name), [])
    if not any(reference(name, source, folder) for source in chosen):
        yield text
        return
    for source in chosen:
        markers = [each.strip() for each in (marker, source.get("marker", "")) if each]
        condition = " and ".join(f"({each})" for each in markers) if markers[1:] else "".join(markers)
        line = reference(name + extras, source, folder) or text.partition(";")[0]
        yield f"{line} ; {condition}" if condition else line


def _read_uv(uv: Table, found: Found) -> None:
    for index in uv.get("index", []):
        kind = "find-links" if index.get("format") == "flat" else "extra-index-url"
        add_index(found, "index-url" if index.get("default") else kind, index["url"])
        if index.get("explicit") and "pytorch.org/" not in index["url"]:
            found.leave(
                f"explicit = true of the index {index.get('name')}: every name is looked for there first"
            )
    for option in ("index-url", "extra-index-url", "find-links"):
        for url in listed(uv.get(option, [])):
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
    found.leave_others(uv, _UV_KEYS, "uv's settings")
