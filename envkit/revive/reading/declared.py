"""Find what a checkout declares, and turn it into the manifest that the search starts from."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit import progress
from envkit.commands.init.draft import import_from, lines_of_requirements
from envkit.commands.init.sources import LOCKS
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.lock.imported import Versions
from envkit.manifest.editing import edits
from envkit.manifest.reader import read_manifest
from envkit.manifest.source import LocalSource
from envkit.manifest.starter import Draft, manifest_text
from envkit.net.session import Session
from envkit.project_code.files import is_secondary
from envkit.targets.host import probe
from envkit.targets.needs import settings_for
from envkit.workspace.finding import manifest_in, nearest_manifest
from envkit.workspace.labels import PYPROJECT

_ENVIRONMENT_FILES = ("env*.y*ml", "conda*.y*ml", "*.y*ml")
_PIP_FILES = ("requirements.txt", "pixi.toml", "pyproject.toml", "setup.py", "setup.cfg", "req*.txt")
_IN_SUBFOLDERS = ("*/env*.y*ml", "*/conda*.y*ml", "requirements/*.txt", "*/requirements.txt", "*/*.y*ml")
_OF_SUBPROJECTS = ("*/pyproject.toml", "*/setup.py", "*/*/requirements.txt", "*/*/env*.y*ml")
_ANY_LIST = ("req*.txt", "pyproject.toml", "setup.py", "setup.cfg", "requirements/*.txt", "*/req*.txt")
_PYTHON_LINE = re.compile(r"python *([=<>~].*)?", re.IGNORECASE)
_NAMED_LINE = re.compile(r"(\w[\w.-]*)[^@/]*")


@dataclass(frozen=True)
class Declared:
    source: Path | None
    """None where the project declares nothing."""
    manifest: bytes
    versions: Versions = field(default_factory=dict)
    """The versions in another tool's lock, if the project has one."""


def manifest_to_revive(root: Path) -> Path:
    """Return the manifest to edit or write. It is the pyproject.toml if that holds the best list anyway."""
    pyproject = root / PYPROJECT
    if nearest_manifest(root) == pyproject and next(_candidates(root), None) == pyproject:
        with suppress(InputError):
            lines = read_manifest(pyproject).dependencies.pip
            if any(line.source != LocalSource(".") for line in lines):
                return pyproject
    return manifest_in(root)


def declared_in(manifest: Path, session: Session) -> Declared:
    """Return the manifest if there is one, or else one made from the best file that lists packages."""
    if manifest.exists():
        return Declared(manifest, manifest.read_bytes())
    root, empty = manifest.parent, None
    for path in dict.fromkeys(_candidates(root)):
        try:
            if path.suffix in (".yml", ".yaml"):
                return Declared(path, _moved_to(manifest, path))
            found = import_from(str(path), root, session)
            groups = found.draft.groups
            if found.installed_groups is not None:
                groups = {name: groups[name] for name in found.installed_groups}
            declared = Declared(path, _first_manifest(replace(found.draft, groups=groups)), found.versions)
            if _names_packages(found.draft, path):
                return declared
            empty = empty or declared
        except InputError as error:
            progress.say(f"Passed over {path.relative_to(root).as_posix()}: {error.what}")
    return empty or Declared(None, _first_manifest(Draft(["python"], [])))


def _names_packages(draft: Draft, path: Path) -> bool:
    """Return whether the draft has more than the project itself, or a setup.py may compute more."""
    is_computed = path.name == "setup.py" and b"install_requires" in path.read_bytes()
    return is_computed or len(draft.conda) > 1 or any(not line.startswith(("-e", ".")) for line in draft.pip)


def listed_packages(root: Path, session: Session) -> dict[str, str]:
    """Return the line for each package that a requirements file or an extra takes from the default index."""
    listed: dict[str, str] = {}
    for pattern in _ANY_LIST:
        for path in sorted(root.glob(pattern)):
            lines = _all_lines(path, root, session)
            # A name that is meant for another index may be anybody's on the default one.
            if not any(line.startswith("-") and not line.startswith("-e") for line in lines):
                for line in filter(None, map(_NAMED_LINE.fullmatch, lines)):
                    listed.setdefault(canonicalize_name(line[1]), line[0].partition(" --")[0])
    return listed


def _all_lines(path: Path, root: Path, session: Session) -> list[str]:
    """Return the pip lines of a file, with those of its extras and groups, or none if it cannot be read."""
    with suppress(InputError):
        if path.suffix == ".txt":
            return lines_of_requirements(path, root)
        draft = import_from(str(path), root, session).draft
        return [*draft.pip, *(line for group in draft.groups.values() for line in group.pip)]
    return []


def _candidates(root: Path) -> Iterator[Path]:
    """Yield the files that may list the project's packages, the likeliest first."""
    locked = [name for lock, name in LOCKS.items() if (root / lock).is_file()]
    for pattern in (*_ENVIRONMENT_FILES, *locked, *_PIP_FILES, *_IN_SUBFOLDERS, *_OF_SUBPROJECTS):
        # The plainest name is the main one: conda.yaml before conda-extras.yaml.
        for path in sorted(root.glob(pattern), key=lambda path: (len(path.name), path)):
            is_in_use = path.is_file() and not any(map(is_secondary, path.relative_to(root).parts[:-1]))
            if is_in_use and _declares(path):
                yield path


def _declares(path: Path) -> bool:
    """Return whether the file lists packages. Many files of these names only configure tools."""
    if path.name == "pyproject.toml":
        return bool(re.search(rb"\[(project|tool\.poetry|tool\.pixi)\b", path.read_bytes()))
    if path.suffix not in (".yml", ".yaml"):
        return True
    with suppress(InputError):
        return any(
            spec.name in ("python", "pip", "pytorch") for spec in read_manifest(path).dependencies.conda
        )
    return False


def _moved_to(manifest: Path, path: Path) -> bytes:
    """Return a conda file's content with its paths rewritten to start at the manifest's folder.

    A path that does not exist beside the file is taken to start at the root already.
    """
    raw = path.read_bytes()
    if path.parent == manifest.parent:
        return raw
    for index in range(len(edits.lines_of(raw))):
        line = edits.lines_of(raw)[index]
        if found := re.fullmatch(r"(-[rce] *|(?=\.))([\w./-]+)(\[.*\])?", line.text):
            place = path.parent / found[2]
            if place.is_file() or (place / "setup.py").exists() or (place / "pyproject.toml").exists():
                moved = relative_path(place, manifest.parent)
                moved = moved if moved.startswith(".") else f"./{moved}"
                raw = edits.replace_line(raw, line, found[1] + moved + (found[3] or ""))
    return raw


def _first_manifest(draft: Draft) -> bytes:
    """Return the text of a manifest for this machine that holds the draft's packages."""
    # Requirements files often list Python itself, which pip cannot install.
    if pythons := [line for line in draft.pip if _PYTHON_LINE.fullmatch(line)]:
        conda = [pythons[0].replace("==", "="), *draft.conda[1:]]
        draft = replace(draft, conda=conda, pip=[line for line in draft.pip if line not in pythons])
    settings = settings_for(probe())
    return manifest_text(draft, {settings.pop("base"): settings}).encode()
