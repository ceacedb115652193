"""A target: the kind of machine that a lock is for. Built-in names such as m1 each stand for one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from envkit import advice
from envkit.errors import InputError, did_you_mean

MACHINES = {
    "m1": "osx-arm64",
    "mac-intel": "osx-64",
    "linux": "linux-64",
    "linux-arm": "linux-aarch64",
    "win": "win-64",
}
BUILT_IN = (
    "m1",
    "mac-intel",
    "linux-cpu",
    "linux-cuda",
    "linux-rocm",
    "linux-xpu",
    "linux-arm-cpu",
    "linux-arm-cuda",
    "win-cpu",
    "win-cuda",
    "win-xpu",
)
SOURCES = ("pytorch", "pypi", "conda-forge")
TORCH_INDEX = "https://download.pytorch.org/whl"
VARIANT = r"cpu|xpu|cu\d{2,4}|rocm\d+(?:\.\d+)+"
# The PyTorch index or a mirror of it, as an index or as one of its old find-links pages.
TORCH_URL = re.compile(
    r"https?://(?!flashinfer)[^/]*(?:pytorch\.org/whl|.*/pytorch-wheels"
    rf"|(?:/.*torch[^/]*)?/whl(?=/(?:nightly|test|{VARIANT})\b))"
    rf"(?:/lts/[\d.]+)?(?:/(?P<channel>nightly|test))?(?:/(?P<variant>{VARIANT}))?(?:/torch\w*(?:\.html)?)?"
)
DEFAULT_GLIBC = "2.28"
DEFAULT_MACOS = "15.0"

_NAME = re.compile(
    r"(?:(?P<mac>m1|mac-intel)|(?P<machine>linux-arm|linux|win)-"
    r"(?:(?P<accelerator>cpu|cuda|rocm|xpu)|(?P<variant>cu\d{2,4}|rocm\d+(?:\.\d+){1,2})))"
    r"(?:-(?P<channel>nightly|rc))?"
)


@dataclass(frozen=True)
class Target:
    name: str
    base: str
    """The built-in name that this target starts from."""
    platform: str
    accelerator: str
    """cpu, cuda, rocm, xpu or mps."""
    channel: str = "stable"
    """stable, nightly or rc."""
    variant: str | None = None
    source: str | None = None
    macos: str | None = None
    glibc: str | None = None
    driver: str | None = None
    gpu: tuple[str, ...] = ()
    nightly: str | None = None
    """The date of torch's nightly, as 2026-12-20."""
    free_threaded: bool = False
    """Whether conda chose such a Python. Set only while solving."""

    @property
    def device(self) -> str:
        return device_of(self.accelerator)

    @property
    def system(self) -> str:
        """linux, osx or win."""
        return self.platform.partition("-")[0]

    @property
    def variables(self) -> dict[str, str]:
        """What every environment for this target sets, unless the manifest says otherwise."""
        fallback = {"PYTORCH_ENABLE_MPS_FALLBACK": "1"} if self.accelerator == "mps" else {}
        return {"PYTHONNOUSERSITE": "1", **fallback}

    def with_system(self, version: str) -> "Target":
        """Return a copy with this version of macOS or glibc, whichever the target has."""
        return replace(self, macos=self.macos and version, glibc=self.glibc and version)

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: list(value) if key == "gpu" else value for key, value in values.items() if value}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Target":
        return cls(**{**values, "gpu": tuple(values.get("gpu", ()))})


def device_of(accelerator: str) -> str:
    """Return torch's name for the accelerator's device. ROCm's is cuda."""
    return "cuda" if accelerator == "rocm" else accelerator


def canonical_name(name: str) -> str:
    """Return a target's name as it is stored. m2 and later chips share m1's lock and environment."""
    return re.sub(r"^m[1-9](?=$|-nightly$|-rc$)", "m1", name.strip().lower())


def built_in(name: str) -> Target | None:
    """Return the built-in target of this name, or None if there is none."""
    name = canonical_name(name)
    match = _NAME.fullmatch(name)
    if not match:
        return None
    platform = MACHINES[match["mac"] or match["machine"]]
    variant = match["variant"]
    if variant:
        accelerator = "cuda" if variant.startswith("cu") else "rocm"
    else:
        accelerator = match["accelerator"] or ("mps" if match["mac"] == "m1" else "cpu")
    if not match["mac"] and f"{match['machine']}-{accelerator}" not in BUILT_IN:
        return None
    return Target(
        name=name,
        base=name,
        platform=platform,
        accelerator=accelerator,
        channel=match["channel"] or "stable",
        variant=variant,
        macos=DEFAULT_MACOS if platform.startswith("osx") else None,
        glibc=DEFAULT_GLIBC if platform.startswith("linux") else None,
    )


def name_for(platform: str, accelerator: str) -> str:
    """Return the built-in name for a platform and an accelerator or variant."""
    machine = next(name for name, subdir in MACHINES.items() if subdir == platform)
    return machine if platform.startswith("osx") else f"{machine}-{accelerator}"


def cpu_target(platform: str) -> Target:
    """Return the built-in target that stands for any machine of one of the platforms in MACHINES."""
    target = built_in(name_for(platform, "cpu"))
    assert target
    return target


def torch_index(channel: str, variant: str = "") -> str:
    """Return the URL of PyTorch's index for a variant, or without one, of the page that lists them all."""
    return "/".join(filter(None, (TORCH_INDEX, {"nightly": "nightly", "rc": "test"}.get(channel), variant)))


def unknown_target(name: str, declared: Iterable[str] = (), where: str = "") -> InputError:
    known = [*declared, *(base + suffix for base in BUILT_IN for suffix in ("", "-nightly", "-rc"))]
    return InputError(
        f"{where}unknown target '{name}'",
        f"It is neither built in nor declared under {advice.key('targets')}.",
        did_you_mean(name, known) + "`envkit targets` lists them all.",
    )
