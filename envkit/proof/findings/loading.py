"""Word the findings for packages that were asked for and do not load."""

from collections.abc import Iterator, Sequence

from envkit import advice
from envkit.project_code.modules import packages_for
from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.loading.model import LoadFailure
from envkit.proof.loading.symptoms import is_gpu_library
from envkit.proof.report import Finding
from envkit.wording import a_few, counted

_MOST_LISTED = 5
_IF_YOUR_OWN = "# If it is your own code, run `envkit add -e .`, or put its folder on PYTHONPATH in the task."


def not_loaded(evidence: Evidence) -> Iterator[Finding]:
    """Yield one error for each group of packages and statements that fail for the same reason."""
    from_outside = {name for names in evidence.outside.values() for name in names}
    inside = [failure for failure in evidence.load_failures if failure.package not in from_outside]
    if absent := list(filter(_is_absent_module, inside)):
        # One finding, since `add` keeps nothing until all of them are there.
        lines = [f"{_subject(first)}: {first.error}" for first, *_ in _alike(absent)]
        fix = f"{_how_to_add(evidence, absent)}\n{_how_to_skip(evidence, absent)}"
        yield Finding("load-missing-module", "error", _problem(absent[0]), "\n  ".join(lines), fix)
    for failures in _alike([failure for failure in inside if failure not in absent]):
        first, names = failures[0], list(dict.fromkeys(map(_subject, failures)))
        others = f" The same error stops {a_few(names[1:], _MOST_LISTED)}." if names[1:] else ""
        cause = f"{first.error}\n  {_why(evidence, first)}{others}".strip()
        fix = f"{_fix(evidence, first)}\n{_how_to_skip(evidence, failures)}"
        yield Finding(f"load-{first.kind}", "error", _problem(first), cause, fix)


def unused_parts(evidence: Evidence) -> Iterator[Finding]:
    """Yield a warning for each part of a working package that does not load."""
    for failure in evidence.load_warnings:
        if failure.part != "statement":
            cause = f"{failure.error}\n  The rest of it loads, so this matters only if you use that part."
            fix = _cure(evidence, failure) or f"# If you do, try another release of {failure.package}."
            is_module = failure.part == "import"
            problem = f"`{failure.what}` fails, in {failure.package}" if is_module else _problem(failure)
            yield Finding("unused-part", "warning", problem, cause, fix)


def project_imports(evidence: Evidence) -> Iterator[Finding]:
    """Yield one warning for all the project's statements that fail, and that nothing is known to need."""
    groups = _alike([failure for failure in evidence.load_warnings if failure.part == "statement"])
    if not groups:
        return
    listed = [group[0] for group in groups[:_MOST_LISTED]]
    lines = [f"{_subject(each)}: {each.error}" for each in listed]
    if len(groups) > len(listed):
        lines.append(f"and {len(groups) - len(listed)} more, which `envkit verify --json` lists")
    cures = list(dict.fromkeys(filter(None, (_cure(evidence, each) for each in listed))))
    if absent := list(filter(_is_absent_module, listed)):
        cures.append(_how_to_add(evidence, absent))
    fix = "\n".join([*cures, _how_to_skip(evidence, listed)])
    problem = f"{counted(sum(map(len, groups)), 'import')} in the project's code would fail"
    yield Finding("project-imports", "warning", problem, "\n  ".join(lines), fix)


def _alike(failures: Sequence[LoadFailure]) -> list[list[LoadFailure]]:
    """Group the failures that have the same reason."""
    groups: dict[tuple[object, ...], list[LoadFailure]] = {}
    for failure in failures:
        owner = failure.at_fault or (None if failure.part == "statement" else failure.package)
        groups.setdefault((failure.kind, failure.error, owner), []).append(failure)
    return list(groups.values())


def _subject(failure: LoadFailure) -> str:
    """Return what failed: a package, or the place of a statement."""
    return failure.place or failure.started_by or failure.package


def _label(name: str | None, version: str | None) -> str:
    return f"{name} {version or ''}".strip()


def _problem(failure: LoadFailure) -> str:
    """Return the finding's headline."""
    package = _label(failure.package, failure.version)
    if failure.part == "statement":
        place = f" at {failure.place}" if failure.place else ""
        return f"{failure.started_by} would fail{place}, in `{failure.what}`"
    if failure.kind == "clash":
        return f"{package} and {failure.at_fault} load alone, but not together"
    return {
        "import": f"{package} does not import",
        "torch-off": f"{package} runs with torch turned off",
        "use": f"{package} imports, but fails when it is used",
        "lazy-name": f"{package} cannot load {failure.what}",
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
            if failure.part == "statement":
                return f"It fails only after `{culprit}`."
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
    """Return a cure to paste, or else the next step."""
    if cure := _cure(evidence, failure):
        return cure
    comment = f"# {_advice(evidence, failure)}"
    # Where there is a manifest, a search can do better than a guess.
    if not failure.worth_trying or evidence.runtime.lock:
        return comment
    return f"{comment}\n# A guess, not tried:\n{fixes.pip(evidence, failure.worth_trying)}"


def _cure(evidence: Evidence, failure: LoadFailure) -> str | None:
    """Return the change that the error itself points to, as lines to paste. It has not been tried."""
    requirement = failure.requirement
    if not requirement:
        return None
    guess = "# A guess from the error, not tried:"
    if not evidence.runtime.lock:
        return f"{guess}\n{fixes.pip(evidence, requirement)}"
    if failure.cure in (None, advice.item(requirement)):
        return f"{guess}\n{fixes.command(evidence, 'envkit', 'add', requirement)}"
    where = f"in {advice.manifest()}, under {advice.section()}"
    return f"{guess} {where}\n#   {failure.cure}\n{fixes.create(evidence)}"


def _is_absent_module(failure: LoadFailure) -> bool:
    """Return whether a statement of the project's names a module that no installed package holds."""
    return failure.part == "statement" and failure.is_absent_module


def _how_to_add(evidence: Evidence, absent: Sequence[LoadFailure]) -> str:
    """Return the command that adds the absent modules' packages, where the table of modules has them."""
    holders = {failure.missing: packages_for(failure.name_to_skip)[:1] for failure in absent}
    known = dict.fromkeys(name for names in holders.values() for name in names)
    unknown = [str(module) for module, names in holders.items() if not names]
    lines = []
    if unknown:
        lines += [
            f"# Find the package that supplies {a_few(unknown, _MOST_LISTED)}, and add it.",
            _IF_YOUR_OWN,
        ]
    if known:
        lines += ["# A guess from the name, not tried:", fixes.command(evidence, "envkit", "add", *known)]
    return "\n".join(lines)


def _advice(evidence: Evidence, failure: LoadFailure) -> str:
    """Return the next step for a failure that has no known cure."""
    package, culprit, missing = failure.package, failure.at_fault, failure.missing or ""
    if failure.kind == "torch-symbol" or is_gpu_library(missing):
        source = ", such as conda-forge's" if evidence.torch and evidence.torch.from_conda else ""
        return f"Ask for a build that was made for this torch{source}, or for the torch that it was made for."
    match failure.kind:
        case "clash" if failure.part == "statement":
            return f"Try `{package}` before `{culprit}`."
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
    if not failure.version:  # a statement, or a module of `also`
        return f"Correct it, or ask for another release of {culprit}." if culprit else "Correct it."
    if failure.at_fault_version:
        return f"Nothing here says which releases of {package} and {culprit} suit each other."
    return f"Try another release of {package}."


def _how_to_skip(evidence: Evidence, failures: Sequence[LoadFailure]) -> str:
    """Return the comment lines that tell how to leave these failures unchecked."""
    names = list(dict.fromkeys(failure.name_to_skip for failure in failures))
    if evidence.runtime.lock:
        skip = advice.setting("imports", {"skip": names})
        search = "# `envkit revive` searches for versions that work, and writes them to the manifest\n"
        may_search = any(each.version or each.at_fault for each in failures)
        return f"{search if may_search else ''}# To leave it unchecked, under {advice.section()} put `{skip}`"
    flags = " ".join(f"--skip-import {name}" for name in names)
    return f"# To leave it unchecked, pass {flags} (in a manifest, `imports: skip`)."
