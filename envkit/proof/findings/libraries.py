"""Recognise native libraries that clash, are too old, or hide the environment's own."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from envkit import breakages
from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.loading import symptoms
from envkit.proof.report import Finding
from envkit.wording import a_few

# The driver's libraries, libcuda and libnvidia-*, are rightly the system's.
_SHADOWABLE = re.compile(
    r"lib(torch|c10|cudnn|cublas|cudart|cufft|curand|cusolver|cusparse|cupti|nccl|nvJitLink|nvrtc|nvshmem"
    r"|amdhip|hipblas|rocblas|MIOpen|rccl|sycl|mkl|i?omp|gomp|stdc\+\+).*\.so(\.\d+)?"
)
_WRONG_LIBRARY = "undefined symbol|CUDNN_STATUS|cuDNN version incompat|CUBLAS_STATUS"


def duplicate_openmp(evidence: Evidence) -> Iterator[Finding]:
    """Report two OpenMP runtimes in one process, or the variable that hides such a clash."""
    clash = evidence.said(symptoms.TWO_OPENMP_RUNTIMES)
    hidden = evidence.runtime.environ.get("KMP_DUPLICATE_LIB_OK", "").lower() in ("true", "1", "yes", "on")
    if clash:
        numpy = evidence.packages.get("numpy")
        if evidence.runtime.lock or (numpy and numpy.from_conda):
            mac = evidence.host.platform.startswith("osx")
            fix = fixes.conda(evidence, "libblas=*=*accelerate" if mac else "libblas=*=*openblas")
        else:
            fix = fixes.pip(evidence, "--force-reinstall", "numpy")
        yield Finding(
            "duplicate-openmp",
            "error",
            "two OpenMP runtimes are loaded",
            f"torch brings one and NumPy's BLAS another ({clash[1]} and {clash[2]}). Use a BLAS without "
            "OpenMP. Never set KMP_DUPLICATE_LIB_OK, which trades the abort for wrong results.",
            fix,
        )
    elif hidden:
        yield Finding(
            "openmp-check-off",
            "warning",
            "KMP_DUPLICATE_LIB_OK is set",
            "It hides a clash of two OpenMP runtimes, which can then crash or give wrong results.",
            fixes.unset(evidence, "KMP_DUPLICATE_LIB_OK"),
        )


def mkl_too_new(evidence: Evidence) -> Iterator[Finding]:
    """Report an MKL that lacks a symbol which this torch imports."""
    breakage = breakages.named("mkl-jit-symbols")
    if evidence.said(breakage.pattern):
        yield Finding(
            "mkl-too-new",
            "error",
            "MKL is too new for this torch",
            "The pytorch channel's builds need iJIT_NotifyEvent, which MKL 2024.1 dropped.",
            fixes.conda(evidence, breakage.requirement),
        )


def old_libstdcxx(evidence: Evidence) -> Iterator[Finding]:
    """Report a libstdc++ that is older than a package needs."""
    missing = evidence.said(
        r"(\S*libstdc\+\+\.so\.6): version .((?:GLIBCXX|CXXABI)_[\d.]+). not found", by_any_package=True
    )
    if not missing:
        return
    own = Path(fixes.prefix(evidence), "lib", "libstdc++.so.6")
    if own.exists() and Path(missing[1]).resolve() != own.resolve():
        cause = "A wheel loaded it before the environment's newer one, so the order of imports decides."
        preload = fixes.command(evidence, "export", f"LD_PRELOAD={own}")
        # Environments that today's envkit installs load their own as Python starts.
        fix = fixes.reinstall(evidence) if evidence.runtime.lock else preload
    elif Path(fixes.prefix(evidence), "conda-meta").is_dir():
        cause, fix = "The environment has no newer one.", fixes.conda(evidence, "libstdcxx")
    else:
        cause = "The system's is older than a package here needs."
        fix = "# A conda environment brings its own libstdc++:\nenvkit create"
    yield Finding("old-libstdcxx", "error", f"libstdc++ lacks {missing[2]}", f"{missing[1]}: {cause}", fix)


def missing_dll(evidence: Evidence) -> Iterator[Finding]:
    """Report a DLL of torch's that Windows cannot load."""
    failed = evidence.said(r'WinError (?:126|1114)\].*?Error loading "(?:[^"]*\\)?([^"\\]+)"')
    if not failed:
        return
    warning = "Never take a DLL from a download site."
    if failed[1] == "fbgemm.dll":
        cause = f"It needs the OpenMP runtime libomp140.x86_64.dll, which torch 2.4.0 left out. {warning}"
        fix = fixes.upgrade(evidence, "2.4.1")
    else:
        cause = f"Most often Microsoft's Visual C++ runtime is absent or old. {warning}"
        fix = "winget install Microsoft.VCRedist.2015+.x64"
    yield Finding("missing-dll", "error", f"Windows cannot load {failed[1]}", cause, fix)


def executable_stack(evidence: Evidence) -> Iterator[Finding]:
    """Report a library that a recent glibc refuses, because it asks for an executable stack."""
    if refused := evidence.said(r"(\S+): cannot enable executable stack as shared object requires"):
        library = Path(evidence.torch.folder, "lib", refused[1]) if evidence.torch else Path(refused[1])
        patch = fixes.command(evidence, "patchelf", "--clear-execstack", str(library))
        keep = "" if evidence.runtime.lock else f"\n# Or keep this release, and clear the flag:\n{patch}"
        yield Finding(
            "executable-stack",
            "error",
            f"{library.name} asks for an executable stack",
            "glibc 2.41 and later refuse to load such a library. Later builds of torch do not ask.",
            fixes.upgrade(evidence) + keep,
        )


def missing_library(evidence: Evidence) -> Iterator[Finding]:
    """Report a shared library without which torch does not import."""
    missing = evidence.said(symptoms.ABSENT_LIBRARY)
    if missing and evidence.failure("torch.import"):
        yield Finding(
            "missing-library",
            "error",
            f"torch cannot find {symptoms.absent_library(missing[0])}",
            "It, or the package that holds it, was removed or never installed.",
            fixes.reinstall(evidence),
        )


def shadowed(evidence: Evidence) -> Iterator[Finding]:
    """Report each folder on LD_LIBRARY_PATH that holds other copies of the environment's libraries."""
    listed = [folder for folder in evidence.runtime.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    if not listed or not evidence.torch:
        return
    prefix, site = Path(fixes.prefix(evidence)).resolve(), Path(evidence.torch.folder).parent
    homes = [site / "torch" / "lib", *site.glob("nvidia/*/lib"), prefix / "lib"]
    own = {name: home / name for home in reversed(homes) for name in _libraries(home)}
    culprits: dict[str, list[str]] = {}
    for folder in listed:
        for name in _libraries(Path(folder)):
            # The loader takes the first that it finds.
            ours = own.pop(name, None)
            if ours and ours.resolve() != Path(folder, name).resolve():
                culprits.setdefault(folder, []).append(name)
    kept = ":".join(folder for folder in listed if folder not in culprits)
    has_crashed = any(check.cause == "crashed" for check in evidence.failures)
    for folder, names in culprits.items():
        paths = (re.escape(f"{Path(folder)}/{name}") for name in names)
        blamed = (
            evidence.failure("torch.import")
            or has_crashed
            or evidence.said("|".join([*paths, _WRONG_LIBRARY]))
        )
        yield Finding(
            "shadowed-libraries",
            "error" if blamed else "warning",
            f"LD_LIBRARY_PATH shadows the environment's {names[0]}",
            f"{folder} holds {a_few(names, 6)}, which can load in place of those that torch was built with.",
            fixes.command(evidence, "export", f"LD_LIBRARY_PATH={kept}") if kept else "unset LD_LIBRARY_PATH",
        )


def _libraries(folder: Path) -> list[str]:
    """Return the names of the folder's libraries that could replace one of torch's."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return []
    return sorted(path.name for path in folder.glob("lib*.so*") if _SHADOWABLE.fullmatch(path.name))


RULES = (
    shadowed,
    duplicate_openmp,
    mkl_too_new,
    old_libstdcxx,
    missing_dll,
    executable_stack,
    missing_library,
)
