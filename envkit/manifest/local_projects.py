"""Tell when a local project's requirements or version have changed, without running any of its code.

The digests ignore line endings, and the code of the project itself.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import Any

import tomli

from envkit.errors import InputError
from envkit.files import sha256_of
from envkit.manifest.setup_cfg import SetupCfg, files_named_by, read_setup_cfg

BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_BUILD_HOOKS = ("hatch_build.py", "pdm_build.py")
# A file that cannot be read is passed over here. Building the project says what is wrong with it.
_MALFORMED = (tomli.TOMLDecodeError, KeyError, TypeError, AttributeError)

_INCLUDE = re.compile(r"^\s*(?:-[rc]|--requirement|--constraint)[ =]*([^#\n]+)", re.MULTILINE)
_STRING_OR_IMPORT = re.compile(r"""["']([\w./*{}%-]+)["']|^\s*(?:from|import) ([\w.]+)""", re.MULTILINE)
_NAMED_AS_REQUIREMENTS = re.compile(r"requir|depend|(?<![a-z])(req|dep)s?(?![a-z])", re.IGNORECASE)
_OTHER_TEXT = re.compile(r"(?i)readme|licen[cs]e|change|history|authors|notice|version|manifest|cmake")
_VERSION = r"v?(\d[\w.+!-]*)"
_VERSION_ASSIGNMENT = re.compile(rf"""(?i)(?<!\w)_*version_*(?: *: *str)? *= *["']{_VERSION}["']""")


def fingerprint(path: Path) -> str:
    """Return the digest of an archive, or of what a folder's build files say about its requirements.

    Locks store it, so never change what goes into it.
    """
    if _is_file(path):
        return sha256_of(path)[:12]
    texts = {name: _text(path / name) for name in BUILD_FILES if _is_file(path / name)}
    return _digest(_static_requirements(path) or texts)


def requirement_files(folder: Path) -> dict[str, str]:
    """Return the digest of each other file that dynamic requirements come from, by its path in the folder."""
    if _static_requirements(folder):
        return {}
    texts: dict[str, str] = {}
    waiting = ["requirements.txt", *_BUILD_HOOKS, *_declared_files(folder), *_mentioned_files(folder)]
    while waiting:
        name = Path(os.path.normpath(waiting.pop().strip())).as_posix()
        if name not in texts and _is_file(folder / name):
            texts[name] = _text(folder / name)
            waiting += [str(Path(name).parent / included) for included in _INCLUDE.findall(texts[name])]
    return {name: _digest(text) for name, text in sorted(texts.items()) if name not in BUILD_FILES}


def stated_version(folder: Path) -> str | None:
    """Return the version that a project's files write out, or None if it is computed, as from a git tag."""
    with suppress(*_MALFORMED):
        return str(_pyproject(folder)["project"]["version"])
    with suppress(*_MALFORMED):
        return str(_pyproject(folder)["tool"]["poetry"]["version"])
    if found := re.fullmatch(_VERSION, _setup_cfg(folder).version):
        return found[1]
    for path in _version_files(folder):
        text = _text(path)
        if found := _VERSION_ASSIGNMENT.search(text) or re.fullmatch(_VERSION, text.strip()):
            return found[1]
    return None


def files_read_for(path: Path) -> list[Path]:
    """Return every file that the functions above read for a local project, present or not."""
    if _is_file(path):
        return [path]
    names = (*BUILD_FILES, *_BUILD_HOOKS, *requirement_files(path))
    return [*(path / name for name in names), *_version_files(path)]


def _static_requirements(folder: Path) -> list[object] | None:
    """Return the name and the requirements in `[project]`, or None if they are dynamic or absent."""
    with suppress(*_MALFORMED):
        project = _pyproject(folder)["project"]
        if {"dependencies", "optional-dependencies"}.isdisjoint(project.get("dynamic", [])):
            keys = ("name", "dependencies", "optional-dependencies", "requires-python")
            return [project.get(key) for key in keys]
    return None


def _declared_files(folder: Path) -> Iterator[str]:
    """Yield the files that setuptools or a Hatch hook is told to read requirements from."""
    setup_cfg = _setup_cfg(folder)
    for value in (setup_cfg.install_requires, *setup_cfg.extras_require.values()):
        yield from files_named_by(value)
    with suppress(*_MALFORMED):
        tools = _pyproject(folder)["tool"]
        dynamic = tools.get("setuptools", {}).get("dynamic", {})
        hooks = tools.get("hatch", {}).get("metadata", {}).get("hooks", {})
        tables = [dynamic.get("dependencies"), dynamic.get("optional-dependencies")]
        yield from _strings_in([*tables, hooks.get("requirements_txt")])


def _mentioned_files(folder: Path) -> Iterator[str]:
    """Yield the requirements files that the strings and imports of a build script could name."""
    words = _words_in(folder, "setup.py", "pyproject.toml", *_BUILD_HOOKS)
    patterns = {re.sub(r"(\{\w*\}|%s|\*)+", "*", word) for word in words}
    subfolders = [word for word in patterns if os.path.isdir(folder / word)]  # noqa: PTH112
    patterns |= {f"{subfolder}/{word}" for subfolder in subfolders for word in (*patterns, "*.txt")}
    for pattern in patterns:
        file = Path(pattern)
        is_named_so = _NAMED_AS_REQUIREMENTS.search(file.name if file.suffix == ".py" else pattern)
        is_list = file.suffix in (".txt", ".in", ".pip") and not _OTHER_TEXT.search(pattern)
        if is_named_so or (is_list and "*" not in pattern):
            yield from glob(pattern, root_dir=folder)  # noqa: PTH207 (Path.glob refuses some patterns)


def _version_files(folder: Path) -> list[Path]:
    """Return the files that a dynamic version may be read from, the likeliest first."""
    pointers = _version_pointers(folder)
    if not pointers and not _is_file(folder / "setup.py"):
        return []
    names = [] if pointers else ["setup.py"]
    # A pointer is a path, a package, or an attribute such as lab.__version__.
    for word in pointers or sorted(_words_in(folder, "setup.py")):
        module = word.removesuffix(".py")
        packages = [module.replace(".", "/"), module.rpartition(".")[0].replace(".", "/")]
        if pointers or re.search(r"(?i)version|__about__|__init__", word):
            names.append(word)
        for package in filter(None, packages):
            names += [f"{package}.py"] if pointers else []
            names += [f"{package}/{name}.py" for name in ("__init__", "version", "__version__", "__about__")]
    paths = [parent / name for name in dict.fromkeys(names) for parent in (folder, folder / "src")]
    return [path for path in paths if _is_file(path)]


def _version_pointers(folder: Path) -> list[str]:
    """Return the paths and attributes from which a build backend is told to take the version."""
    directive = _setup_cfg(folder).version
    pointers = [directive.partition(":")[2].strip()] if directive.startswith(("attr:", "file:")) else []
    with suppress(*_MALFORMED):
        document = _pyproject(folder)
        tools = document.get("tool", {})
        pointers += _strings_in(tools.get("setuptools", {}).get("dynamic", {}).get("version"))
        pointers += _strings_in(
            [tools.get(name, {}).get("version", {}).get("path") for name in ("hatch", "pdm")]
        )
        if "flit" in document["build-system"]["build-backend"]:
            pointers.append(document["project"]["name"].replace("-", "_"))
    return pointers


def _words_in(folder: Path, *scripts: str) -> set[str]:
    """Return the scripts' strings that could be relative paths, and the files of the modules they import."""
    code = "\n".join(_text(folder / name) for name in scripts)
    words = {text or module.replace(".", "/") + ".py" for text, module in _STRING_OR_IMPORT.findall(code)}
    return {word for word in words if not word.startswith("/")}


def _strings_in(value: object) -> list[str]:
    """Return every string in a TOML value, however deep."""
    if isinstance(value, dict):
        return _strings_in(list(value.values()))
    if isinstance(value, list):
        return [text for item in value for text in _strings_in(item)]
    return [value] if isinstance(value, str) else []


def _pyproject(folder: Path) -> dict[str, Any]:
    return tomli.loads(_text(folder / "pyproject.toml"))


def _setup_cfg(folder: Path) -> SetupCfg:
    try:
        return read_setup_cfg(_text(folder / "setup.cfg"))
    except InputError:
        return SetupCfg()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on an overlong name)


def _text(path: Path) -> str:
    """Return a file's text with plain line endings, or nothing if there is no such file."""
    return path.read_text("utf-8-sig", "replace") if _is_file(path) else ""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]
