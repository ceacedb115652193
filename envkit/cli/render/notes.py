"""Turn each Note into a sentence. In a template, {0} is the note's subject, and the names are of its data."""

from collections.abc import Callable, Iterable
from typing import Any

from envkit.notes import Note
from envkit.targets.choice import Objection
from envkit.targets.fit import Shortfall

_OPENMP = "conda's usual BLAS loads a second OpenMP runtime beside the torch wheel's, which aborts Python"
_MOVED = "conda's {0} is taken from pip as {pip}"
_CAPPED = "{0} is held {bound}: "
_ENDED = "channel {0} is not used: it ended at torch 2.5"
_HELD = "{0} is out, but "

_SOURCE_OF_TORCH = {
    "source-given": "the target says source: {0}",
    "index-unreachable": "the PyTorch index could not be reached when the target was first locked",
    "named-by-url": "the manifest names the file itself",
    "locked-in": "locked in {0}",
    "only-index-has-nightly": "only the PyTorch index has nightlies",
    "only-index-has-rc": "only the PyTorch index has release candidates",
    "only-index-has-accelerator": "only the PyTorch index has {0} builds",
    "target-names-variant": "the target names {0}",
    "manifest-names-variant": "the manifest names {0}",
    "hinted-variant": "the manifest hints at {0}, which suits the target",
    "variant-for-extensions": "{0} is the variant with prebuilt wheels of {extensions}",
    "pypi-has-mps": "PyPI's wheel for {0} has MPS",
    "pypi-predates-mps": "PyPI's wheel for {0} predates MPS",
    "pypi-is-cpu": "PyPI's wheel for {0} is the CPU build",
    "pypi-suits": "PyPI's wheel for {0} suits the target",
    "pypi-brings-cuda": "PyPI's Linux wheel brings gigabytes of CUDA libraries",
    "pypi-lacks-cuda": "PyPI's Windows wheel has no CUDA",
    "pypi-does-not-suit": "PyPI's {0} is {variant}, which {shortfalls}",
}
_HELD_BACK = {
    "nightly-asked-for": "the nightly of {0} was asked for",
    "held-by-date": "nothing published after {0} is taken (--exclude-newer)",
    "held-by-hint": _HELD + "the manifest hints at {hint}, which has nothing newer",
    "held-by-machine": _HELD + "{objections}",
    "held-by-pin": _HELD + "the manifest asks for torch{specifier}",
    "held-by-platform": _HELD + "nothing after {version} is built for {kind}",
    "held-by-python": _HELD + "nothing later is built for Python {python}",
    "held-by-packages": _HELD + "{holders}",
    "held-by-extensions": "{series} is the newest with prebuilt {extensions}. To do without, pin torch=={0}",
    "held-by-lock": _HELD + "the previous lock's pin is kept until `envkit lock --update torch`",
    "held-by-siblings": _HELD
    + "the other targets have this one. `envkit lock --update torch` moves them all",
    "held-by-import": _HELD + "the version of {source} is kept until `envkit lock --update torch`",
    "held-by-companions": _HELD + "no later torch has all its companions for this platform and Python",
    "held-by-others": _HELD + "the newest versions of other packages need this one",
    "conda-has-nothing-newer": _HELD + "conda-forge has nothing newer that fits{limit}",
}
_DEPARTURES = {
    "text": "{0}",
    "placeholder": "pip's {0} is only a placeholder, so {meant} is taken",
    "gives-way-to-pip": "conda's {0} is replaced by pip's {pip}",
    "gives-way-to-url": "conda's {0} is replaced by pip's, from {url}",
    "moved": _MOVED,
    "moved-for-torch": _MOVED + ": it needs torch",
    "moved-for-openmp": f"{_MOVED}: {_OPENMP}",
    "moved-for-url": _MOVED + ": it needs {needs}, which comes from {url}",
    "moved-for-version": _MOVED + ": conda has no {unmet} that suits pip's packages",
    "fitted-to-conda": "pip's packages are fitted to conda's {0} {version}, not {needed}",
    "selector-left-out": "{0} is left out: torch's build comes from the target",
    "torch-index-option": "{0} serves only the torch family",
    "nightly-as-asked": "torch comes from the nightly index, as asked",
    "variant-gives-way": "+{0} does not apply to {target}: the same release is taken as a {kind} build",
    "set-aside": "{0} is ignored: this target takes {channel} builds",
    "no-mps": "{0} has no MPS, so it cannot be proved on a Mac: --relax takes a release that has",
    "without-cuda": "{0} is taken as {taken}: the target has no CUDA",
    "cpu-page": "{0} stands in for its CUDA page",
    "channel-served-torch": "channel {0} is not used: it served only torch and what is built against it",
    "channel-replaced": "conda-forge stands in for channel {0}, whose licence may not cover you",
    "channel-ended": _ENDED,
    "nightly-channel-ended": _ENDED + "; a -nightly target takes nightlies",
    "channel-serves-only": "channel {0} serves only {packages}: its torch ended at 2.5",
    "not-from-channel": "{0} is taken from the other channels: {channel} has no build of it that fits",
    "channel-added": "{0} is added to the channels",
    "built-for-numpy-1": _CAPPED + "{needed_by} was built for NumPy 1",
    "needs-old-mkl": _CAPPED + "later MKL lacks a symbol that {needed_by} imports",
    "builds-with-old-setuptools": _CAPPED
    + "{needed_by}'s cpp_extension imports what later ones took out of pkg_resources",
    "imports-pkg-resources": _CAPPED + "{needed_by} imports pkg_resources, which later ones lack",
    "extension-needs-torch": _CAPPED + "{needed_by} was built for that",
    "extension-predates-torch": _CAPPED
    + "{needed_by} is compiled against torch, and came before any later one",
    "extension-for-torch": _CAPPED + "the others were not built for {needed_by} on this device",
    "extension-from-conda": "{0} is taken from conda-forge: its wheel was not built for conda's torch",
    "extension-from-index": "{0} is taken from torch's index: PyPI's wheel was not built for this torch",
    "prebuilt": "{0} {version} is prebuilt for this torch, from {host}",
    "prebuilt-by-conda": "{0} {version} is conda-forge's build for this torch",
    "prebuilt-earlier": "{0} {newer} is out, but is not prebuilt for this torch: to compile it, ask for "
    "{0}=={newer}",
    "no-prebuilt": "no prebuilt {0} goes with this target's torch and Python",
    "source-unreachable": "{host} could not be reached, so its wheels of {0} were not considered: "
    "`envkit lock --update` looks again",
    "only-placeholder": "PyPI's {0} is only an empty placeholder",
    "not-for-this-machine": "{0} is made only for {selector}, so it may neither build nor load here",
    "torch-for-extensions": "torch is held at {0} for prebuilt {extensions}",
    "held-by-rule": "{0} is held at {version}, not {newer}, because {causes}",
    "companion": "{0} is there for {needed_by}, which needs it and does not say so",
    "companion-missing": "{needed_by} needs {0} for part of its work, but none fits this target and manifest",
    "later-ignore": _CAPPED + "later releases ignore {needed_by}, and what they use instead cannot be had",
    "bound-under-extra": _CAPPED + "{needed_by} states that under an extra",
    "later-need-other-torch": _CAPPED + "later releases rule out {needed_by} under an extra",
    "later-fail-with-torch": _CAPPED + "later releases fail with {needed_by}",
    "fails-with-torch": "{0} {version} is known to fail with torch {torch}, but other lines rule out {works}",
    "cap-unmet": "{needed_by} needs {0}, which other lines rule out, so it may not load",
    "too-large-to-examine": "{0} is too large to examine while locking, so only the proof can tell "
    "whether it loads with the locked torch, NumPy and setuptools",
    "extension-age-unknown": "{0} is compiled against torch, and no upload date tells which release, "
    "so it may not load",
    "stand-in": "{winner} stands in for {0}: they install the same files",
    "excluded-line": "{0} is left out: it is under exclude",
    "fit-unknown": "envkit does not know which GPUs and driver torch {0} needs, so the fit is unchecked",
    "needs-nvcc": "building {0} takes a C++ compiler and the nvcc of CUDA {cuda}; {gpus}",
    "compiled-with-nvcc": "{0} is compiled with nvcc {nvcc}, which is locked as a build tool; {gpus}",
    "compiled-with-gcc": "{0} is compiled with gcc {gcc}, which is locked as a build tool",
    "no-build-tools": "the channels have no compilers for {0}, so the machine's own are used",
    "nvcc-at-run-time": "nvcc and g++ are added for {0}, whose kernels are compiled as they run",
    "no-nvcc-at-run-time": "{0} will call nvcc, and none for CUDA {cuda} can be locked: each node needs one",
    "gcc-at-run-time": "gcc is added for {0}, whose Triton kernels need a C compiler as they run",
    "no-gcc-at-run-time": "{0} will call gcc through Triton, and none can be locked: each node needs one",
    "cuda-differs": "conda's packages are for CUDA {0} and torch is for {cuda}, so they may clash",
    "needs-compiler": "building {0} takes a C++ compiler",
    "wheel-for-newer-system": '{0} {version} has a wheel for a target with {setting}: "{value}"',
    "other-blas": "conda's BLAS is {0}: " + _OPENMP,
    "blas-left-out": "{0} is left out: " + _OPENMP,
    "two-openmps": "{0} cannot do without it, but " + _OPENMP,
    "python-for-wheels": "Python is chosen so that the pinned packages have wheels",
    "earlier-wheel": "{0} is held at {version}: {newer} has no wheel for this target",
    "years-older": "{0} {version} is years older than {newer}: "
    "to see what rules that out, ask for {0}>={newer}",
    "newest-needs": "{0} needs {needs}, and the manifest asks for {line}",
    "waiting": "{0} {version} is out, but the cooldown holds it until {until}",
    "exempt-but-unfit": "{0} {version} is exempt from the cooldown but does not fit, as when its needs are "
    "still waiting: ask for {0}>={version}, and the error says what else it takes",
    "undated-source": "{0} gives no upload times, so the cooldown does not cover its packages",
    "page-of-links": "the cooldown does not cover the files from {0}, which a page of links lists",
    "yanked": "{0} {version} is yanked: {reason}",
    "real-name": "{0} is taken under its own name, {name}",
    "requirements-unknown": "{0} cannot state all its requirements until it is built: list them too",
    "local-path": "{0} is a local path, which other installers of this lock will skip",
    "editable": "{0} is editable, which other installers of this lock will not honour",
    "built-from-source": "{0} {version} is built from source when it is installed",
}
_RELAXATIONS = {
    "dropped": "dropped {0}: no release of it installs on {platform}",
    "dropped-channel": "dropped channel {0}: the server does not have it",
    "dropped-foreign": "dropped packages of another platform or toolchain: {0}",
    "dropped-builds": "dropped the build strings of: {0}",
    "dropped-paths": "dropped the paths, on conda's builders, of: {0}",
    "relaxed": "relaxed {0} to {version}",
    "relaxed-build": "relaxed {0} to {version} in any build",
    "relaxed-to-pypi": "relaxed conda's {0} to PyPI's {version}: conda has none that fits on {platform}",
}
# Only `lock --verbose` shows these.
_ROUNDS = {
    "needed-by-others": "another package needs {0}, so it is taken from the target's source",
    "another-index": "no torch of that index will do, so the one with {0} is tried",
    "every-source": "no torch of PyPI's will do, so the PyTorch index is asked too",
    "better-torch": "{found} will do, but {0} would be better",
    "falling-back": "{0} cannot be reached, so conda-forge's torch is tried",
    "cap-lifted": "the chosen torch does not need {0}",
    "extra-of-conda": "an extra of conda's {0} is asked for, so its requirements are read",
    "wheels-need": "pip's packages need {0} {version}, which is not conda's choice",
    "conda-bound": "conda is asked for {0} {range}",
    "no-longer-condas": "conda no longer installs {0}",
    "free-threaded": "Python {0} is free-threaded, so it takes wheels of its own",
    "cause-gone": "{needed_by} is no longer locked, so {0} is dropped",
    "extension-found": "{0} is needed, so torch is chosen again with it in view",
    "extension-gone": "{0} is no longer needed, so torch is chosen again without it",
    "prebuilt-for": "{0} may be prebuilt for torch {torch}",
    "probing": "its extra rules out this {other}, so {0} is asked for to find a release that does not",
    "named-comes-first": "a later release was passed over, so {0} is tried",
    "wheel-comes-first": "only a years-old source release fits, so {0} is tried",
    "cuda-version-kept": "a conda package goes by it, so {0} is kept",
    "cuda-follows-torch": "conda's CUDA differs from torch's, so {0} is tried",
    "compiler-tried": "code is to be compiled, so it is solved again with {0}",
    "follows-torch": "torch has moved, so {0} is not held at its pin",
    "more-pythons": "conda has no solution, so Python may be {0}",
    "build-with-old-setuptools": "a build needs pkg_resources, so it gets an older setuptools",
    "build-with-torch": "a build asks for torch, so it may download one",
    "read-not-built": "{0} cannot be built here, so its requirements are read from its files",
}
# Why one target is behind the others in a package.
_DIFFERENCES = {
    "own-line": "its line is {0}",
    "needed-by": "{0} needs {name} {range}",
    "kept-pin": "its lock keeps that pin; `envkit lock --update {0}` takes the newest that fits",
    "nothing-newer": "{0} has nothing newer for its platform and Python {python}",
}
TEMPLATES = _DIFFERENCES | _SOURCE_OF_TORCH | _HELD_BACK | _DEPARTURES | _RELAXATIONS | _ROUNDS


def _objection(values: dict[str, Any]) -> str:
    return str(Objection(**{**values, "shortfalls": [Shortfall(**each) for each in values["shortfalls"]]}))


def shown_time(moment: str) -> str:
    """Return an ISO 8601 time in UTC for printing, to the minute."""
    return f"{moment[:10]} {moment[11:16]} UTC"


def _bound(specifier: str) -> str:
    """Put a range into words, as "below 2" for <2 and "at 2.4" for ==2.4.*."""
    if specifier.startswith("<") and specifier[1:2].isdigit() and "," not in specifier:
        return f"below {specifier[1:]}"
    return f"at {specifier[2:].removesuffix('.*')}" if specifier.startswith("==") else f"to {specifier}"


# For data that is not plain text.
_PARTS: dict[str, Callable[[Any], str]] = {
    "shortfalls": lambda found: (
        " and ".join(str(Shortfall(**each)) for each in found) or "does not suit the target"
    ),
    "objections": lambda found: "; ".join(map(_objection, found)),
    "holders": lambda found: "; ".join(f"{name} needs {requirement}" for name, requirement in found),
    "bound": _bound,
    "extensions": ", ".join,
    "causes": lambda found: "; ".join(worded(Note(**each)) for each in found),
    "gpus": lambda gpus: (
        f"it gets kernels for {', '.join(gpus)}" if gpus else "name the target's `gpu` to build for it alone"
    ),
    "until": shown_time,
    "reason": lambda text: text or "its index gives no reason",
    "limit": lambda day: f" up to {day}" if day else "",
    "kind": lambda kind: {"mps": "Mac", "cpu": "CPU"}.get(kind, kind),
}


def worded(note: Note) -> str:
    """Return the sentence for a note."""
    try:
        parts = {key: _PARTS.get(key, str)(value) for key, value in note.data.items()}
        return TEMPLATES[note.code].format(note.subject, **parts)
    except (LookupError, TypeError, ValueError):  # a later envkit may write codes that this one lacks
        return f"{note.code}: {note.subject}"


def worded_all(notes: Iterable[Note]) -> list[str]:
    """Return the notes' sentences, sorted and without repeats."""
    return sorted(set(map(worded, notes)))
