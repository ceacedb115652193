"""Write the fixes that findings offer, ready to paste.

envkit's environments are changed through their manifest, and others through their own installer.
"""

import re
import shlex

from envkit import advice
from envkit.proof.evidence import Evidence
from envkit.targets import facts
from envkit.targets.choice import PYTHON_MINORS, Build, TorchFilter, known_builds, rank
from envkit.targets.host import Gpu
from envkit.targets.needs import declaration, settings_for, target_for
from envkit.targets.target import torch_index


def command(evidence: Evidence, *words: str) -> str:
    """Return a command line, quoted for the machine's shell."""
    if not on_windows(evidence):
        return shlex.join(words)
    # Bare, the > of torch>=2.4.1 would redirect the output.
    return " ".join(word if re.fullmatch(r"[\w.:/\\=+-]+", word) else f'"{word}"' for word in words)


def on_windows(evidence: Evidence) -> bool:
    return evidence.host.platform.startswith("win")


def unset(evidence: Evidence, variable: str) -> str:
    """Return the command that removes a variable."""
    return f"set {variable}=" if on_windows(evidence) else f"unset {variable}"


def prefix(evidence: Evidence) -> str:
    """Return the environment's folder."""
    return str(evidence.facts.get("python", {}).get("prefix") or evidence.runtime.python.parents[1])


def pip(evidence: Evidence, *words: str) -> str:
    """Return the command that installs into the environment with pip, or with uv where it has no pip."""
    python = str(evidence.runtime.python)
    if evidence.facts.get("has_pip", True):
        return command(evidence, python, "-m", "pip", "install", *words)
    return command(evidence, "uv", "pip", "install", "--python", python, *words)


def conda(evidence: Evidence, *specs: str) -> str:
    """Return the steps that install conda packages into the environment."""
    if evidence.runtime.lock:
        return f"{command(evidence, 'envkit', 'add', '--conda', *specs)}\n{create(evidence)}"
    return command(evidence, "conda", "install", "--prefix", prefix(evidence), "-c", "conda-forge", *specs)


def through_manifest(evidence: Evidence, change: str) -> str:
    """Return the advice to make a change in the manifest, and the command that applies it."""
    return f"# In {advice.manifest()}, {change}. Then:\n{create(evidence)}"


def create(evidence: Evidence, *flags: str) -> str:
    """Return the `envkit create` command for the environment's target."""
    target = ("--target", evidence.runtime.lock.target.name) if evidence.runtime.lock else ()
    return command(evidence, "envkit", "create", *target, *flags)


def companions(evidence: Evidence) -> list[str]:
    """Return which of torchvision and torchaudio are installed."""
    return [name for name in evidence.packages if name in facts.FAMILY[1:]]


def reinstall(evidence: Evidence) -> str:
    """Return the command that reinstalls the torch family from one source, at torch's present build."""
    if evidence.runtime.lock:
        return create(evidence, "--repair")
    installed = evidence.torch
    if installed and installed.conda:
        pinned = f"pytorch={installed.conda['version']}"
        return conda(evidence, "--force-reinstall", pinned, *companions(evidence))
    wanted = [f"torch=={installed.release}"] if installed else ["torch"]
    if installed and "dev" in installed.version:
        wanted = ["--pre", "torch"]
    index = ["--index-url", url] if (url := reinstall_index(evidence)) else []
    return pip(evidence, "--force-reinstall", *wanted, *companions(evidence), *index)


def reinstall_index(evidence: Evidence) -> str | None:
    """Return the PyTorch index that has the installed build, or None if it comes from conda or PyPI."""
    if not evidence.torch or evidence.torch.conda:
        return None
    if "dev" in evidence.torch.version:
        return torch_index("nightly", evidence.variant)
    return None if evidence.host.platform.startswith("osx") else torch_index("stable", evidence.variant)


def upgrade(evidence: Evidence, least: str | None = None) -> str:
    """Return the steps that install a later torch, which is `least` or newer if that is given."""
    if lock := evidence.runtime.lock:
        relock = command(evidence, "envkit", "lock", "--target", lock.target.name, "--update")
        wanted = f"torch {least} or later" if least else "a later torch"
        return f"# Let {advice.manifest()} allow {wanted}. Then:\n{relock}\n{create(evidence)}"
    if evidence.torch and evidence.torch.from_conda:
        bound = f">={least}" if least else f">{evidence.torch.release}"
        return conda(evidence, f"pytorch{bound}", *companions(evidence))
    # PyPI would swap a build from a PyTorch index for its own.
    indexed = evidence.torch and any("+" in record["version"] for record in evidence.torch.records)
    index = ["--index-url", torch_index("stable", evidence.variant)] if indexed else []
    return pip(evidence, "--upgrade", f"torch>={least}" if least else "torch", *companions(evidence), *index)


def fitting_build(evidence: Evidence, gpu: Gpu) -> str:
    """Return the steps that install a build of torch which runs on this machine's GPUs of that kind."""
    accelerator, host = gpu.accelerator, evidence.host
    best = _best_build(evidence, accelerator)
    if not best:
        first = "update the driver, " if accelerator == "cuda" else ""
        return (
            f"# No release that envkit knows fits this GPU, driver and Python: {first}try a nightly, or\n"
            "# train on the CPU:\nenvkit verify --device cpu"
        )
    if evidence.runtime.lock:
        lines = declaration("this-machine", settings_for(host, accelerator)).splitlines()
        declared = "".join(f"#   {line}\n" for line in lines)
        return (
            f"# Declare this machine in {advice.manifest()}:\n{declared}envkit create --target this-machine"
        )
    wanted = ["--force-reinstall", f"torch=={facts.series(str(best.version))}.*", *companions(evidence)]
    install = pip(evidence, *wanted, "--index-url", torch_index("stable", best.variant))
    return f"# torch {best.version} for {best.variant} fits this machine:\n{install}"


def _best_build(evidence: Evidence, accelerator: str) -> Build | None:
    """Return a fitting build of the installed release, or else what `lock` would choose for this machine."""
    target = target_for(evidence.host, accelerator)
    if not target:
        return None
    minor = facts.numbers(evidence.facts.get("python", {}).get("version", ""))[1:2]
    ranked = rank(
        known_builds(target, "pytorch"), target, TorchFilter(pythons=frozenset(minor) or PYTHON_MINORS)
    )
    current = facts.series(evidence.torch.version) if evidence.torch else ""
    return max(ranked, key=lambda build: facts.series(str(build.version)) == current, default=None)
