"""Name the user's manifest and spell its keys, so that advice works when it is pasted into that file.

A command has one manifest, and advice is given from every layer. So `Project` names the manifest here once,
and nothing has to pass it down.
"""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

Value = str | bool | Sequence["Value"] | Mapping[str, "Value"]
_PLAIN_IN_YAML = re.compile(r"[A-Za-z][\w.<>=!~*+-]*|\d{4}-\d\d-\d\d")
_STANDARD_LIST = re.compile(rb"(?m)^[#\t ]*dependencies\s*=\s*\[")
_FOUND_IN_ORDER = ("environment.yml", "environment.yaml", "pyproject.toml")
_manifest = Path("environment.yml")


def speak_of(path: Path | str) -> None:
    """Make all later advice fit this manifest."""
    global _manifest
    _manifest = Path(path)


def manifest() -> str:
    """Return the manifest's file name."""
    return _manifest.name


def is_toml() -> bool:
    """Return whether the manifest is a pyproject.toml or a script's header."""
    return _manifest.suffix in (".toml", ".py")


def command(words: str, rest: str = "") -> str:
    """Return `command_line` in backticks, for a sentence."""
    return f"`{command_line(words, rest)}`"


def command_line(words: str, rest: str = "") -> str:
    """Return an envkit command, with --file if it would not find the manifest by itself."""
    earlier = takewhile(lambda name: name != _manifest.name, _FOUND_IN_ORDER)
    is_hidden = any(_manifest.with_name(name).exists() for name in earlier)
    is_found = _manifest.name in _FOUND_IN_ORDER and not is_hidden
    path = _manifest.as_posix()
    with suppress(OSError, ValueError):  # the current folder may be gone, or on another drive
        path = os.path.relpath(_manifest).replace(os.sep, "/")
    file = "" if is_found else f"--file {shlex.quote(path)}"
    return " ".join(filter(None, ("envkit", words, file, rest)))


def section() -> str:
    """Return the place of envkit's own keys: `envkit:` or `[tool.envkit]`."""
    return "`[tool.envkit]`" if is_toml() else "`envkit:`"


def key(*path: str) -> str:
    """Return one of envkit's keys in full: `envkit: imports: skip:` or `tool.envkit.imports.skip`."""
    return f"`tool.envkit.{'.'.join(path)}`" if is_toml() else f"`envkit: {': '.join(path)}:`"


def short_key(name: str) -> str:
    """Return a key whose place the sentence gives: `source:` or `source`."""
    return f"`{name}`" if is_toml() else f"`{name}:`"


def setting(name: str, value: Value) -> str:
    """Return one key with its value, on one line: `exclude: [six]` or `exclude = ["six"]`."""
    return f"{_toml_key(name)} = {inline(value)}" if is_toml() else f"{name}: {inline(value)}"


def inline(value: Value) -> str:
    """Return a value as it is written on one line."""
    if isinstance(value, str) and not is_toml() and _PLAIN_IN_YAML.fullmatch(value):
        return value
    if isinstance(value, str | bool):
        return json.dumps(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(setting(*pair) for pair in value.items()) + "}"
    return "[" + ", ".join(map(inline, value)) + "]"


def block(path: Sequence[str], value: Value) -> str:
    """Return the lines that set one of envkit's keys, with the headings above it."""
    *parents, name = path
    if is_toml():
        return f"[{'.'.join(map(_toml_key, ['tool', 'envkit', *parents]))}]\n{setting(name, value)}"
    lines = [*(f"{parent}:" for parent in ("envkit", *parents)), setting(name, value)]
    return "\n".join("  " * depth + line for depth, line in enumerate(lines))


def list_of(manager: str) -> str:
    """Return the list that holds conda's or pip's packages."""
    if not is_toml():
        return "`pip:`" if manager == "pip" else "`dependencies:`"
    has_standard_list = _manifest.is_file() and _STANDARD_LIST.search(_manifest.read_bytes())
    return "`dependencies`" if manager == "pip" and has_standard_list else key(manager)


def groups() -> str:
    """Return the place where groups are declared."""
    return "`[dependency-groups]`" if is_toml() else key("groups")


def item(text: str) -> str:
    """Return the line that adds a package to such a list."""
    return f"{json.dumps(text)}," if is_toml() else f"- {text}"


def _toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)
