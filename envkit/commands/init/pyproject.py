"""The requirements of a pyproject.toml: standard ones, with uv's sources, or Poetry's."""

import re
import tomllib
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from envkit.errors import InputError
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE
from envkit.manifest.names import conda_range
from envkit.manifest.pip_lines import PipLines

Table = dict[str, Any]


def read_pyproject(path: Path, lines: PipLines) -> tuple[str, list[str]]:
    """Adds its requirements to `lines`. Returns the range of Python that it allows, and notes."""
    try:
        return _read(tomllib.loads(read_text(path, path.name)), path, lines)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML", str(error), "Fix that line.") from None
    except (AttributeError, TypeError, LookupError, InvalidSpecifier) as error:
        why = f"An entry has a form that the packaging standards do not allow ({error})."
        raise InputError(f"cannot read the dependencies of {path.name}", why, "Fix it.") from None


def _read(document: Table, path: Path, lines: PipLines) -> tuple[str, list[str]]:
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry, uv = tools.get("poetry", {}), tools.get("uv", {})
    sources = {canonicalize_name(name): source for name, source in uv.get("sources", {}).items()}
    python = project.get("requires-python", "")

    texts = [_with_source(text, sources, path.parent) for text in project.get("dependencies", []) + []]  # noqa: RUF005 (refuses a string)
    for name, wanted in ({} if texts else poetry.get("dependencies", {})).items():
        if name == "python":
            python = python or _poetry_range(wanted)
        else:
            texts += [_of_poetry(name, each, path.parent) for each in _listed(wanted)]
    indexes = [*uv.get("index", []), *poetry.get("source", [])]
    urls = [index["url"] for index in indexes if "url" in index]
    # The target chooses among PyTorch's indexes.
    texts += [f"--extra-index-url {url}" for url in urls if "pytorch.org/" not in url]
    if uv.get("package", poetry.get("package-mode", "build-system" in document)):
        texts.append(f"-e {path.parent.as_uri()}")
    dynamic = tools.get("setuptools", {}).get("dynamic", {})
    for name in _listed(dynamic.get("dependencies", {}).get("file", [])):
        lines.add_file(path.parent / name, name, EVERYWHERE)
    for text in texts:
        lines.add(text, path.name, EVERYWHERE)

    groups = [
        *project.get("optional-dependencies", {}),
        *document.get("dependency-groups", {}),
        *poetry.get("group", {}),
    ]
    notes = [f"the optional groups are left out: {', '.join(groups)}"] if groups else []
    return conda_range(SpecifierSet(python)).replace("==", "="), notes


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _with_source(text: str, sources: dict[Any, Any], folder: Path) -> str:
    name, extras, _, marker = re.findall(r"\s*([\w.-]*)\s*(\[.*?\])?([^;]*)(.*)", text)[0]
    source = _listed(sources.get(canonicalize_name(name), {}))[0]
    return reference + f" {marker}" if (reference := _reference(name + extras, source, folder)) else text


def _reference(name: str, source: Table, folder: Path) -> str | None:
    """uv and Poetry describe a repository, a URL or a path with the same keys."""
    subdirectory = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    if "git" in source:
        ref = "".join(f"@{source[key]}" for key in ("rev", "tag", "branch") if key in source)
        return f"{name} @ git+{source['git'].removeprefix('git+')}{ref}{subdirectory}"
    if "url" in source:
        return f"{name} @ {source['url']}{subdirectory}"
    if "path" in source:
        editable = "-e " if source.get("editable") or source.get("develop") else ""
        return f"{editable}{name} @ {(folder / source['path']).as_uri()}"
    return None


def _of_poetry(name: str, wanted: str | Table, folder: Path) -> str:
    table = {"version": wanted} if isinstance(wanted, str) else wanted
    if table.get("optional"):
        return ""
    name += f"[{','.join(table['extras'])}]" if "extras" in table else ""
    pythons = SpecifierSet(_poetry_range(table.get("python", "")))
    markers = [f'python_version {clause.operator} "{clause.version}"' for clause in pythons]
    markers += [f'sys_platform == "{table["platform"]}"'] if "platform" in table else []
    markers += [f"({table['markers']})"] if "markers" in table else []
    text = _reference(name, table, folder) or name + _poetry_range(table.get("version", ""))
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
