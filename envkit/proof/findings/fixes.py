"""Fixes to paste. envkit's environments change through their manifest, others through their installer."""

import re
import shlex
from collections.abc import Sequence

from envkit.proof.evidence import Evidence
from envkit.targets import facts
from envkit.targets.host import Gpu
from envkit.targets.needs import declaration, settings_for
from envkit.targets.target import MACHINES, torch_index


def command(evidence: Evidence, *words: str) -> str:
    if not on_windows(evidence):
        return shlex.join(words)
    # Bare, the > of torch>=2.4.1 would redirect the output.
    return " ".join(word if re.fullmatch(r"[\w.:/\\=+-]+", word) else f'"{word}"' for word in words)


def on_windows(evidence: Evidence) -> bool:
    return evidence.host.platform.startswith("win")


def prefix(evidence: Evidence) -> str:
    return str(evidence.facts.get("python", {}).get("prefix") or evidence.runtime.python.parents[1])


def pip(evidence: Evidence, *words: str) -> str:
    python = str(evidence.runtime.python)
    if evidence.facts.get("has_pip", True):
        return command(evidence, python, "-m", "pip", "install", *words)
    return command(evidence, "uv", "pip", "install", "--python", python, *words)


def conda(evidence: Evidence, *specs: str) -> str:
    if evidence.runtime.lock:
        return through_manifest(evidence, f"add {', '.join(specs)} to the dependencies")
    return command(evidence, "conda", "install", "--prefix", prefix(evidence), "-c", "conda-forge", *specs)


def through_manifest(evidence: Evidence, change: str) -> str:
    return f"# In environment.yml, {change}. Then:\n{create(evidence)}"


def create(evidence: Evidence, *flags: str) -> str:
    target = ("--target", evidence.runtime.lock.target.name) if evidence.runtime.lock else ()
    return command(evidence, "envkit", "create", *target, *flags)


def companions(evidence: Evidence) -> list[str]:
    return [name for name in evidence.packages if name in facts.FAMILY[1:]]


def reinstall(evidence: Evidence) -> str:
    """The whole family from one source, at the release and build that torch has now."""
    if evidence.runtime.lock:
        return create(evidence, "--repair")
    installed = evidence.torch
    if installed and installed.conda:
        pinned = f"pytorch={installed.conda['version']}"
        return conda(evidence, "--force-reinstall", pinned, *companions(evidence))
    variant = evidence.variant
    nightly = bool(installed and "dev" in installed.version)
    torch = f"torch=={installed.release}" if installed and not nightly else "torch"
    index = ["--index-url", torch_index("nightly" if nightly else "stable", variant)]
    from_pypi = not variant or (evidence.host.platform.startswith("osx") and not nightly)
    flags = ["--force-reinstall", *(["--pre"] if nightly else [])]
    return pip(evidence, *flags, torch, *companions(evidence), *([] if from_pypi else index))


def upgrade(evidence: Evidence, least: str | None = None) -> str:
    if evidence.runtime.lock:
        relock = command(
            evidence, "envkit", "lock", "--target", evidence.runtime.lock.target.name, "--update"
        )
        wanted = f"torch {least} or later" if least else "a later torch"
        return f"# Let environment.yml allow {wanted}. Then:\n{relock}\n{create(evidence)}"
    if evidence.torch and evidence.torch.from_conda:
        return conda(
            evidence,
            f"pytorch>={least}" if least else f"pytorch>{evidence.torch.release}",
            *companions(evidence),
        )
    # PyPI would swap a build from a PyTorch index for its own.
    indexed = evidence.torch and any("+" in record["version"] for record in evidence.torch.records)
    index = ["--index-url", torch_index("stable", evidence.variant)] if indexed else []
    return pip(evidence, "--upgrade", f"torch>={least}" if least else "torch", *companions(evidence), *index)


def fitting_build(evidence: Evidence, gpus: Sequence[Gpu]) -> str:
    """Install the newest build that these GPUs and this driver can run."""
    accelerator, host = gpus[0].accelerator, evidence.host
    best = _newest_build(evidence, gpus)
    if not best:
        advice = "update the driver, " if accelerator == "cuda" else ""
        return (
            f"# No release that envkit knows fits this GPU, driver and Python: {advice}try a nightly, or\n"
            "# train on the CPU:\nenvkit verify --device cpu"
        )
    if evidence.runtime.lock and host.platform in MACHINES.values():
        lines = declaration("this-machine", settings_for(host, accelerator)).splitlines()
        declared = "".join(f"#   {line}\n" for line in lines)
        return f"# Declare this machine in environment.yml:\n{declared}envkit create --target this-machine"
    series, variant = best
    wanted = ["--force-reinstall", f"torch=={series}.*", *companions(evidence)]
    return pip(evidence, *wanted, "--index-url", torch_index("stable", variant))


def _newest_build(evidence: Evidence, gpus: Sequence[Gpu]) -> tuple[str, str] | None:
    """Keeps the installed release when one of its builds fits."""
    releases, host = facts.data("torch")["releases"], evidence.host
    python = facts.numbers(evidence.facts.get("python", {}).get("version", ""))[1:2]
    current = facts.series(evidence.torch.version) if evidence.torch else ""
    for series in sorted(releases, key=lambda name: (name == current, facts.numbers(name)), reverse=True):
        oldest, newest = releases[series]["python"]
        if python and not oldest <= python[0] <= newest:
            continue
        for variant in sorted(releases[series]["variants"], key=facts.variant_order, reverse=True):
            floor = facts.minimum_driver(variant, host.platform)
            if floor and host.driver and facts.numbers(host.driver) < facts.numbers(floor):
                continue
            built = facts.architectures(variant, series, host.platform) or ()
            if facts.accelerator_of(variant) == gpus[0].accelerator and any(
                variant == "xpu" or not gpu.architecture or facts.covers(built, gpu.architecture, variant)
                for gpu in gpus
            ):
                return series, variant
    return None
