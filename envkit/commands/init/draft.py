"""`init --from`: the lines of a new manifest, from what a project already has."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from envkit.commands.init.environment import draft_of_environment
from envkit.commands.init.pyproject import read_pyproject
from envkit.errors import InputError
from envkit.manifest.conda_specs import parse_conda_spec
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE, LOCAL, PipRequirement
from envkit.manifest.pip_lines import MISSING_FILE, PipLines, is_conda_leftover
from envkit.manifest.starter import Draft
from envkit.net.session import Session
from envkit.secrets import strip_credentials, variables_in
from envkit.targets.facts import FAMILY

_CONDA_LIST_LINE = re.compile(r"[\w.-]+=[^=\s]+=[^=\s]+|\S+\.(conda|tar\.bz2)(#\w+)?|@EXPLICIT")
_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?", re.IGNORECASE)


def draft_from(source: str, root: Path, session: Session) -> Draft:
    """`root` is the folder of the manifest to be."""
    path = Path(source).expanduser().absolute()
    is_environment = any((path / sign).exists() for sign in ("conda-meta", "pyvenv.cfg", "bin/python"))
    if is_environment or (_PYTHON.fullmatch(path.name) and not path.is_dir()):
        return _without_credentials(draft_of_environment(source, root, session))
    if path.is_dir():
        files = [path / name for name in ("requirements.txt", "pyproject.toml") if (path / name).is_file()]
        if not files:
            why = "It is no environment, and holds neither a requirements.txt nor a pyproject.toml."
            raise InputError(f"there is nothing to import in {source}", why, "Name the file itself.")
        path = files[0]
    if path.suffix in (".yml", ".yaml"):
        raise InputError(f"{source} needs no importing", hint="Pass it to `envkit create` with --file.")
    draft = _of_file(path.parent.resolve() / path.name, root)
    if not (draft.pip or draft.conda[1:]):
        raise InputError(f"{path.name} lists no packages", hint="Check the path, or run `envkit init` alone.")
    return _without_credentials(draft)


def _of_file(path: Path, root: Path) -> Draft:
    lines = PipLines(root)
    if path.suffix == ".toml":
        python, notes = read_pyproject(path, lines)
    else:
        listed = [line.strip() for line in read_text(path, path.name).splitlines()]
        entries = {number: line for number, line in enumerate(listed, 1) if line and line[0] != "#"}
        if entries and all(map(_CONDA_LIST_LINE.fullmatch, entries.values())):
            return _of_conda_list(entries, path.name)
        lines.add_file(path, path.name, EVERYWHERE)
        python, notes = "", []
    pip = _written_out(lines, notes)
    if not any(line.name in FAMILY for line in lines.requirements):
        notes.append("torch is not listed: add it, unless one of these packages needs it")
    return Draft([f"python{_python_beside(path) or python}"], pip, notes=notes)


def _python_beside(path: Path) -> str:
    """pyenv's and uv's choice for the project."""
    file = path.with_name(".python-version")
    version = re.match(r"\s*(3\.\d+)", read_text(file, file.name)) if file.is_file() else None
    return f"={version[1]}" if version else ""


def _of_conda_list(entries: dict[int, str], shown: str) -> Draft:
    """What `conda list --export` or `--explicit` wrote, which is often saved as requirements.txt."""
    conda, pip = [], []
    for number, line in entries.items():
        if line.endswith("=pypi_0"):
            pip.append("{}=={}".format(*line.split("=")))
        elif line != "@EXPLICIT" and not line.endswith("=dev_0"):
            spec = parse_conda_spec(line, f"{shown}:{number}", EVERYWHERE)
            conda.append(f"{spec.name}={spec.version.lstrip('=')}={spec.build}")
    note = f"{shown} is conda's list of one machine's packages: `envkit create --relax` fits it to another"
    return Draft(conda, pip, notes=[note])


def _written_out(lines: PipLines, notes: list[str]) -> list[str]:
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


def _without_credentials(draft: Draft) -> Draft:
    """A manifest is meant to be committed. ${VARIABLES} are safe there."""

    def cleaned(lines: Iterable[str]) -> list[str]:
        return [line if variables_in(line) else strip_credentials(line) for line in lines]

    safe = replace(draft, pip=cleaned(draft.pip), channels=cleaned(draft.channels))
    if [*safe.pip, *safe.channels] == [*draft.pip, *draft.channels]:
        return draft
    return replace(safe, notes=[*draft.notes, "credentials are left out of the URLs: put them in .netrc"])
