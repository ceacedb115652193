"""Recognise the messages of the dynamic loader and of OpenMP, for every part of the proof."""

import re

TWO_OPENMP_RUNTIMES = r"OMP: Error #15: Initializing ([\w.]+), but found ([\w.]+) already initialized"
"""The groups are the two libraries."""
ABSENT_LIBRARY = (
    r"([^\s:/]+): cannot open shared object file|Library not loaded: (\S+)|(\w+) library not found"
    r"|(lib\S+) not found in the system path"
)
"""The one group that matches is the library."""
_TORCH_SYMBOL = re.compile(r"(?i:symbol(?: not found)?): _*(Z\w*?(3c10|2at|5torch|6caffe2)|(aoti_)?torch_)")
_GPU_LIBRARY = re.compile(r"lib(torch|c10|cudart|nvrtc|cublas|cudnn|cusparse|cufft|npp|nvjpeg|amdhip)")


def absent_library(messages: str) -> str:
    """Return the shared library that the messages say is missing, or an empty string."""
    found = re.search(ABSENT_LIBRARY, messages)
    return "".join(found.groups("")) if found else ""


def lacks_torch_symbol(messages: str) -> bool:
    """Return whether the loader missed one of torch's C++ symbols, as with an extension for another torch."""
    return bool(_TORCH_SYMBOL.search(messages))


def is_gpu_library(name: str) -> bool:
    """Return whether a shared library belongs to torch or to a GPU toolkit."""
    return bool(_GPU_LIBRARY.match(name))
