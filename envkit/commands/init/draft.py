"""Choose the reader for what `init --from` was given, and turn what it finds into a draft manifest."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from envkit.commands.init.environment import draft_of_environment
from envkit.commands.init.found import (
    MAIN,
    Collected,
    ImportResult,
    group_name,
    read_toml,
    reporting_malformed,
)
from envkit.commands.init.pixi import read_pixi
from envkit.commands.init.pyproject import read_pyproject
from envkit.commands.init.setuptools import read_setup_files
from envkit.commands.init.sources import LOCKS, source_in
from envkit.errors import InputError
from envkit.lock.other_tools import OtherLock, python_in_use, read_other_lock
from envkit.manifest.conda_specs import conda_text, parse_conda_spec
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE, PipRequirement
from envkit.manifest.names import repository
from envkit.manifest.pip_lines import (
    MISSING_FILE,
    PipLines,
    is_conda_leftover,
    path_for_pip,
    requirement_text,
)
from envkit.manifest.source import GitSource, LocalSource, parse_source
from envkit.manifest.starter import SELECTOR_MARK, Draft, PackageLists
from envkit.net.session import Session
from envkit.origin import Origin
from envkit.resolve.reading.first_question import allowed_pythons
from envkit.secrets import strip_written_credentials
from envkit.targets.facts import FAMILY

_CONDA_LIST_LINE = re.compile(r"[\w.-]+=[^=\s]+=[^=\s]+|\S+\.(conda|tar\.bz2)(#\w+)?|@EXPLICIT")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?", re.IGNORECASE)


def import_from(source: str, root: Path, session: Session) -> ImportResult:
    """Draft a manifest for the folder `root` from a file, a project's folder or an environment."""
    path = Path(source).expanduser().absolute()
    is_environment = any((path / sign).exists() for sign in ("conda-meta", "pyvenv.cfg", "bin/python"))
    if is_environment or (_PYTHON.fullmatch(path.name) and not path.is_dir()):
        return _without_credentials(draft_of_environment(source, root, session))
    if path.is_dir() or path.name in LOCKS:
        file = source_in(path if path.is_dir() else path.parent)
        if not file:
            why = "No environment is there, and no requirements.txt, pyproject.toml, pixi.toml or setup.py."
            raise InputError(f"there is nothing to import in {source}", why, "Name the file itself.")
        path = file
    if path.suffix in (".yml", ".yaml"):
        raise InputError(f"{source} needs no importing", hint="Pass it to `envkit create` with --file.")
    with reporting_malformed(path):
        result = _import_file(path.parent.resolve() / path.name, root)
    has_more_than_python = len(result.draft.conda) > 1
    if not (result.draft.pip or has_more_than_python or result.draft.groups or result.targets):
        raise InputError(f"{path.name} lists no packages", hint="Check the path, or run `envkit init` alone.")
    return _without_credentials(result)


def lines_of_requirements(path: Path, root: Path) -> list[str]:
    """Return a requirements file as the pip lines of a manifest in `root`."""
    lines = PipLines(root)
    lines.add_file(path, path.name, EVERYWHERE)
    return _written_out(lines, OtherLock({}), [])


def _import_file(path: Path, root: Path) -> ImportResult:
    """Read a file of any kind that can be imported, and the other tool's lock beside it."""
    found, text = Collected(root, path), read_text(path, path.name)
    lock_names: list[str] = []
    if path.name == "pixi.toml":
        read_pixi(read_toml(path), found)
        lock_names = ["pixi.lock"]
    elif path.suffix == ".toml":
        document = read_toml(path)
        read_pyproject(found)
        tools = document.get("tool", {})
        lock_names = ["uv.lock", "poetry.lock"]
        if "poetry" in tools and "uv" not in tools:
            lock_names.reverse()
        if "pixi" in tools:
            read_pixi(tools["pixi"], found)
            lock_names.insert(0, "pixi.lock")
    elif path.name in ("setup.py", "setup.cfg"):
        read_setup_files(found)
        if any(path.with_name(name).is_file() for name in ("setup.py", "pyproject.toml")):
            found.add_project_itself()
    else:
        lines = enumerate(map(str.strip, text.splitlines()), 1)
        entries = {number: line for number, line in lines if line and not line.startswith("#")}
        if entries and all(map(_CONDA_LIST_LINE.fullmatch, entries.values())):
            return _import_conda_list(entries, path.name)
        found.pip_lines().add_file(path, path.name, EVERYWHERE)
    for name in lock_names:
        if path.with_name(name).is_file():
            lock = read_other_lock(path.with_name(name), allowed_pythons(found.pythons), found.default_groups)
            return replace(_assembled(found, lock), versions_from=name)
    return _assembled(found, OtherLock({}, python_in_use(path.parent)))


def _assembled(found: Collected, lock: OtherLock) -> ImportResult:
    """Turn what was collected into a draft, with notes on what the user may still want to add."""
    names = dict.fromkeys([MAIN, *(group for group, _ in (*found.conda, *found.pip))])
    lists = {name: _lists_of(name, found, lock) for name in names}
    main = lists.pop(MAIN)
    groups = {name: lines for name, lines in lists.items() if lines.conda or lines.pip}
    conda = list(main.conda)
    if not any(re.match(r"python( |$)", line) for line in conda):
        allowed = [conda_text(spec) for spec in found.pythons] or ["python"]
        conda[:0] = [f"python={lock.python}"] if lock.python else allowed
    pip_names = {line.name for lines in found.pip.values() for line in lines.requirements}
    if pip_names.isdisjoint(FAMILY) and not any("torch" in line for line in main.conda):
        found.notes.append("torch is not listed: add it, unless one of these packages needs it")
    installed = [name for name in groups if name in map(group_name, found.default_groups)]
    optional = [name for name in groups if name not in installed]
    if optional:
        found.notes.append(f"to install {', '.join(optional)} too, add that to the targets' `groups:`")
    return ImportResult(
        draft=Draft(
            conda, main.pip, found.channels or ["conda-forge"], found.variables, groups, found.settings
        ),
        notes=list(dict.fromkeys(found.notes)),
        targets=found.targets,
        installed_groups=installed if optional else None,
        versions=lock.versions,
    )


def _lists_of(group: str, found: Collected, lock: OtherLock) -> PackageLists:
    """Return one group's conda and pip lines, each with its selector."""
    conda, pip = [], []
    for (name, selector), texts in found.conda.items():
        if name == group:
            conda += _with_selector(texts, selector)
    for (name, selector), lines in found.pip.items():
        if name == group:
            pip += _with_selector(_written_out(lines, lock, found.notes), selector)
    return PackageLists(conda, pip)


def _with_selector(lines: list[str], selector: str) -> list[str]:
    return [f"{line}{SELECTOR_MARK}{selector}]" if selector else line for line in lines]


def _import_conda_list(entries: dict[int, str], shown: str) -> ImportResult:
    """Import the output of `conda list --export` or `--explicit`, given its lines by number."""
    conda, pip = [], []
    for number, line in entries.items():
        if line.endswith("=pypi_0"):
            pip.append("{}=={}".format(*line.split("=")))
        elif line != "@EXPLICIT" and not line.endswith("=dev_0"):
            spec = parse_conda_spec(line, Origin(shown, number), EVERYWHERE)
            conda.append(f"{spec.name}={spec.version.lstrip('=')}={spec.build}")
    note = f"{shown} is conda's list of one machine's packages: `envkit create --relax` fits it to another"
    return ImportResult(Draft(conda, pip), [note])


def _written_out(lines: PipLines, lock: OtherLock, notes: list[str]) -> list[str]:
    """Return parsed pip lines as text. Files that -r included are written out, and those of -c are named."""
    written, unisolated = [], set()
    for option in lines.options:
        if option.name == MISSING_FILE:
            raise InputError(f"{option.origin}: there is no {option.value}", hint="Fix or remove the line.")
        if option.name == "no-build-isolation":
            unisolated.add(option.value)
        else:
            written.append(f"--{option.name} {_option_value(option.value)}".strip())
    written += [f"-c {name}" for name in lines.constraint_files]
    for line in lines.requirements:
        if not line.is_constraint:
            flag = " --no-build-isolation" if line.name in unisolated else ""
            written.append(requirement_text(_portable(line, lock, notes)) + flag)
    return written


def _portable(line: PipRequirement, lock: OtherLock, notes: list[str]) -> PipRequirement:
    """Return a requirement in the form that gives the same package on another machine."""
    if is_conda_leftover(line):
        notes.append(f"{line.name} is listed without a version: its line names a folder of conda's builders")
        return replace(line, url="")
    if isinstance(line.source, LocalSource):
        return replace(line, name="")  # pip takes no name before a relative path
    commit = lock.commits.get(repository(line.url)) if line.url else None
    if isinstance(line.source, GitSource) and commit and line.source.ref != commit.hash:
        notes.append(f"{line.name} is listed at the commit that was locked")
        return replace(line, url=str(line.source.at(commit.hash)))
    return line


def _option_value(value: str) -> str:
    """Return an option's value as one word. A path with a space becomes a file: URL."""
    source = parse_source(value)
    if isinstance(source, LocalSource):
        path = path_for_pip(source.path)
        value = f"file:{path}" if " " in path else path
    return value.replace(" ", "%20")


def _without_credentials(result: ImportResult) -> ImportResult:
    """Remove the credentials that URLs spell out, because a manifest is meant to be committed."""

    def cleaned(lines: Iterable[str]) -> list[str]:
        return [strip_written_credentials(line) for line in lines]

    def urls(draft: Draft) -> list[str]:
        lists = (draft, *draft.groups.values())
        indexes = [
            *draft.settings.get("package-indexes", {}).values(),
            *draft.settings.get("fallback-indexes", []),
        ]
        return [*indexes, *draft.channels, *(line for each in lists for line in (*each.conda, *each.pip))]

    draft = result.draft
    settings = dict(draft.settings)
    if own_indexes := settings.get("package-indexes"):
        settings["package-indexes"] = dict(zip(own_indexes, cleaned(own_indexes.values()), strict=True))
    if "fallback-indexes" in settings:
        settings["fallback-indexes"] = cleaned(settings["fallback-indexes"])
    safe = replace(
        draft,
        settings=settings,
        conda=cleaned(draft.conda),
        pip=cleaned(draft.pip),
        channels=cleaned(draft.channels),
        groups={
            name: PackageLists(cleaned(own.conda), cleaned(own.pip)) for name, own in draft.groups.items()
        },
    )
    if urls(safe) == urls(draft):
        return result
    note = "credentials are left out of the URLs: put them in .netrc"
    return replace(result, draft=safe, notes=[*result.notes, note])
