"""From what a process saw to a typed failure: its kind, the package at fault, and the cure."""

import re
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envkit.proof.loading.excuses import extra_that_supplies
from envkit.proof.loading.model import Kind, LoadFailure, Mishap, Owner, Wanted

_ABSENT_LIBRARY = re.compile(
    r"([^\s:/]+): cannot open shared object file|Library not loaded: (\S+)|(\w+) library not found"
)
_TORCH_SYMBOL = re.compile(r"(?i:symbol(?: not found)?): _*(Z\w*?(3c10|2at|5torch|6caffe2)|(aoti_)?torch_)")
_GPU_LIBRARY = re.compile(r"lib(torch|c10|cudart|nvrtc|cublas|cudnn|cusparse|cufft|npp|nvjpeg|amdhip)")
# Errors that one release of a package began to cause, with the bound that keeps that release out.
_BREAKS = {
    r"numpy\.dtype size changed|compiled using NumPy 1\.x|_ARRAY_API not found"
    r"|numpy\.core\.multiarray failed to import|removed in the NumPy 2\.0 release": "numpy<2",
    r"module 'numpy' has no attribute '(float|int|object|str|complex)'": "numpy<1.24",
    r"cannot import name '(float|int|object|str|complex)' from 'numpy'": "numpy<1.24",
    r"cannot import name '(Inf|NaN|infty|float_|string_|product|alltrue)' from 'numpy'": "numpy<2",
    r"No module named 'torch\._six'": "torch<2",
    r"No module named 'pkg_resources'": "setuptools<82",
    r"cannot import name 'cached_download' from 'huggingface_hub'": "huggingface-hub<0.26",
    r"No module named 'torchvision\.transforms\.functional_tensor'": "torchvision<0.17",
    r"Descriptors cannot (not )?be created directly": "protobuf<3.21",
}


def explain(wanted: Wanted, mishap: Mishap) -> LoadFailure:
    library = next(filter(None, found.groups())) if (found := _ABSENT_LIBRARY.search(mishap.messages)) else ""
    kind = _kind(mishap, library)
    known = next((bound for error, bound in _BREAKS.items() if re.search(error, mishap.messages)), None)
    culprit = known.partition("<")[0] if known else _culprit(kind, mishap, library)
    if culprit in (wanted.name, *wanted.aliases):
        culprit, known = None, None
    failure = LoadFailure(
        wanted.name,
        wanted.version,
        kind,
        mishap.part,
        mishap.what,
        mishap.error,
        at_fault=culprit,
        at_fault_version=mishap.versions.get(culprit or ""),
        missing=library or mishap.absent_module or None,
    )
    asker = mishap.raiser or Owner(wanted.name, wanted.version, wanted.requirements)
    has_torch_extra = any(re.search(r"""extra == ['"]torch['"]""", line) for line in asker.requirements)
    if kind == "torch-off" and has_torch_extra and _unmet(asker, "torch", failure.at_fault_version):
        # With the extra, the solver may move either of the two.
        return replace(failure, requirement=f"{asker.name}[torch]", cure=f"- {asker.name}[torch]")
    if bound := known or _unmet(asker, culprit, failure.at_fault_version) or _torch_asked_for(mishap):
        # A constraint installs nothing.
        cure = f"constraints: [{_quoted(bound)}]" if failure.at_fault_version else f"- {bound}"
        return replace(failure, requirement=bound, cure=cure)
    if kind == "missing-module" and (extra := extra_that_supplies(wanted, mishap)):
        return replace(failure, requirement=f"{wanted.name}[{extra}]", cure=f"- {wanted.name}[{extra}]")
    return replace(failure, worth_trying=_worth_trying(failure, wanted))


def _worth_trying(failure: LoadFailure, wanted: Wanted) -> str | None:
    if not failure.at_fault_version or failure.kind not in ("torch-symbol", "missing-name", "error"):
        return None
    if failure.kind != "torch-symbol":
        return f"{failure.at_fault}<{failure.at_fault_version}"
    # An extension is most often compiled for the oldest torch that it accepts.
    oldest = re.search(r"^torch *\(?>= *(\d+\.\d+)", "\n".join(wanted.requirements), re.MULTILINE)
    is_another = oldest and not failure.at_fault_version.startswith(f"{oldest[1]}.")
    return f"torch=={oldest[1]}.*" if oldest and is_another else None


def _kind(mishap: Mishap, library: str) -> Kind:
    if mishap.partner:
        return "clash"
    if mishap.ending:
        return mishap.ending
    if mishap.part == "torch-off":
        return "torch-off"
    if _TORCH_SYMBOL.search(mishap.messages):
        return "torch-symbol"
    if library:
        return "missing-library"
    if mishap.lacking and re.search("cannot import name|has no attribute|No module named", mishap.error):
        return "missing-name"
    return "missing-module" if mishap.absent_module else "error"


def _culprit(kind: Kind, mishap: Mishap, library: str) -> str | None:
    if kind == "clash":
        return mishap.partner
    if kind in ("torch-off", "torch-symbol") or library.startswith(("libtorch_", "libc10")):
        return "torch"
    owner = mishap.lacking or mishap.raiser
    return owner.name if owner else None


def is_gpu_library(name: str) -> bool:
    return bool(_GPU_LIBRARY.match(name))


def _unmet(asker: Owner, name: str | None, version: str | None) -> str | None:
    """What the package's metadata asks of the one at fault, under an extra too, and does not get."""
    for line in asker.requirements if version else ():
        try:
            requirement, installed = Requirement(line), Version(version or "")
        except (InvalidRequirement, InvalidVersion):
            continue
        # Other markers are about the environment's Python, which is not the one running here.
        applies = not requirement.marker or re.fullmatch(r'extra == "[^"]*"', str(requirement.marker))
        is_met = requirement.specifier.contains(installed, prereleases=True)
        if canonicalize_name(requirement.name) == name and applies and not is_met:
            return f"{name}{requirement.specifier}"
    return None


def _torch_asked_for(mishap: Mishap) -> str | None:
    least = re.search(r"(?i)torch *>= *(\d+(?:\.\d+)*)", mishap.messages)
    return f"torch>={least[1]}" if least and mishap.part == "torch-off" else None


def _quoted(bound: str) -> str:
    """A comma would end the item of a YAML list."""
    return f'"{bound}"' if "," in bound else bound
