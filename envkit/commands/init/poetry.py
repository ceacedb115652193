"""Poetry's own tables in a pyproject.toml."""

import re
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envkit.commands.init.found import MAIN, Found, Table, add_index, listed, reference
from envkit.errors import InputError


def read_poetry(poetry: Table, found: Found, has_standard_list: bool) -> None:
    main = dict(poetry.get("dependencies", {}))
    found.python = found.python or _poetry_range(main.pop("python", ""))
    groups = {name: group.get("dependencies", {}) for name, group in poetry.get("group", {}).items()}
    groups["dev"] = poetry.get("dev-dependencies", {}) | groups.get("dev", {})
    found.default_groups += [
        name for name in groups if groups[name] and not poetry.get("group", {}).get(name, {}).get("optional")
    ]
    for group, wanted in ({MAIN: {} if has_standard_list else main} | groups).items():
        for name, each in [(key, one) for key in wanted if key != "python" for one in listed(wanted[key])]:
            is_optional = isinstance(each, dict) and each.get("optional") and group == MAIN
            places = _extras_with(name, poetry) if is_optional else [group]
            if not places:
                found.leave(f"{name}, which is optional and in no extra")
            for place in places:
                found.add_pip(_of_poetry(name, each, found.source.parent), place)
    for source in (source for source in poetry.get("source", []) if "url" in source):
        add_index(found, "extra-index-url", source["url"])


def _extras_with(name: str, poetry: Table) -> list[str]:
    extras = poetry.get("extras", {})
    return [extra for extra in extras if canonicalize_name(name) in map(canonicalize_name, extras[extra])]


def _of_poetry(name: str, wanted: str | Table, folder: Path) -> str:
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    name += f"[{','.join(table['extras'])}]" if "extras" in table else ""
    pythons = SpecifierSet(_poetry_range(table.get("python", "")))
    markers = [f'python_version {clause.operator} "{clause.version}"' for clause in pythons]
    markers += [f'sys_platform == "{table["platform"]}"'] if "platform" in table else []
    markers += [f"({table['markers']})"] if "markers" in table else []
    text = reference(name, table, folder) or name + _poetry_range(table.get("version", ""))
    return text + (f" ; {' and '.join(sorted(markers))}" if markers else "")


def _poetry_range(text: str) -> str:
    """^1.2 and ~1.2, and a bare version, in the standard's words."""
    if "|" in text:
        hint = "Write one range, as >=1,<3."
        raise InputError(f"pyproject.toml: pip has no range like '{text}'", hint=hint)
    clauses = []
    for operator, version in re.findall(r"([~^<>=!]*) *(\d[\w.*+]*)", text):
        if operator in ("^", "~"):
            numbers = [int(part) for part in re.findall(r"\d+", version)[:3]]
            first_set = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
            place = first_set if operator == "^" else min(1, len(numbers) - 1)
            clauses += [f">={version}", "<" + ".".join(map(str, [*numbers[:place], numbers[place] + 1]))]
        else:
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)
