"""Failures that say nothing against the environment. They are shown as not checked."""

import re

from envkit import breakages
from envkit.proof.loading.model import Mishap, Wanted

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


def excuse(wanted: Wanted, mishap: Mishap, has_gpu: bool, has_display: bool) -> str | None:
    if mishap.partner or mishap.part == "torch-off":
        return None
    if not has_gpu and _DRIVER.search(mishap.messages):
        return "it needs a GPU's driver, and this machine has none"
    if not has_display and _DISPLAY.search(mishap.messages):
        return "it needs a display, and there is none"
    extra = extra_that_supplies(wanted, mishap)
    if extra and wanted.is_aside(mishap):
        return f"it needs {wanted.name}[{extra}]"
    return _for_script(wanted, mishap) if mishap.part == "script" else None


def _for_script(wanted: Wanted, mishap: Mishap) -> str | None:
    if _RAN.fullmatch(mishap.error):
        return "it starts to run when it is loaded"
    if _is_main(wanted, mishap.what) or _lines_for(wanted, mishap.absent_module):
        return None
    # Sound packages ship side scripts for those who have more installed, as jupyterlab does for JupyterHub.
    module = mishap.absent_module
    # Packages used these without requiring them, until setuptools or Python dropped them.
    was_removed = breakages.was_in_standard_library(module) or breakages.causing(mishap.error)
    if module and "." not in module and not was_removed:
        return f"it needs {module}, which {wanted.name} does not require"
    return "it asks for an optional package" if re.search("(pip|conda) install", mishap.error) else None


def _is_main(wanted: Wanted, script: str) -> bool:
    names = (wanted.name, *wanted.modules)
    return len(wanted.scripts) == 1 or any(f"{_dashed(script)}-".startswith(f"{_dashed(n)}-") for n in names)


def extra_that_supplies(wanted: Wanted, mishap: Mishap) -> str | None:
    """The package's extra that the error names, or that holds the absent module."""
    if named := re.search(rf"{re.escape(wanted.name)}\[([\w,-]+)\]", _dashed(mishap.messages)):
        return named[1]
    extras = [_EXTRA.search(line) for line in _lines_for(wanted, mishap.absent_module)]
    return next((extra[1] for extra in extras if extra), None) if all(extras) else None


def _lines_for(wanted: Wanted, module: str) -> list[str]:
    """An absent package has no metadata, so only its name can say that it holds the module."""
    names = {line: re.split(r"[^\w.-]", _dashed(line))[0] for line in wanted.requirements}
    # As yaml is in pyyaml and dateutil in python-dateutil, but not as tools is in setuptools.
    pattern = rf"(^|-|^py){re.escape(_dashed(module))}"
    return [line for line, name in names.items() if module and re.search(pattern, name)]


def _dashed(text: str) -> str:
    return text.replace("_", "-").lower()
