"""Failures that say nothing against the environment. They are shown as not checked."""

import re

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


def excuse(wanted: Wanted, mishap: Mishap, has_gpu: bool, has_display: bool) -> str | None:
    if mishap.partner or mishap.part == "torch-off":
        return None
    if not has_gpu and _DRIVER.search(mishap.messages):
        return "it needs a GPU's driver, and this machine has none"
    if not has_display and _DISPLAY.search(mishap.messages):
        return "it needs a display, and there is none"
    if mishap.part != "script":
        return None
    if _RAN.fullmatch(mishap.error):
        return "it starts to run when it is loaded"
    extra = extra_that_supplies(wanted, mishap)
    return f"it needs {wanted.name}[{extra}]" if extra else None


def extra_that_supplies(wanted: Wanted, mishap: Mishap) -> str | None:
    """The package's extra that the error names, or that holds the absent module."""
    if named := re.search(rf"{re.escape(wanted.name)}\[([\w,-]+)\]", mishap.messages.replace("_", "-")):
        return named[1]
    module = mishap.absent_module.replace("_", "-").lower()
    if not module or "." in module:
        return None
    matching = [line for line in wanted.requirements if module in re.split(r"[^\w.-]", _dashed(line))[0]]
    extras = [re.search(r"""extra *== *['"]([^'"]+)""", line) for line in matching]
    return next((extra[1] for extra in extras if extra), None) if all(extras) else None


def _dashed(line: str) -> str:
    return line.replace("_", "-").lower()
