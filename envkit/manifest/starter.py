"""Write the text of a new manifest."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from envkit.manifest import cooldown

SELECTOR_MARK = "  # ["


@dataclass(frozen=True)
class PackageLists:
    """The conda and pip lines of one list. A line may end in SELECTOR_MARK and the rest of a selector."""

    conda: Sequence[str] = ()
    pip: Sequence[str] = ()


@dataclass(frozen=True)
class Draft(PackageLists):
    """A manifest that has not been written yet."""

    channels: Sequence[str] = ("conda-forge",)
    variables: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, PackageLists] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The other keys of `envkit:`. Each value is a string, a list of strings or a mapping to strings."""


STARTER = Draft(["python=3.12"], ["torch", "torchvision"])


def starter_text(target_name: str, settings: dict[str, str] | None = None) -> str:
    """Return a manifest that asks for Python, torch and torchvision, and declares one target."""
    return manifest_text(STARTER, {target_name: settings or {}})


def manifest_text(draft: Draft, targets: Mapping[str, Mapping[str, Any]]) -> str:
    """Return a draft as YAML, with a cooldown by default. `targets` gives each target's settings."""
    conda = [*draft.conda, "pip"] if draft.pip else draft.conda
    lines = [*_entry("channels", draft.channels), "dependencies:", *_indented(_list(conda, draft.pip))]
    if draft.variables:
        lines += _entry("variables", draft.variables)
    settings = ["targets:", *_indented([_target(name, own) for name, own in targets.items()])]
    if draft.groups:
        settings.append("groups:")
    for name, group in draft.groups.items():
        settings += _indented([f"{yaml_scalar(name)}:", *_indented(_list(group.conda, group.pip))])
    for key, value in {"exclude-newer": cooldown.DEFAULT, **draft.settings}.items():
        settings += _entry(key, value)
    return "\n".join([*lines, "envkit:", *_indented(settings)]) + "\n"


def _target(name: str, settings: Mapping[str, Any]) -> str:
    # Values are always quoted, because other YAML readers take 14.10 for the number 14.1.
    pairs = [
        f"{key}: {json.dumps(value)}" for key, value in settings.items() if (key, value) != ("base", name)
    ]
    return f"{yaml_scalar(name)}: {{{', '.join(pairs)}}}" if pairs else f"{yaml_scalar(name)}:"


def _list(items: Sequence[str], pip: Sequence[str] = ()) -> list[str]:
    """Return the lines of a list without repeats, followed by a `pip:` block if there are pip lines."""
    lines = []
    for item in dict.fromkeys(items):
        text, mark, selector = item.partition(SELECTOR_MARK)
        lines.append(f"- {yaml_scalar(text)}{mark}{selector}")
    if pip:
        lines += ["- pip:", *_indented(_indented(_list(pip)))]
    return lines


def _entry(key: str, value: str | Sequence[str] | Mapping[str, str]) -> list[str]:
    """Return the lines of one key and its value."""
    if isinstance(value, str):
        return [f"{yaml_scalar(key)}: {yaml_scalar(value)}"]
    if isinstance(value, Mapping):
        body = [line for name, text in value.items() for line in _entry(name, text)]
    else:
        body = _list(value)
    return [f"{yaml_scalar(key)}:", *_indented(body)]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def yaml_scalar(text: str, in_flow: bool = False) -> str:
    """Return text as a YAML scalar: bare if every reader gives back the same text, and otherwise quoted."""
    is_plain = re.fullmatch(r"[\w.-][ -~]*", text, re.ASCII) and not re.search(r": |:$| #|^-( |$)", text)
    if in_flow and re.search(r"[][{},:?]", text):
        is_plain = False
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    if is_day or (is_plain and yaml.safe_load(f"- {text}") == [text]):
        return text
    return json.dumps(text, ensure_ascii=False)
