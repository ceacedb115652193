"""Write a new manifest."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import yaml


@dataclass(frozen=True)
class Draft:
    """The lines of a manifest that is yet to be written."""

    conda: Sequence[str]
    pip: Sequence[str]
    channels: Sequence[str] = ("conda-forge",)
    notes: Sequence[str] = ()
    """What was left out or changed on the way from another format."""


STARTER = Draft(["python=3.12"], ["torch", "torchvision"])


def starter_text(target_name: str, settings: dict[str, str] | None = None) -> str:
    """A manifest with python, torch and torchvision, and that target declared with those settings."""
    return manifest_text(STARTER, {target_name: settings or {}})


def manifest_text(draft: Draft, targets: dict[str, dict[str, str]]) -> str:
    lines = ["channels:", *(f"  - {scalar(channel)}" for channel in draft.channels), "dependencies:"]
    lines += [f"  - {scalar(spec)}" for spec in dict.fromkeys(draft.conda)]
    if draft.pip:
        lines += ["  - pip", "  - pip:", *(f"      - {scalar(line)}" for line in dict.fromkeys(draft.pip))]
    lines += ["envkit:", "  targets:"]
    for name, settings in targets.items():
        # Always quoted: other YAML readers take 14.10 for the number 14.1.
        pairs = [
            f"{key}: {json.dumps(value)}" for key, value in settings.items() if (key, value) != ("base", name)
        ]
        lines.append(f"    {scalar(name)}:" + (f" {{{', '.join(pairs)}}}" if pairs else ""))
    return "\n".join(lines) + "\n"


def scalar(text: str, in_flow: bool = False) -> str:
    """Bare where every YAML reader gives back the same text, else in quotes."""
    is_plain = re.fullmatch(r"[\w.-][ -~]*", text, re.ASCII) and not re.search(r": |:$| #|^-( |$)", text)
    if in_flow and re.search(r"[][{},:?]", text):
        is_plain = False
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    if is_day or (is_plain and yaml.safe_load(f"- {text}") == [text]):
        return text
    return json.dumps(text, ensure_ascii=False)
