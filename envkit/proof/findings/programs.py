"""Recognise the programs that a package calls when it is used, and that this machine lacks."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.report import Finding
from envkit.targets import facts


def absent_programs(evidence: Evidence) -> Iterator[Finding]:
    """Report each program that a package which was asked for only wraps, and that is not on PATH."""
    asked = {
        name
        for each in evidence.facts.get("wanted", [])
        if not each.get("is_skipped")
        for name in each["aliases"]
    }
    for program, entry in facts.load_data(Path(__file__).with_name("programs.yml")).items():
        callers = sorted(asked.intersection(entry["called_by"]))
        if callers and not _is_on_path(evidence, program):
            yield Finding(
                "absent-program",
                "warning",
                f"{' and '.join(callers)} will call {program}, which is not installed",
                f"conda-forge's {entry['conda']} brings it.",
                fixes.conda(evidence, entry["conda"]),
            )


def absent_compiler(evidence: Evidence) -> Iterator[Finding]:
    """Report that torch.compile has no compiler. It needs C++ for the CPU, and C for Triton's launchers."""
    torch, kind = evidence.torch, evidence.device.get("id", "").partition(":")[0]
    if not torch or facts.numbers(torch.release) < (2,) or kind in ("", "mps"):
        return
    environ, system = evidence.runtime.environ, evidence.host.platform.partition("-")[0]
    if kind == "cpu":
        compilers = [environ.get("CXX") or {"win": "cl", "osx": "clang++"}.get(system, "g++")]
    else:
        compilers = [environ["CC"]] if environ.get("CC") else ["cl" if system == "win" else "gcc", "clang"]
    if any(_is_on_path(evidence, name) for name in compilers):
        return
    fix = fixes.conda(evidence, "cxx-compiler")
    if variable := next((name for name in ("CXX", "CC") if environ.get(name) == compilers[0]), None):
        fix = (
            f"# {variable} names that program:\n{fixes.unset(evidence, variable)}\n# If none is left:\n{fix}"
        )
    elif system == "win":
        fix = "# Install Visual Studio's Build Tools for C++, which cxx-compiler then finds.\n" + fix
    cause = f"It calls {compilers[0]}, which is not on PATH. conda-forge's cxx-compiler brings one."
    yield Finding("absent-compiler", "warning", "torch.compile has no compiler", cause, fix)


def _is_on_path(evidence: Evidence, program: str) -> bool:
    """Return whether the environment can run the program. It may have options, as in `CC="gcc -m64"`."""
    path = evidence.runtime.environ.get("PATH", "")
    return any(shutil.which(name, path=path) for name in (program, program.partition(" ")[0]))


RULES = (absent_programs, absent_compiler)
