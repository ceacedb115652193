"""Recognise packages that are absent, hidden, replaced, or not made for each other."""

from collections.abc import Iterator
from pathlib import Path

from envkit import advice, breakages
from envkit.proof import fit
from envkit.proof.evidence import Evidence, same_release
from envkit.proof.findings import fixes
from envkit.proof.report import Finding
from envkit.targets import facts


def old_python(evidence: Evidence) -> Iterator[Finding]:
    """Report a Python that is too old to run the checks."""
    if any(check.cause == "old-python" for check in evidence.failures):
        why = "envkit's checks need Python 3.7 or later."
        fix = "# Make an environment with a later one:\nenvkit create"
        yield Finding("old-python", "error", "this Python is too old to check", why, fix)


def torch_missing(evidence: Evidence) -> Iterator[Finding]:
    """Report that an environment which is not envkit's has no torch."""
    if "packages" in evidence.facts and not evidence.torch and not evidence.runtime.lock:
        yield Finding(
            "torch-missing",
            "error",
            "torch is not installed",
            f"{evidence.runtime.python} finds no torch.",
            "# Pass --python for another environment, or make one:\nenvkit create",
        )


def hidden_pth_files(evidence: Evidence) -> Iterator[Finding]:
    """Report .pth files that Python skips because macOS marked them hidden (python/cpython#148121)."""
    if files := [Path(file) for file in evidence.facts.get("hidden_pth", [])]:
        unhide = fixes.command(evidence, "chflags", "-R", "nohidden", str(files[0].parent))
        yield Finding(
            "hidden-pth",
            "warning",
            f"Python skips {', '.join(file.name for file in files)}, which macOS has marked hidden",
            "iCloud does that to files in dot-folders. Editable packages are then not found.",
            f"{unhide}\n# To keep it from coming back, set ENVKIT_ENVS_DIR to a folder outside iCloud.",
        )


def drift(evidence: Evidence) -> Iterator[Finding]:
    """Report that the installed torch family differs from the lock's."""
    if problems := fit.drift(evidence, count_outside=not evidence.runtime.environ.get("PYTHONPATH")):
        yield Finding(
            "drift",
            "error",
            "the environment no longer holds the locked torch family",
            f"{'; '.join(problems)}. A later `pip install` does this, as pip does not read the lock.",
            f"# Install your own code with --no-deps from now on, or list it in {advice.manifest()}.\n"
            + fixes.reinstall(evidence),
        )


def two_torches(evidence: Evidence) -> Iterator[Finding]:
    """Report a torch whose files were installed over another, whose record remains."""
    torch = evidence.torch
    if not torch or evidence.runtime.lock:
        return
    claims = {f"conda's {torch.conda['version']}": torch.conda["version"]} if torch.conda else {}
    claims |= {f"{r['installer'] or 'an installer'}'s {r['version']}": r["version"] for r in torch.records}
    stale = [claim for claim, version in claims.items() if not same_release(version, torch.version)]
    if not stale and torch.replaced_by_wheel:
        stale = list(claims)[:1]
    if stale:
        yield Finding(
            "two-torches",
            "error" if evidence.failures else "warning",
            "one torch was installed over another",
            f"The files are {torch.version}, but {' and '.join(stale)} is also recorded. "
            "A `pip install` of a package that needs torch does this.",
            "# Install your own code with --no-deps from now on.\n" + fixes.reinstall(evidence),
        )


def family_mismatch(evidence: Evidence) -> Iterator[Finding]:
    """Report a torchvision or torchaudio that was built for another torch."""
    reasons = fit.misfits(evidence)
    symptom = evidence.said(
        r"operator torchvision::\w+ does not exist|Couldn't load custom C\+\+ ops"
        r"|Could not run 'torchvision::\w+' with arguments from the '(?!MPS|XPU)\w+' backend"
        r"|PyTorch and (?:torchvision|TorchAudio) were compiled with different CUDA[ \w]*"
        r"|(?:torchvision|torchaudio)\S*: undefined symbol"
    )
    if not reasons and not symptom:
        return
    in_symptom = "torchaudio" if symptom and "torchaudio" in symptom[0].lower() else "torchvision"
    names = " and ".join(reasons) or in_symptom
    cause = "; ".join(reasons.values()) or f"{names} was compiled for another build of torch"
    fix = fixes.reinstall(evidence)
    if evidence.runtime.lock:
        fix = fixes.through_manifest(
            evidence, f"take torch and {names} from one source, at matching releases"
        )
    elif fixes.reinstall_index(evidence) and evidence.torch:
        fix += _from_pypi_instead(evidence, evidence.torch.release)
    yield Finding(
        "family-mismatch",
        "error",
        f"mismatch between torch and {names}",
        cause + (f". Hence: {symptom[0]}." if symptom else ".") + " They must all come from one index.",
        fix,
    )


def _from_pypi_instead(evidence: Evidence, release: str) -> str:
    """Return a second fix that needs no PyTorch index, where PyPI has such a build."""
    if "dev" in release or facts.accelerator_of(evidence.variant) not in ("cpu", "cuda"):
        return ""
    reinstall = fixes.pip(evidence, "--force-reinstall", f"torch=={release}", *fixes.companions(evidence))
    return f"\n# If that index is out of reach, take them all from PyPI:\n{reinstall}"


def numpy_2(evidence: Evidence) -> Iterator[Finding]:
    """Report NumPy 2 beside a torch, or another package, that was compiled for NumPy 1."""
    torch, numpy = evidence.torch, evidence.packages.get("numpy")
    if not torch or not numpy or facts.numbers(numpy.release) < (2,):
        return
    breakage, system = breakages.named("numpy-2-abi"), evidence.host.platform.partition("-")[0]
    too_old = breakage.affects_torch(torch.release, system)
    # conda-forge rebuilt some old releases for NumPy 2, so a round trip that worked has the last word.
    works = any(check.name == "numpy.round-trip" and check.status == "passed" for check in evidence.checks)
    if (too_old and not works) or evidence.said(breakage.pattern):
        install = fixes.conda if evidence.runtime.lock or numpy.from_conda else fixes.pip
        built = f"torch {torch.release}" if too_old else "A package here"
        yield Finding(
            "numpy-2",
            "error",
            f"NumPy {numpy.release} is too new",
            f"{built} was compiled for NumPy 1, so .numpy() and from_numpy() fail. "
            f"torch works with NumPy 2 from {breakage.first_fixed_torch(system)}.",
            install(evidence, breakage.requirement),
        )


def missing_module(evidence: Evidence) -> Iterator[Finding]:
    """Report that torch or torchvision fails to import for lack of a module."""
    imports = [check for check in evidence.failures if check.name in ("torch.import", "torchvision.import")]
    for check in imports:
        if check.detail.startswith("ModuleNotFoundError") and evidence.torch:
            yield Finding(
                "missing-module",
                "error",
                f"part of {check.name.partition('.')[0]}, or of what it needs, is missing",
                f"{check.detail}. An interrupted install, or one with --no-deps, leaves this.",
                fixes.reinstall(evidence),
            )


RULES = (
    old_python,
    torch_missing,
    hidden_pth_files,
    drift,
    two_torches,
    family_mismatch,
    numpy_2,
    missing_module,
)
