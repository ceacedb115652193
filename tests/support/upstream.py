"""A project whose registries are all stand-ins, stocked like the real ones in December 2026."""

from contextlib import ExitStack

import yaml

from support.cli import CLOSED_PORT, Envkit
from support.conda_index import CondaIndex
from support.prebuilt import AstralIndex, PygIndex
from support.torch_index import ARM, INTEL_MAC, LINUX, MAC, WINDOWS, SimpleIndex, TorchIndex
from support.wheels import Wheel

RELEASES = {
    "2.4.1": ("cu118", "cu121", "cu124"),
    "2.5.1": ("cu118", "cu121", "cu124"),
    "2.7.0": ("cu118", "cu126", "cu128"),
    "2.14.0": ("cu126", "cu130", "cu132", "rocm7.2", "rocm7.14", "xpu"),
    "2.14.1": ("cu126", "cu130", "cu132", "rocm7.2", "rocm7.14", "xpu"),
    "2.15.0": ("cu132", "cu134", "rocm7.14", "rocm10.0", "xpu"),
    "2.16.0": ("cu132", "cu134", "rocm10.0", "xpu"),
}
PYTHONS = ("3.12",)


class Upstream(ExitStack):
    """`envkit` runs the command line against these stand-ins, and can reach nothing else."""

    def __init__(self, folder, r2=False):
        super().__init__()
        self.conda = self.enter_context(CondaIndex())
        self.pypi = self.enter_context(SimpleIndex())
        self.torch = self.enter_context(TorchIndex(r2))
        self.astral = self.enter_context(AstralIndex())
        self.pyg = self.enter_context(PygIndex())
        self.envkit = Envkit(folder / "project", folder / "cache")
        self.envkit.environ |= self.conda.environ | self.pypi.environ | self.torch.environ
        self.envkit.environ |= self.astral.environ | self.pyg.environ
        self.envkit.environ |= {"HTTPS_PROXY": CLOSED_PORT, "https_proxy": CLOSED_PORT}
        self.envkit.environ |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        self.envkit.environ["ENVKIT_MINIFORGE_MIRROR"] += "/miniforge"
        for version, variants in RELEASES.items():
            self.torch.add_release(version, ["cpu", *variants], pythons=PYTHONS)
            self.pypi.add_torch(version, pythons=PYTHONS)
        self.pypi.add_torch("2.11.0", (LINUX, ARM, "macosx_11_0_arm64", WINDOWS), PYTHONS)
        self.pypi.add_torch("2.2.2", (LINUX, INTEL_MAC, MAC), PYTHONS)
        for name, version in [("numpy", "1.26.4"), ("numpy", "2.5.0"), ("requests", "2.33.0")]:
            self.pypi.add(Wheel(name, version))
        for namesake in ("triton-rocm", "triton-xpu", "triton"):
            self.pypi.add(Wheel(namesake, "3.8.0", files={"wrong.py": ""}))

    def manifest(self, pip=("torch", "torchvision"), conda=("python=3.12",), **settings):
        """Write environment.yml. `settings` go under `envkit:`."""
        dependencies = [*conda, {"pip": list(pip)}] if pip else list(conda)
        return self.envkit.write(yaml.safe_dump({"dependencies": dependencies, "envkit": settings}))

    def path(self, target):
        return self.envkit.folder / "lockfiles" / f"{target}.conda-lock.yml"

    def packages(self, target, manager="pip"):
        """The lock's entries by name, read without envkit's own reader."""
        entries = yaml.safe_load(self.path(target).read_bytes())["package"]
        return {entry["name"]: entry for entry in entries if entry["manager"] == manager}

    def versions(self, target, manager="pip"):
        return {name: entry["version"] for name, entry in self.packages(target, manager).items()}

    def requests(self):
        return len(self.conda.requests + self.pypi.requests + self.torch.requests)
