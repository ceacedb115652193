"""Digests that change when a local project's requirements may have, and not with its code or line endings."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from envkit.files import sha256_of

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_BUILD_HOOKS = ("hatch_build.py", "pdm_build.py")
# The build says what is wrong with a file that cannot be read here.
_MALFORMED = (tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError)

_INCLUDE = re.compile(r"^\s*(?:-[rc]|--requirement|--constraint)[ =]*([^#\n]+)", re.MULTILINE)
_CFG_FILES = re.compile(r"(?m)^(?!long.desc|description|version|classifiers)\S.*?=\s*file:(.*(?:\n[ \t].*)*)")
_STRING_OR_IMPORT = re.compile(r"""["']([\w./*{}%-]+)["']|^\s*(?:from|import) ([\w.]+)""", re.MULTILINE)
_NAMED_AS_REQUIREMENTS = re.compile(r"requir|depend|(?<![a-z])(req|dep)s?(?![a-z])", re.IGNORECASE)
_OTHER_TEXT = re.compile(r"(?i)readme|licen[cs]e|change|history|authors|notice|version|manifest|cmake")


def fingerprint(path: Path) -> str:
    """Of an archive, or of a folder's build files. Locks store it: never change what goes into it."""
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return sha256_of(path)[:12]
    texts = {name: text for name in _BUILD_FILES if (text := _text(path / name)) is not None}
    return _digest(_static_requirements(path) or texts)


def requirement_files(folder: Path) -> dict[str, str]:
    """The digest of each other file that dynamic requirements come from, by its path from the folder."""
    if _static_requirements(folder):
        return {}
    texts: dict[str, str] = {}
    waiting = ["requirements.txt", *_BUILD_HOOKS, *_declared_files(folder), *_mentioned_files(folder)]
    while waiting:
        name = Path(os.path.normpath(waiting.pop().strip())).as_posix()
        if name not in texts and (text := _text(folder / name)) is not None:
            texts[name] = text
            waiting += [str(Path(name).parent / included) for included in _INCLUDE.findall(text)]
    return {name: _digest(text) for name, text in sorted(texts.items()) if name not in _BUILD_FILES}


def files_read_for(path: Path) -> list[Path]:
    """All that the two digests above depend on."""
    if os.path.isfile(path):  # noqa: PTH113
        return [path]
    return [path / name for name in (*_BUILD_FILES, *_BUILD_HOOKS, *requirement_files(path))]


def _static_requirements(folder: Path) -> list[object] | None:
    with suppress(*_MALFORMED):
        project = tomllib.loads(_text(folder / "pyproject.toml") or "")["project"]
        if not {"dependencies", "optional-dependencies"} & {*project.get("dynamic", [])}:
            keys = ("name", "dependencies", "optional-dependencies", "requires-python")
            return [project.get(key) for key in keys]
    return None


def _declared_files(folder: Path) -> Iterator[str]:
    """Those that setuptools or a Hatch hook is told to read."""
    for listed in _CFG_FILES.findall(_text(folder / "setup.cfg") or ""):
        yield from listed.split(",")
    with suppress(*_MALFORMED):
        tools = tomllib.loads(_text(folder / "pyproject.toml") or "")["tool"]
        dynamic = tools.get("setuptools", {}).get("dynamic", {})
        hooks = tools.get("hatch", {}).get("metadata", {}).get("hooks", {})
        tables = [dynamic.get("dependencies"), dynamic.get("optional-dependencies")]
        yield from _strings([*tables, hooks.get("requirements_txt")])


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        return _strings(list(value.values()))
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _mentioned_files(folder: Path) -> Iterator[str]:
    """Build scripts are not run here, so this finds the files that their strings and imports could name."""
    code = "\n".join(_text(folder / name) or "" for name in ("setup.py", "pyproject.toml", *_BUILD_HOOKS))
    words = {text or module.replace(".", "/") + ".py" for text, module in _STRING_OR_IMPORT.findall(code)}
    patterns = {re.sub(r"(\{\w*\}|%s|\*)+", "*", word) for word in words if not word.startswith("/")}
    subfolders = [word for word in patterns if os.path.isdir(folder / word)]  # noqa: PTH112
    patterns |= {f"{subfolder}/{word}" for subfolder in subfolders for word in (*patterns, "*.txt")}
    for pattern in patterns:
        file = Path(pattern)
        is_named_so = _NAMED_AS_REQUIREMENTS.search(file.name if file.suffix == ".py" else pattern)
        is_list = file.suffix in (".txt", ".in", ".pip") and not _OTHER_TEXT.search(pattern)
        if is_named_so or (is_list and "*" not in pattern):
            yield from glob(pattern, root_dir=folder)  # noqa: PTH207 (Path.glob refuses some patterns)


def _text(path: Path) -> str | None:
    return path.read_text("utf-8-sig", "replace") if os.path.isfile(path) else None  # noqa: PTH113


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]
