"""Describe a machine and an environment, and say what is wrong with them."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from envkit import __version__
from envkit.install.runtime import Runtime
from envkit.proof.evidence import Evidence, Installed
from envkit.proof.imports import Imports
from envkit.proof.plan import CheckPlan
from envkit.proof.proof import examine
from envkit.proof.report import Finding, Report
from envkit.targets.host import Host
from envkit.targets.needs import declaration, settings_for, target_for

DOCTOR_FORMAT = 1
# Only these are shown: the rest of the environment may hold secrets.
_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "KMP_DUPLICATE_LIB_OK",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PYTHONPATH",
    "PYTORCH_ENABLE_MPS_FALLBACK",
    "ZE_AFFINITY_MASK",
)


@dataclass(frozen=True)
class Diagnosis:
    machine: dict[str, str]
    environment: dict[str, str]
    """This and `machine` map a label to the text that is printed beside it."""
    findings: tuple[Finding, ...]
    target: str | None
    """This machine as lines for environment.yml; None when envkit has no target for its platform."""
    host: Host
    report: Report

    @property
    def exit_code(self) -> int:
        return int(any(finding.severity == "error" for finding in self.findings))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": DOCTOR_FORMAT,
            "exit_code": self.exit_code,
            "host": asdict(self.host),
            "environment": self.environment,
            "findings": [asdict(finding) for finding in self.findings],
            "target": self.target,
            "report": self.report.to_json(),
        }


def diagnose(
    runtime: Runtime,
    device: str | None = None,
    *,
    imports: Imports | None = None,
    skip_once: Sequence[str] = (),
    timeout: float | None = None,
) -> Diagnosis:
    """Run the quick checks and the import orders, and describe the machine and the environment."""
    asked = CheckPlan(import_orders=True, imports=imports or Imports(), skip_once=skip_once, timeout=timeout)
    report, evidence = examine(runtime, device, asked)
    host = evidence.host
    target = declaration("this-machine", settings_for(host)) if target_for(host) else None
    return Diagnosis(_machine(host), _environment(evidence), report.findings, target, host, report)


def _machine(host: Host) -> dict[str, str]:
    system = f"macOS {host.macos}" if host.macos else f"{platform.system()} {platform.release()}"
    gpus = [gpu.name + (f" ({gpu.architecture})" if gpu.architecture else "") for gpu in host.gpus]
    lines = {
        "platform": host.platform + (", a login node" if host.login_node else ""),
        "system": system + (f", glibc {host.glibc}" if host.glibc else ""),
        "GPU": ", ".join(gpus) or "none found",
        "driver": f"NVIDIA {host.driver}" if host.driver else "",
        "unknown": "; ".join(host.unknown),
        "envkit": __version__ + (", under Rosetta" if host.rosetta else ""),
    }
    return {label: text for label, text in lines.items() if text}


def _environment(evidence: Evidence) -> dict[str, str]:
    runtime, python = evidence.runtime, evidence.facts.get("python")
    described = f"{python['version']} for {python['machine']}" if python else "unknown"
    lines = {"Python": f"{described}, at {runtime.python}"}
    if runtime.lock:
        lines["target"] = runtime.lock.target.name
    for name, found in evidence.packages.items():
        build = f", {found.variant} build" if found.variant else ""
        lines[name] = f"{found.version}{build}, {_origin(found)}"
    return lines | {
        name: runtime.environ[name] or "(empty)" for name in _VARIABLES if name in runtime.environ
    }


def _origin(found: Installed) -> str:
    """Say in words which channel or index a package came from."""
    if found.conda and found.from_conda:
        return f"from conda channel {found.conda['channel'] or '(unknown)'} ({found.conda['build']})"
    if not found.records:
        return f"from no installer, in {found.folder}"
    record = found.records[-1]
    # Installers record no index. PyPI takes no versions with a local tag, and PyTorch's indexes add one.
    guess = "a PyTorch index or a local build" if "+" in record["version"] else "PyPI or a mirror of it"
    return f"from {record['url'] or guess}" + (f", by {record['installer']}" if record["installer"] else "")
