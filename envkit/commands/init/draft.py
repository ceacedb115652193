"""`init --from`: the lines of a new manifest, from what a project already has."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from envkit.commands.init.environment import draft_of_environment
from envkit.commands.init.found import MAIN, Found, Import, group_name, read_toml, reading
from envkit.commands.init.other_locks import OtherLock, read_other_lock
from envkit.commands.init.pixi import read_pixi
from envkit.commands.init.pyproject import read_pyproject
from envkit.commands.init.setuptools import read_setup_files
from envkit.commands.init.sources import LOCKS, source_in
from envkit.errors import InputError
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE, LOCAL, PipRequirement
from envkit.manifest.names import conda_range, repository
from envkit.manifest.pip_lines import MISSING_FILE, PipLines, is_conda_leftover
from envkit.manifest.starter import SELECTOR_MARK, Draft, PackageLists
from envkit.net.session import Session
from envkit.secrets import strip_written_credentials
from envkit.targets.facts import FAMILY

_CONDA_LIST_LINE = re.compile(r"[\w.-]+=[^=\s]+=[^=\s]+|\S+\.(conda|tar\.bz2)(#\w+)?|@EXPLICIT")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?", re.IGNORECASE)


def import_from(source: str, root: Path, session: Session) -> Import:
    """`root` is the folder of the manifest to be."""
    path = Path(source).expanduser().absolute()
    is_environment = any((path / sign).exists() for sign in ("conda-meta", "pyvenv.cfg", "bin/python"))
    if is_environment or (_PYTHON.fullmatch(path.name) and not path.is_dir()):
        return _without_credentials(draft_of_environment(source, root, session))
    if path.is_dir() or path.name in LOCKS:
        if not (file := source_in(path if path.is_dir() else path.parent)):
            why = "No environment is there, and no requirements.txt, pyproject.toml, pixi.toml or setup.py."
            raise InputError(f"there is nothing to import in {source}", why, "Name the file itself.")
        path = file
    if path.suffix in (".yml", ".yaml"):
        raise InputError(f"{source} needs no importing", hint="Pass it to `envkit create` with --file.")
    with reading(path):
        result = _of_file(path.parent.resolve() / path.name, root)
    if not (result.draft.pip or result.draft.conda[1:] or result.draft.groups or result.targets):
        raise InputError(f"{path.name} lists no packages", hint="Check the path, or run `envkit init` alone.")
    return _without_credentials(result)


def lines_of_requirements(path: Path, root: Path) -> list[str]:
    """A requirements file as lines of a manifest in `root`."""
    lines = PipLines(root)
    lines.add_file(path, path.name, EVERYWHERE)
    return _written_out(lines, OtherLock({}, ""), [])


def _of_file(path: Path, root: Path) -> Import:
    found, text = Found(root, path), read_text(path, path.name)
    locks: tuple[str, ...] = ()
    if path.name == "pixi.toml":
        read_pixi(read_toml(path), found)
        locks = ("pixi.lock",)
    elif path.suffix == ".toml":
        read_pyproject(document := read_toml(path), found)
        tools = document.get("tool", {})
        locks = (
            ("poetry.lock", "uv.lock")
            if "poetry" in tools and "uv" not in tools
            else ("uv.lock", "poetry.lock")
        )
        if "pixi" in tools:
            read_pixi(tools["pixi"], found)
            locks = ("pixi.lock", *locks)
    elif path.name in ("setup.py", "setup.cfg"):
        read_setup_files(found)
        if any(path.with_name(name).is_file() for name in ("setup.py", "pyproject.toml")):
            found.add_itself()
    else:
        listed = [line.strip() for line in text.splitlines()]
        entries = {number: line for number, line in enumerate(listed, 1) if line and line[0] != "#"}
        if entries and all(map(_CONDA_LIST_LINE.fullmatch, entries.values())):
            return _of_conda_list(entries, path.name)
        found.pip_lines().add_file(path, path.name, EVERYWHERE)
    python = _python_beside(path)
    for lock in (path.with_name(name) for name in locks if path.with_name(name).is_file()):
        return replace(
            _assembled(found, read_other_lock(lock, python, found.python)), versions_from=lock.name
        )
    return _assembled(found, OtherLock({}, python))


def _assembled(found: Found, lock: OtherLock) -> Import:
    def lines_of(group: str) -> PackageLists:
        conda, pip = [], []
        for (name, selector), texts in found.conda.items():
            conda += _selected(texts, selector) if name == group else []
        for (name, selector), lines in found.pip.items():
            pip += _selected(_written_out(lines, lock, found.notes), selector) if name == group else []
        return PackageLists(conda, pip)

    groups = {
        name: lines_of(name) for name in dict.fromkeys([MAIN, *(g for g, _ in (*found.conda, *found.pip))])
    }
    main = groups.pop(MAIN)
    groups = {name: lines for name, lines in groups.items() if lines.conda or lines.pip}
    python = f"={lock.python}" if lock.python else conda_range(SpecifierSet(found.python)).replace("==", "=")
    has_python = any(re.match(r"python( |$)", line) for line in main.conda)
    names = {line.name for lines in found.pip.values() for line in lines.requirements}
    if names.isdisjoint(FAMILY) and not any("torch" in line for line in main.conda):
        found.notes.append("torch is not listed: add it, unless one of these packages needs it")
    installed = [name for name in groups if name in map(group_name, found.default_groups)]
    if optional := [name for name in groups if name not in installed]:
        found.notes.append(f"to install {', '.join(optional)} too, add that to the targets' `groups:`")
    draft = Draft(
        main.conda if has_python else [f"python{python}", *main.conda],
        main.pip,
        found.channels or ["conda-forge"],
        found.variables,
        groups,
        found.settings,
    )
    notes = list(dict.fromkeys(found.notes))
    return Import(draft, notes, found.targets, installed if optional else None, lock.versions)


def _selected(lines: list[str], selector: str) -> list[str]:
    return [f"{line}{SELECTOR_MARK}{selector}]" if selector else line for line in lines]


def _python_beside(path: Path) -> str:
    """The series that pyenv or uv was told to use, or else that of the project's virtual environment."""
    for name, pattern in (
        (".python-version", r"^\s*(?:cpython-)?(3\.\d+)"),
        (".venv/pyvenv.cfg", r"\nversion\w* = (3\.\d+)"),
    ):
        if (file := path.parent / name).is_file() and (version := re.search(pattern, read_text(file, name))):
            return version[1]
    return ""


def _of_conda_list(entries: dict[int, str], shown: str) -> Import:
    """What `conda list --export` or `--explicit` wrote, which is often saved as requirements.txt."""
    conda, pip = [], []
    for number, line in entries.items():
        if line.endswith("=pypi_0"):
            pip.append("{}=={}".format(*line.split("=")))
        elif line != "@EXPLICIT" and not line.endswith("=dev_0"):
            spec = parse_conda_spec(line, f"{shown}:{number}", EVERYWHERE)
            conda.append(f"{spec.name}={spec.version.lstrip('=')}={spec.build}")
    note = f"{shown} is conda's list of one machine's packages: `envkit create --relax` fits it to another"
    return Import(Draft(conda, pip), [note])


def _written_out(lines: PipLines, lock: OtherLock, notes: list[str]) -> list[str]:
    for missing in (option for option in lines.options if option.name == MISSING_FILE):
        raise InputError(f"{missing.origin}: there is no {missing.value}", hint="Fix or remove the line.")
    in_place = {option.value for option in lines.options if option.name == "no-build-isolation"}
    written = [
        f"--{option.name} {_for_pip(option.value).replace(' ', '%20')}".strip()
        for option in lines.options
        if option.name != "no-build-isolation"
    ]
    written += [f"-c {name}" for name in lines.constraint_files]
    for line in (line for line in lines.requirements if not line.is_constraint):
        if is_conda_leftover(line):
            notes.append(
                f"{line.name} is listed without a version: its line names a folder of conda's builders"
            )
            line = replace(line, url="")
        if line.url.startswith("git+") and (commit := lock.commits.get(line.name)) and commit not in line.url:
            notes.append(f"{line.name} is listed at the commit that was locked")
            place, fragment = repository(line.url)
            line = replace(line, url=f"{place}@{commit}" + (f"#{fragment}" if fragment else ""))
        hashes = "".join(f" --hash=sha256:{value}" for value in line.hashes)
        flag = " --no-build-isolation" if line.name in in_place else ""
        written.append(_requirement(line) + hashes + flag)
    return written


def _requirement(line: PipRequirement) -> str:
    is_path = line.url.startswith(LOCAL)
    return str(replace(line, name="" if is_path else line.name, url=_for_pip(line.url).removeprefix("file:")))


def _for_pip(location: str) -> str:
    if not location.startswith(LOCAL):
        return location
    path = location.removeprefix(LOCAL)
    path = path if re.match(r"\.\.?(/|$)", path) else f"./{path}"
    return f"file:{path}" if " " in path else path


def _without_credentials(result: Import) -> Import:
    """Remove the credentials that URLs spell out, because a manifest is meant to be committed."""

    def cleaned(lines: Iterable[str]) -> list[str]:
        return [strip_written_credentials(line) for line in lines]

    def urls(draft: Draft) -> list[str]:
        lists = (draft, *draft.groups.values())
        return [*draft.channels, *(line for each in lists for line in (*each.conda, *each.pip))]

    draft = result.draft
    safe = replace(
        draft,
        conda=cleaned(draft.conda),
        pip=cleaned(draft.pip),
        channels=cleaned(draft.channels),
        groups={name: PackageLists(cleaned(g.conda), cleaned(g.pip)) for name, g in draft.groups.items()},
    )
    if urls(safe) == urls(draft):
        return result
    note = "credentials are left out of the URLs: put them in .netrc"
    return replace(result, draft=safe, notes=[*result.notes, note])
