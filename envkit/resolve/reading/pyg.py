"""Adapt the lines for PyG's extensions, such as torch-scatter, which have a page for each torch and CUDA."""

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
    """Return the lines and options with CPU builds in place of CUDA ones, if the target has no CUDA.

    The CUDA builds would install, and then fail on import.
    """
    if target.accelerator == "cuda":
        return pip, options
    lines = [replace(line, specifier=_LOCAL.sub("", line.specifier)) for line in pip]
    pages = [replace(option, value=_PAGE.sub(r"\1+cpu", option.value)) for option in options]
    notes += [
        note("without-cuda", old, taken=str(new)) for old, new in zip(pip, lines, strict=True) if old != new
    ]
    notes += [note("cpu-page", new.value) for new in pages if new not in options]
    return lines, pages
