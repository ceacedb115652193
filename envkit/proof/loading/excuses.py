"""Recognise the errors that say nothing against the environment. They are shown as not checked."""

import re

from envkit import breakages
from envkit.proof.loading.model import ObservedError, Wanted

_DRIVER = re.compile(
    r"libcuda\.so|libnvidia-|libnvcuvid|nvcuda\.dll|nvml\.dll|libze_loader|/dev/(kfd|nvidia)|NVML.*Not ?Found"
    r"|no (NVIDIA|CUDA|HIP|GPU)[- ](capable )?(driver|GPU|device)|0 active drivers|CUDA_ERROR_NO_DEVICE"
    r"|cudaError(NoDevice|InsufficientDriver)|(CUDA|NVIDIA|GPU) driver.{0,30}(not|insufficient)"
    r"|Driver Not Loaded|(requires|needs) an? (NVIDIA |CUDA )?GPU"
    r"|not find any.{0,30}(GPU|accelerator)|only works on NVIDIA",
    re.IGNORECASE,
)
_DISPLAY = re.compile(
    r"\bDISPLAY\b|Display(Name|Connection)Error|NoSuchDisplay|\bX(11)? (server|connection|display)"
    r"|(?i:(connect to|open|no) (the |a )?display)|\.Xauthority"
)
# argparse exits with 2 when it misses its arguments.
_RAN = re.compile(r"SystemExit: (0|2|None|)\s*")
_EXTRA = re.compile(r"""extra *== *['"]([^'"]+)""")


def excuse(
    wanted: Wanted, observed: ObservedError, has_gpu: bool, has_display: bool, is_needed: bool
) -> str | None:
    """Return why the error says nothing against the environment, or None if it does.

    A part that `is_needed` has no excuse in an optional package that it lacks.
    """
    if observed.partner or observed.part == "torch-off":
        return None
    if not has_gpu and _DRIVER.search(observed.messages):
        return "it needs a GPU's driver, and this machine has none"
    if not has_display and _DISPLAY.search(observed.messages):
        return "it needs a display, and there is none"
    if observed.refused_host and not observed.absent_module and not observed.lacking:
        return f"it reaches for {observed.refused_host} as it loads, and the proof uses no network"
    if observed.part == "script" and _RAN.fullmatch(observed.error):
        return "it starts to run when it is loaded"
    if is_needed or observed.part == "use" or not wanted.is_secondary(observed):
        return None
    if extra := extra_that_supplies(wanted, observed):
        return f"it needs {wanted.name}[{extra}]"
    is_side_script = observed.part == "script" and not _is_main(wanted, observed.what)
    return _for_optional_part(wanted, observed) if is_side_script or observed.part == "lazy-name" else None


def _for_optional_part(wanted: Wanted, observed: ObservedError) -> str | None:
    """Return which optional package a side script or a lazy name lacks, or None if that is not its error.

    Healthy packages ship parts for those who have more installed, as jupyterlab does for JupyterHub.
    """
    if _requirements_supplying(wanted, observed.absent_module):
        return None
    module = observed.absent_module
    # Packages used these without requiring them, until setuptools or Python dropped them.
    was_removed = breakages.was_in_standard_library(module) or breakages.causing(observed.error)
    if module and "." not in module and not was_removed:
        return f"it needs {module}, which {wanted.name} does not require"
    return "it asks for an optional package" if re.search("(pip|conda) install", observed.messages) else None


def _is_main(wanted: Wanted, script: str) -> bool:
    """Return whether the script is the package's only one, or is named after it."""
    names = (wanted.name, *wanted.modules)
    return len(wanted.scripts) == 1 or any(f"{_dashed(script)}-".startswith(f"{_dashed(n)}-") for n in names)


def extra_that_supplies(wanted: Wanted, observed: ObservedError) -> str | None:
    """Return the package's extra that the error names, or that requires the absent module."""
    if named := re.search(rf"{re.escape(wanted.name)}\[([\w,-]+)\]", _dashed(observed.messages)):
        return named[1]
    extras = [_EXTRA.search(line) for line in _requirements_supplying(wanted, observed.absent_module)]
    return next((extra[1] for extra in extras if extra), None) if all(extras) else None


def _requirements_supplying(wanted: Wanted, module: str) -> list[str]:
    """Return the package's requirements whose names suggest that they hold the module.

    An absent package has no metadata, so its name is all that there is to go by.
    """
    names = {line: re.split(r"[^\w.-]", _dashed(line))[0] for line in wanted.requirements}
    # As yaml is in pyyaml and dateutil in python-dateutil, but not as tools is in setuptools.
    pattern = rf"(^|-|^py){re.escape(_dashed(module))}"
    return [line for line, name in names.items() if module and re.search(pattern, name)]


def _dashed(text: str) -> str:
    return text.replace("_", "-").lower()
