"""Recognise a torch that loads, and then computes wrongly or not at all."""

from collections.abc import Iterator

from envkit.proof.collect import MPS_FALLBACK
from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.fit import NOT_ON_MPS
from envkit.proof.loading.model import LOADING_PREFIXES
from envkit.proof.report import UNRECOGNISED, Finding
from envkit.wording import a_few

_NOT_ARITHMETIC = ("lock", "family", "device.build", "mps.fallback", "trainer.n_gpu")
_PLACEMENT = (".placement", "trainer.device")


def wrong_results(evidence: Evidence) -> Iterator[Finding]:
    """Report checks whose numbers differ from the reference."""
    wrong = [
        check.name
        for check in evidence.failures
        if check.figure is not None
        and check.name not in _NOT_ARITHMETIC
        and not check.name.endswith(_PLACEMENT)
    ]
    if not wrong:
        return
    device = evidence.device.get("id", "cpu")
    fix = f"# Try another release:\n{fixes.upgrade(evidence)}"
    if device == "cpu":
        fix = f"# Rule out changed files:\n{fixes.reinstall(evidence)}\n{fix}"
    yield Finding(
        "wrong-results",
        "error",
        f"torch runs on {device} without error, but its results are wrong",
        f"{a_few(wrong, 6)} disagree{'' if wrong[1:] else 's'} with "
        "the reference. Do not train here. If a later release fails too, send PyTorch the output of "
        "`envkit doctor --markdown`.",
        fix,
    )


def misplaced(evidence: Evidence) -> Iterator[Finding]:
    """Report work that was meant for the device and ran elsewhere."""
    elsewhere = [c.name for c in evidence.failures if c.name.endswith(_PLACEMENT) and c.figure is not None]
    elsewhere += [check.name for check in evidence.failures if check.cause == "misplaced"]
    if elsewhere:
        yield Finding(
            "misplaced",
            "error",
            f"work meant for {evidence.device.get('id')} ran elsewhere",
            f"See {', '.join(elsewhere)}. Something here overrides the choice of device: a sitecustomize or "
            ".pth file, a patched torch, or ACCELERATE_USE_CPU.",
            fixes.reinstall(evidence),
        )


def mps_operator(evidence: Evidence) -> Iterator[Finding]:
    """Report an operator that MPS lacks, whether it failed or fell back to the CPU."""
    refused = evidence.said(NOT_ON_MPS)
    if refused:
        yield Finding(
            "mps-operator",
            "error",
            f"MPS has no {refused[1]}",
            f"With {MPS_FALLBACK}=1 it would run on the CPU, slowly. Later releases cover more.",
            fixes.upgrade(evidence),
        )
    elif evidence.fallbacks:
        yield Finding(
            "mps-fallback",
            "error" if evidence.failure("mps.fallback") else "warning",
            f"{', '.join(dict.fromkeys(evidence.fallbacks))} fell back from MPS to the CPU",
            "Results stay right, but it is slow. torch names only the first such operator; with "
            "--no-fallback each check fails on its own first one. Later releases cover more.",
            fixes.upgrade(evidence),
        )


def short_of_memory(evidence: Evidence) -> Iterator[Finding]:
    """Report too little shared memory, or a GPU that is full."""
    if evidence.said(r"insufficient shared memory|No space left on device.*torch_|unable to allocate shared"):
        yield Finding(
            "shared-memory",
            "error",
            "shared memory is too small for DataLoader workers",
            "Containers get 64 MB of /dev/shm by default.",
            "# Start the container with --shm-size=2g or --ipc=host. To see what there is:\ndf -h /dev/shm",
        )
    if evidence.said(r"(CUDA|HIP|XPU|MPS backend)( error:)? out of memory|busy or unavailable"):
        yield Finding(
            "gpu-busy",
            "error",
            "the GPU is full or taken",
            "The checks need only a few megabytes beyond torch's own start-up, so another program holds it.",
            "# Wait for that program, or pick another GPU:\nenvkit verify --device cuda:1",
        )


def unrecognised(evidence: Evidence) -> Iterator[Finding]:
    """Report the first failure, for use when no rule explains any.

    A user's script needs no finding, and a package that does not load has its own.
    """
    failed = next(
        (c for c in evidence.failures if not c.name.startswith(("script.", *LOADING_PREFIXES))), None
    )
    if not failed:
        return
    fix = f"# Rule out changed or missing files:\n{fixes.reinstall(evidence)}"
    if failed.name == "python" and not evidence.runtime.lock:
        fix = "# Pass --python for another environment, or make one:\nenvkit create"
    if failed.cause == "hung":
        fix = f"# If the machine is only slow, raise --timeout.\n{fix}"
    problem = f"{failed.name} failed, in a way that matches no known problem"
    yield Finding(UNRECOGNISED, "error", problem, failed.detail, fix)


RULES = (mps_operator, short_of_memory, misplaced, wrong_results)
