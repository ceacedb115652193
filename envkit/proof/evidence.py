"""Hold all that is known about an environment after its checks ran. Verdicts and findings read only this."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from envkit.install.runtime import Runtime
from envkit.proof.loading.model import LOADING_PREFIXES, LoadFailure
from envkit.proof.report import Check
from envkit.targets import facts
from envkit.targets.host import Gpu, Host


@dataclass(frozen=True)
class Installed:
    """A package of the torch family, or NumPy, as it was found on disk."""

    name: str
    version: str
    """As its own code states it, which for PyPI's torch adds the build: 2.16.0+cu132."""
    folder: str
    toolkits: dict[str, str]
    records: list[dict[str, Any]]
    """One for each installer that claims it."""
    conda: dict[str, str] | None

    @property
    def release(self) -> str:
        return self.version.partition("+")[0]

    @property
    def variant(self) -> str | None:
        """Its build, such as cpu, xpu, cu130 or rocm7.2, or None when the package does not say."""
        if tag := re.search(r"\+(cpu|xpu|cu\d+|rocm\d+(?:\.\d+)*)", self.version):
            return tag[1]
        if "hip" in self.toolkits:
            return f"rocm{facts.series(self.toolkits['hip'])}"
        if "." in self.toolkits.get("cuda", ""):
            return "cu" + facts.series(self.toolkits["cuda"]).replace(".", "")
        if self.name == "torch":
            return "xpu" if "xpu" in self.toolkits else "cpu"
        build = re.search(r"(?:^|_)(?:(cpu)|cu(?:da)?(\d{3}))", self.conda["build"]) if self.conda else None
        return (build[1] or f"cu{build[2]}") if build and not self.replaced_by_wheel else None

    @property
    def replaced_by_wheel(self) -> bool:
        """Whether conda installed it, but the files are now another release's or pip's."""
        if not self.conda:
            return False
        other_release = bool(self.version) and not same_release(self.conda["version"], self.version)
        # Some conda packages hold the record of the pip that built them, but that names a build folder.
        return other_release or any(
            record["installer"] in ("pip", "uv") and not record["url"].startswith("file:")
            for record in self.records
        )

    @property
    def from_conda(self) -> bool:
        return self.conda is not None and not self.replaced_by_wheel


def same_release(one: str, other: str) -> bool:
    """Return whether two versions name one release.

    conda's builds call 0.15.2 by names such as 0.15.2a0+1f2e and 0.15.2.post100, and 0.8.2 by 0.8.0a0.
    """
    first, second = (re.split(r"[^\d.]", version)[0] for version in (one, other))
    if any(re.match(r"0\.\d+\.0a0", version) for version in (one, other)):  # of torchvision, never of torch
        return facts.series(first) == facts.series(second)
    return facts.numbers(first) == facts.numbers(second)


@dataclass
class Evidence:
    runtime: Runtime
    host: Host
    wanted_device: str
    facts: dict[str, Any] = field(default_factory=dict)
    """What the checks told about the environment."""
    checks: list[Check] = field(default_factory=list)
    load_failures: list[LoadFailure] = field(default_factory=list)
    load_warnings: list[LoadFailure] = field(default_factory=list)
    """What does not load, in a part of a package or of the project that the user may never touch."""
    outside: dict[str, list[str]] = field(default_factory=dict)
    """For each variable that is shown to cause a failure, the packages and statements that it breaks."""
    looked_for: dict[str, Collection[str]] = field(default_factory=dict)
    """For each package that passed, and for the project, the top-level modules that it looked for."""
    passed_statements: list[str] = field(default_factory=list)
    fallbacks: list[str] = field(default_factory=list)
    """Operators that torch said it moved from MPS to the CPU."""

    @property
    def expects_torch(self) -> bool:
        return not self.runtime.lock or self.runtime.lock.torch is not None

    @property
    def packages(self) -> dict[str, Installed]:
        return {name: Installed(name, **found) for name, found in self.facts.get("packages", {}).items()}

    @property
    def torch(self) -> Installed | None:
        return self.packages.get("torch")

    @property
    def variant(self) -> str:
        return (self.torch.variant or "") if self.torch else ""

    @property
    def device(self) -> dict[str, Any]:
        """The device that the checks ran on, as torch describes it."""
        return dict(self.facts.get("device", {}))

    @property
    def wanted_kind(self) -> str:
        """The wanted device without its index: cuda for cuda:1."""
        return self.wanted_device.partition(":")[0]

    @property
    def wanted_gpus(self) -> tuple[Gpu, ...]:
        """This machine's GPUs of the kind that the checks are meant for."""
        lock = self.runtime.lock
        accelerators = ("cuda", "rocm") if self.wanted_kind == "cuda" else (self.wanted_kind,)
        if lock and lock.target.device == self.wanted_kind:
            accelerators = (lock.target.accelerator,)
        # An Intel GPU of no known architecture is an old integrated one, which no build supports.
        return tuple(
            gpu
            for gpu in self.host.gpus
            if gpu.accelerator in accelerators and (gpu.accelerator != "xpu" or gpu.architecture)
        )

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "failed"]

    def failure(self, name: str) -> Check | None:
        """Return the check of this name if it failed."""
        return next((check for check in self.failures if check.name == name), None)

    def said(self, pattern: str, by_any_package: bool = False) -> re.Match[str] | None:
        """Search the output of the failed checks. Passing ones are left out, since libraries are noisy.

        The failures of loading a package count only with `by_any_package`.
        """
        checks = [
            each for each in self.failures if by_any_package or not each.name.startswith(LOADING_PREFIXES)
        ]
        return re.search(pattern, "\n".join(f"{check.detail}\n{check.output}" for check in checks))
