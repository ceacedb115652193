"""Recognise a build, a driver and a GPU that do not go together."""

import re
from collections.abc import Iterator

from envkit.proof import fit
from envkit.proof.devices import VISIBLE_GPUS
from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.report import Finding, Severity
from envkit.targets import facts
from envkit.targets.target import device_of

# Cards of one generation run the kernels of its flagship.
_SIBLINGS = {"gfx103": "10.3.0", "gfx110": "11.0.0", "gfx115": "11.0.0"}


def _severity(evidence: Evidence) -> Severity:
    """Return how serious a GPU problem is: only a warning if nothing failed, or the run was for the CPU."""
    return "error" if evidence.wanted_kind != "cpu" and evidence.failures else "warning"


def rosetta(evidence: Evidence) -> Iterator[Finding]:
    """Report an Intel Python on Apple silicon."""
    # The environment's Python counts, not the one that envkit runs on.
    if evidence.host.platform == "osx-arm64" and evidence.facts.get("python", {}).get("machine") == "x86_64":
        yield Finding(
            "rosetta",
            _severity(evidence),
            "this is an Intel Python on Apple silicon",
            "Under Rosetta it installs Intel packages: torch stops at 2.2.2, and MPS may be missing.",
            "envkit create --target m1",
        )


def wrong_build(evidence: Evidence) -> Iterator[Finding]:
    """Report a torch that was built for the CPU, or for another kind of GPU than the machine has."""
    gpus, built_for = evidence.wanted_gpus, facts.accelerator_of(evidence.variant)
    if not evidence.torch or not gpus or evidence.wanted_kind == "mps":
        return
    if all(gpu.accelerator != built_for for gpu in gpus) and evidence.device.get("id", "cpu") == "cpu":
        windows = " PyPI's Windows wheels are CPU only." if fixes.on_windows(evidence) else ""
        yield Finding(
            "cpu-build" if built_for == "cpu" else "wrong-build",
            _severity(evidence),
            f"torch is a {evidence.variant} build, which cannot use the {gpus[0].name}",
            f"torch {evidence.torch.version} has no {gpus[0].accelerator} support.{windows} "
            "If the CPU is what you meant, pass --device cpu.",
            fixes.fitting_build(evidence, gpus[0]),
        )


def old_driver(evidence: Evidence) -> Iterator[Finding]:
    """Report an NVIDIA driver that is too old for torch's CUDA."""
    gpus = evidence.host.gpus_for("cuda")
    said = evidence.said(r"driver on your system is too old|driver version is insufficient")
    if reason := _reason(evidence, "driver", said):
        floor = facts.minimum_driver(evidence.variant, evidence.host.platform)
        fix = f"# Update the driver to {floor} or later." if floor else "# Update the driver."
        if gpus:
            fix += f"\n# Or keep the driver, and change the build:\n{fixes.fitting_build(evidence, gpus[0])}"
        yield Finding(
            "old-driver",
            _severity(evidence),
            "the NVIDIA driver is too old for this torch",
            f"{reason} Programs that only ask is_available() then run on the CPU, unannounced.",
            fix,
        )


def no_kernels(evidence: Evidence) -> Iterator[Finding]:
    """Report a torch that has no code for the GPU's architecture."""
    accelerator = facts.accelerator_of(evidence.variant)
    said = evidence.said(r"no kernel image is available|invalid device function|hipErrorNoBinaryForGpu")
    reason = _reason(evidence, "kernels", said)
    if not reason:
        return
    gpus = evidence.host.gpus_for(accelerator)
    fix = fixes.fitting_build(evidence, gpus[0]) if gpus else fixes.upgrade(evidence)
    for architecture in fit.gpu_architectures(evidence)[:1]:
        if override := _SIBLINGS.get(architecture[:-1]):
            fix += f"\n# Or run a sibling card's kernels:\nexport HSA_OVERRIDE_GFX_VERSION={override}"
    yield Finding(
        "no-kernels",
        _severity(evidence),
        f"this torch has no kernels for the {gpus[0].name if gpus else 'GPU'}",
        f"{reason} is_available() is true all the same.",
        fix,
    )


def gpu_absent(evidence: Evidence) -> Iterator[Finding]:
    """Note that only the CPU was checked, because the machine has no GPU for this build."""
    accelerator, host = facts.accelerator_of(evidence.variant), evidence.host
    if accelerator in ("", "cpu") or host.gpus_for(accelerator) or evidence.device.get("id") != "cpu":
        return
    lock = evidence.runtime.lock
    if lock and lock.target.device == "cpu":
        return  # with `source: pypi`, the CUDA build is meant for the CPU
    if lock:
        where = ["--target", lock.target.name]
    else:
        where = ["--python", str(evidence.runtime.python), "--device", device_of(accelerator)]
    again = fixes.command(evidence, "envkit", "verify", *where)
    place, fix = "This looks like a login node", f"srun --gpus 1 {again}"
    if not host.login_node:
        place = f"No {accelerator} GPU or driver was found"
        fix = f"# On a machine with the GPU and its driver:\n{again}"
    yield Finding(
        "gpu-absent",
        "note",
        f"torch is a {evidence.variant} build, and this machine has no GPU for it",
        " ".join([f"{place}, so only the CPU could be checked.", *(f"{probe}." for probe in host.unknown)]),
        fix,
    )


def login_node(evidence: Evidence) -> Iterator[Finding]:
    """Note that conda took a CPU build on a cluster's login node, where it saw no driver."""
    torch = evidence.torch
    if evidence.host.login_node and torch and torch.from_conda and evidence.variant == "cpu":
        yield Finding(
            "login-node",
            "note",
            "conda chose a CPU build, and this looks like a login node",
            "conda takes a GPU build only where it sees a driver (__cuda). envkit installs one anywhere.",
            "envkit create --target linux-cuda\nsrun --gpus 1 envkit verify",
        )


def probe_crashed(evidence: Evidence) -> Iterator[Finding]:
    """Report that Python crashed or hung as soon as torch asked for the GPU."""
    failed = evidence.failure("device")
    if failed and failed.cause in ("crashed", "hung", "exited") and evidence.wanted_kind != "cpu":
        tool = {"xpu": "xpu-smi discovery", "mps": "softwareupdate --list"}.get(evidence.wanted_kind)
        tool = tool or ("rocminfo" if evidence.variant.startswith("rocm") else "nvidia-smi")
        yield Finding(
            "probe-crashed",
            "error",
            f"merely asking for {evidence.wanted_kind} brings Python down",
            f"The process {failed.detail}. The fault is in the GPU's driver or runtime, below torch.",
            f"# Update the GPU driver and restart. This shows its state:\n{tool}",
        )


def gpu_unusable(evidence: Evidence) -> Iterator[Finding]:
    """Report a GPU that the machine has and torch does not see, if no rule above explains that."""
    failed, kind = evidence.failure("device"), evidence.wanted_kind
    explained = (rosetta, wrong_build, old_driver)
    if not failed or failed.cause != "unusable-device" or any(list(r(evidence)) for r in explained):
        return
    environ = evidence.runtime.environ
    if mask := next((name for name in VISIBLE_GPUS.get(kind, ()) if name in environ), None):
        cause, fix = f"{mask} is '{environ[mask]}', which may hide it.", f"unset {mask}"
    elif kind == "mps":
        floor = facts.nearest_release(evidence.torch.version if evidence.torch else "").get("mps")
        needs = (
            f"MPS in this torch needs macOS {floor} or later" if floor else "MPS needs torch 1.12 or later"
        )
        cause = f"{needs}, and this is macOS {evidence.host.macos}. Sandboxes can hide the GPU too."
        fix = "# Update macOS, or declare this machine as `envkit doctor` prints it.\nsoftwareupdate --list"
    elif evidence.variant.startswith("cu"):
        cause = (
            "The driver is not loaded, was updated without a restart, or is not passed into this container."
        )
        fix = "# Restart, or start the container with --gpus all. This must then list the GPU:\nnvidia-smi"
    else:
        cause = "Its driver is missing, or this user may not open /dev/dri and /dev/kfd."
        fix = '# Install the driver, then log in again after:\nsudo usermod -aG render,video "$USER"'
    yield Finding("gpu-unusable", "error", f"the machine has a GPU, but torch cannot use {kind}", cause, fix)


def _reason(evidence: Evidence, part: str, said: re.Match[str] | None) -> str | None:
    """Return a sentence on why the build does not fit: from envkit's data, or else torch's own message."""
    if shortfall := fit.build_shortfalls(evidence).get(part):
        return f"The {evidence.variant} build {shortfall}."
    return f"torch says: {said[0]}." if said else None


RULES = (rosetta, wrong_build, old_driver, no_kernels, probe_crashed, gpu_unusable, gpu_absent, login_node)
