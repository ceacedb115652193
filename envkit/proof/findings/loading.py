"""Word the findings for packages that were asked for and do not load."""

from collections.abc import Iterator

from envkit import advice
from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.loading.model import LoadFailure
from envkit.proof.loading.symptoms import is_gpu_library
from envkit.proof.report import Finding


def not_loaded(evidence: Evidence) -> Iterator[Finding]:
    """Yield one finding for each group of packages that fail for the same reason."""
    alike: dict[tuple[object, ...], list[LoadFailure]] = {}
    for failure in evidence.load_failures:
        reason = (failure.kind, failure.error, failure.at_fault or failure.package)
        alike.setdefault(reason, []).append(failure)
    for failures in alike.values():
        first, names = failures[0], [failure.package for failure in failures]
        others = f" The same error stops {', '.join(names[1:])}." if names[1:] else ""
        cause = f"{first.error}\n  {_why(evidence, first)}{others}".strip()
        fix = f"{_fix(evidence, first)}\n{_how_to_skip(evidence, names)}"
        yield Finding(f"load-{first.kind}", "error", _problem(first), cause, fix)


def _label(name: str | None, version: str | None) -> str:
    return f"{name} {version or ''}".strip()


def _problem(failure: LoadFailure) -> str:
    """Return the finding's headline."""
    package = _label(failure.package, failure.version)
    if failure.kind == "clash":
        return f"{package} and {failure.at_fault} load alone, but not together"
    return {
        "import": f"{package} does not import",
        "torch-off": f"{package} runs with torch turned off",
        "extension": f"{package} cannot load its compiled {failure.what}",
        "script": f"the script {failure.what} of {package} does not load",
        "exit": f"Python does not exit cleanly once {package} is imported",
    }[failure.part]


def _why(evidence: Evidence, failure: LoadFailure) -> str:
    """Return a sentence about the cause, or nothing if the error points to no other package."""
    culprit = _label(failure.at_fault, failure.at_fault_version)
    match failure.kind:
        case "clash":
            if "OMP: Error #15" in failure.error:
                return "Each brings its own OpenMP runtime. KMP_DUPLICATE_LIB_OK would only hide that."
            return f"It fails when {culprit} was imported first."
        case "torch-symbol":
            return f"It was compiled for another build of torch: {culprit} lacks that symbol."
        case "torch-off":
            return f"That library does not accept {culprit}, so its models cannot be used."
        case "missing-library" if is_gpu_library(failure.missing or ""):
            return f"It was built for another torch or toolkit than this {evidence.variant or 'cpu'} build's."
        case "missing-name" if failure.at_fault:
            return f"The package at fault is {culprit}, which lacks that name."
    if failure.at_fault and not failure.at_fault_version:
        return f"The package at fault is {culprit}, which is not installed."
    return f"The package at fault is {culprit}." if failure.at_fault else ""


def _fix(evidence: Evidence, failure: LoadFailure) -> str:
    """Return the cure as lines to paste, or else advice and the bound to try first."""
    if failure.requirement and failure.cure:
        if not evidence.runtime.lock:
            return fixes.pip(evidence, failure.requirement)
        place = (
            advice.list_of("pip") if failure.cure == advice.item(failure.requirement) else advice.section()
        )
        return f"# In {advice.manifest()}, under {place}\n#   {failure.cure}\n{fixes.create(evidence)}"
    comment = f"# {_advice(evidence, failure)}"
    if not failure.worth_trying:
        return comment
    if evidence.runtime.lock:
        bound = advice.setting("constraints", [failure.worth_trying])
        return f"{comment}\n# A first try, under {advice.section()} is `{bound}`"
    return f"{comment}\n# A first try:\n{fixes.pip(evidence, failure.worth_trying)}"


def _advice(evidence: Evidence, failure: LoadFailure) -> str:
    """Return the next step for a failure that has no known cure."""
    package, culprit, missing = failure.package, failure.at_fault, failure.missing or ""
    if failure.kind == "torch-symbol" or is_gpu_library(missing):
        source = ", such as conda-forge's" if evidence.torch and evidence.torch.from_conda else ""
        return f"Ask for a build that was made for this torch{source}, or for the torch that it was made for."
    match failure.kind:
        case "clash":
            return f"Take {package} and {culprit} from one source, both conda-forge's or both wheels."
        case "hung":
            return "If the machine is only slow, run `envkit verify` with a longer --timeout."
        case "torch-off":
            return (
                f"Ask for an older {package} or a later torch, and see that USE_TORCH and USE_TF are unset."
            )
        case "missing-library" if missing.startswith("libGL."):
            return "Add conda-forge's libgl to the dependencies, or take a headless build of the package."
        case "missing-library" | "missing-module":
            return f"Add the package that supplies {missing} to the dependencies."
    if failure.worth_trying:
        return f"Nothing here says which {culprit} suits it. Try a later {package}, or an earlier {culprit}."
    return f"Try another release of {package}." if failure.version else f"Correct {package}, or its name."


def _how_to_skip(evidence: Evidence, names: list[str]) -> str:
    """Return the comment lines that tell how to leave these packages unchecked."""
    if evidence.runtime.lock:
        skip = advice.setting("imports", {"skip": names})
        return (
            "# `envkit revive` searches for versions that work, and writes them to the manifest\n"
            f"# To leave it unchecked, under {advice.section()} put `{skip}`"
        )
    flags = " ".join(f"--skip-import {name}" for name in names)
    return f"# To leave it unchecked, pass {flags} (in a manifest, `imports: skip`)."
