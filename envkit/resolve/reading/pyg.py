"""PyG's extensions (torch-scatter and its kin) have a page of links for each torch and CUDA."""

import re
from dataclasses import replace

from envkit.manifest.model import PipRequirement, Setting
from envkit.notes import Note, note
from envkit.targets.target import Target

_PAGE = re.compile(r"(/torch-[\d.]+)(?:\+|%2[Bb])cu\d+(?=\.html$)")
_LOCAL = re.compile(r"\+pt\d+cu\d+")


def for_accelerator(
    pip: list[PipRequirement], options: list[Setting], target: Target, notes: list[Note]
) -> tuple[list[PipRequirement], list[Setting]]:
    """Where torch is no CUDA build, these must not be either: they would install, and fail on import."""
    if target.accelerator == "cuda":
        return pip, options
    lines = [replace(line, specifier=_LOCAL.sub("", line.specifier)) for line in pip]
    pages = [replace(option, value=_PAGE.sub(r"\1+cpu", option.value)) for option in options]
    notes += [
        note("without-cuda", old, taken=str(new)) for old, new in zip(pip, lines, strict=True) if old != new
    ]
    notes += [note("cpu-page", new.value) for new in pages if new not in options]
    return lines, pages
