"""Write a new manifest."""

import json
import re
from collections.abc import Sequence

STARTER_PYTHON = "3.12"
STARTER_PIP = ("torch", "torchvision")


def starter_text(target_name: str, settings: dict[str, str] | None = None) -> str:
    """A manifest with python, torch and torchvision, and that target declared with those settings."""
    return manifest_text([f"python={STARTER_PYTHON}"], STARTER_PIP, {target_name: settings or {}})


def manifest_text(
    conda: Sequence[str],
    pip: Sequence[str],
    targets: dict[str, dict[str, str]],
    channels: Sequence[str] = ("conda-forge",),
) -> str:
    lines = ["channels:", *(f"  - {_scalar(channel)}" for channel in channels), "dependencies:"]
    lines += [f"  - {_scalar(spec)}" for spec in conda]
    if pip:
        lines += ["  - pip", "  - pip:", *(f"      - {_scalar(line)}" for line in pip)]
    lines += ["envkit:", "  targets:"]
    for name, settings in targets.items():
        # Always quoted: other YAML readers take 14.10 for the number 14.1.
        pairs = ", ".join(f"{key}: {json.dumps(value)}" for key, value in settings.items())
        lines.append(f"    {_scalar(name)}:" + (f" {{{pairs}}}" if pairs else ""))
    return "\n".join(lines) + "\n"


def _scalar(text: str) -> str:
    """Bare where every YAML reader gives back the same text, else in quotes."""
    import yaml

    is_plain = re.fullmatch(r"[\w.-][ -~]*", text, re.ASCII) and not re.search(
        r": |:$| #| $|^-( |--|$)", text
    )
    if is_plain and yaml.safe_load(f"- {text}") == [text]:
        return text
    return json.dumps(text, ensure_ascii=False)
