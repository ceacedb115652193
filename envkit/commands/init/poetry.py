"""Read Poetry's own tables in a pyproject.toml."""

import re
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envkit.commands.init.found import MAIN, Collected, Table, add_index, as_list, direct_reference
from envkit.errors import InputError


def read_poetry(poetry: Table, found: Collected, has_standard_list: bool) -> None:
    """Collect Poetry's groups and sources, and its main list unless [project] has one."""
    main = dict(poetry.get("dependencies", {}))
    found.python = found.python or _poetry_range(main.pop("python", ""))
    groups = {name: group.get("dependencies", {}) for name, group in poetry.get("group", {}).items()}
    groups["dev"] = poetry.get("dev-dependencies", {}) | groups.get("dev", {})
    for name, dependencies in groups.items():
        if dependencies and not poetry.get("group", {}).get(name, {}).get("optional"):
            found.default_groups.append(name)
    for group, dependencies in ({MAIN: {} if has_standard_list else main} | groups).items():
        for name, wanted in dependencies.items():
            if name != "python":
                _add_dependency(name, wanted, group, poetry, found)
    for source in poetry.get("source", []):
        if "url" in source:
            add_index(found, "extra-index-url", source["url"])


def _add_dependency(name: str, wanted: object, group: str, poetry: Table, found: Collected) -> None:
    """Add each of a dependency's alternatives to its group, or if it is optional to its extras."""
    for alternative in as_list(wanted):
        is_optional = isinstance(alternative, dict) and alternative.get("optional") and group == MAIN
        groups = _extras_with(name, poetry) if is_optional else [group]
        if not groups:
            found.skip(f"{name}, which is optional and in no extra")
        for each in groups:
            found.add_pip(_pip_line(name, alternative, found.source.parent), each)


def _extras_with(name: str, poetry: Table) -> list[str]:
    """Return the extras that list a package."""
    extras = poetry.get("extras", {})
    return [extra for extra in extras if canonicalize_name(name) in map(canonicalize_name, extras[extra])]


def _pip_line(name: str, wanted: str | Table, folder: Path) -> str:
    """Return one of Poetry's dependencies as a pip line."""
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    if "extras" in table:
        name += f"[{','.join(table['extras'])}]"
    pythons = SpecifierSet(_poetry_range(table.get("python", "")))
    markers = [f'python_version {clause.operator} "{clause.version}"' for clause in pythons]
    if "platform" in table:
        markers.append(f'sys_platform == "{table["platform"]}"')
    if "markers" in table:
        markers.append(f"({table['markers']})")
    text = direct_reference(name, table, folder) or name + _poetry_range(table.get("version", ""))
    return text + (f" ; {' and '.join(sorted(markers))}" if markers else "")


def _poetry_range(text: str) -> str:
    """Return Poetry's ^1.2, ~1.2 or bare version as a standard specifier."""
    if "|" in text:
        hint = "Write one range, as >=1,<3."
        raise InputError(f"pyproject.toml: pip has no range like '{text}'", hint=hint)
    clauses = []
    for operator, version in re.findall(r"([~^<>=!]*) *(\d[\w.*+]*)", text):
        if operator in ("^", "~"):
            numbers = [int(part) for part in re.findall(r"\d+", version)[:3]]
            # ^ holds the first number that is not zero, and ~ holds the minor version.
            first_nonzero = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
            held = first_nonzero if operator == "^" else min(1, len(numbers) - 1)
            limit = [*numbers[:held], numbers[held] + 1]
            clauses += [f">={version}", "<" + ".".join(map(str, limit))]
        else:
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)
