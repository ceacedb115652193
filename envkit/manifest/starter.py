"""Write a new manifest."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

SELECTOR_MARK = "  # ["


@dataclass(frozen=True)
class Lines:
    """Each may end in SELECTOR_MARK and the rest of a selector."""

    conda: Sequence[str] = ()
    pip: Sequence[str] = ()


@dataclass(frozen=True)
class Draft(Lines):
    """A manifest that is yet to be written."""

    channels: Sequence[str] = ("conda-forge",)
    variables: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, Lines] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The other keys of `envkit:`: texts, lists of them, or mappings to them."""


STARTER = Draft(["python=3.12"], ["torch", "torchvision"])


def starter_text(target_name: str, settings: dict[str, str] | None = None) -> str:
    """A manifest with python, torch and torchvision, and that target declared with those settings."""
    return manifest_text(STARTER, {target_name: settings or {}})


def manifest_text(draft: Draft, targets: Mapping[str, Mapping[str, Any]]) -> str:
    conda = [*draft.conda, "pip"] if draft.pip else draft.conda
    lines = [*_entry("channels", draft.channels), "dependencies:", *_indented(_listed(conda, draft.pip))]
    lines += _entry("variables", draft.variables) if draft.variables else []
    settings = ["targets:"]
    for name, own in targets.items():
        # Always quoted: other YAML readers take 14.10 for the number 14.1.
        pairs = [
            f"{key}: {json.dumps(value)}" for key, value in own.items() if (key, value) != ("base", name)
        ]
        settings.append(f"  {scalar(name)}:" + (f" {{{', '.join(pairs)}}}" if pairs else ""))
    settings += ["groups:"] if draft.groups else []
    for name, group in draft.groups.items():
        settings += _indented([f"{scalar(name)}:", *_indented(_listed(group.conda, group.pip))])
    for key, value in draft.settings.items():
        settings += _entry(key, value)
    return "\n".join([*lines, "envkit:", *_indented(settings)]) + "\n"


def _listed(conda: Sequence[str], pip: Sequence[str] = ()) -> list[str]:
    parts = (line.partition(SELECTOR_MARK) for line in dict.fromkeys(conda))
    lines = [f"- {scalar(text)}{mark}{selector}" for text, mark, selector in parts]
    return [*lines, "- pip:", *_indented(_indented(_listed(pip)))] if pip else lines


def _entry(key: str, value: str | Sequence[str] | Mapping[str, str]) -> Iterator[str]:
    if isinstance(value, str):
        yield f"{scalar(key)}: {scalar(value)}"
        return
    yield f"{scalar(key)}:"
    if isinstance(value, Mapping):
        yield from _indented([line for name, text in value.items() for line in _entry(name, text)])
    else:
        yield from _indented(_listed(value))


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def scalar(text: str, in_flow: bool = False) -> str:
    """Bare where every YAML reader gives back the same text, else in quotes."""
    is_plain = re.fullmatch(r"[\w.-][ -~]*", text, re.ASCII) and not re.search(r": |:$| #|^-( |$)", text)
    if in_flow and re.search(r"[][{},:?]", text):
        is_plain = False
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    if is_day or (is_plain and yaml.safe_load(f"- {text}") == [text]):
        return text
    return json.dumps(text, ensure_ascii=False)
