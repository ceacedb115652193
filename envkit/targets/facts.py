"""Look up what a torch build needs from a machine, in the bundled data files."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

FAMILY = ("torch", "torchvision", "torchaudio")


@cache
def load_data(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def data(name: str) -> Any:
    """Return the content of a file in targets/data."""
    return load_data(Path(__file__).parent / "data" / f"{name}.yml")


@cache
def numbers(dotted: str) -> tuple[int, ...]:
    """Return a version's numbers for comparing, without trailing zeros, so that 14 equals 14.0."""
    parts = [int(part) for part in re.findall(r"\d{1,100}", dotted)]
    while parts and parts[-1] == 0:
        parts.pop()
    return tuple(parts)


@cache
def series(version: str) -> str:
    """Return a version's first two numbers: 2.14 for 2.14.1+cu126."""
    return ".".join(re.findall(r"\d+", version)[:2])


def release(version: str) -> dict[str, Any] | None:
    """Return the data's entry for this version's series, if it has one."""
    found: dict[str, Any] | None = data("torch")["releases"].get(series(version))
    return found


@cache
def newest_series() -> str:
    return str(max(data("torch")["releases"], key=numbers))


def nearest_release(version: str) -> dict[str, Any]:
    """Return the data's entry for this version. A release newer than the data gets the last entry."""
    newer = numbers(series(version)) > numbers(newest_series())
    return release(newest_series() if newer else version) or {}


def is_before(version: str, milestone: str) -> bool:
    """Return whether the version is older than a milestone that the data file names."""
    return numbers(series(version)) < numbers(data("torch")[milestone])


def pypi_variant(version: str, platform: str) -> str:
    """Return the variant of PyPI's wheel, or plain "cuda" for a release that the data does not know."""
    arm_cuda = platform == "linux-aarch64" and not is_before(version, "first_pypi_arm_cuda_release")
    if platform != "linux-64" and not arm_cuda:
        return "cpu"
    return str((release(version) or {}).get("pypi", "cuda"))


def variant_of_wheel(version: str, platform: str) -> str:
    """Return the variant in a wheel's version, such as cu126 in 2.7.0+cu126, or else that of PyPI's."""
    return version.partition("+")[2] or pypi_variant(version, platform)


def variant_of_conda_build(build: str) -> str:
    """Return the variant in a conda build string: cu129 for cuda129_mkl_py313_0."""
    cuda = re.search(r"cuda(\d+)\.?(\d)", build)
    return f"cu{cuda[1]}{cuda[2]}" if cuda else "cpu"


def accelerator_of(variant: str) -> str:
    """Return a variant's accelerator: cuda for cu126, rocm for rocm7.2, and cpu or xpu unchanged."""
    return "cuda" if variant.startswith("cu") else variant.rstrip("0123456789.")


def variant_order(variant: str) -> tuple[int, ...]:
    """Return the toolkit's version for sorting: (12, 6) for cu126, and (7, 14) for rocm7.14."""
    if cuda := re.fullmatch(r"cu(\d+)(\d)", variant):
        return int(cuda[1]), int(cuda[2])
    return numbers(variant)


def minimum_driver(variant: str, platform: str) -> str | None:
    """Return the oldest NVIDIA driver that runs this CUDA variant, or None for other variants."""
    if not re.fullmatch(r"cu\d\d+", variant):
        return None
    floors = data("hardware")["drivers"].get(variant_order(variant)[0], {})
    floor: str | None = floors.get("win" if platform.startswith("win") else "linux")
    return floor


def architectures(variant: str, version: str, platform: str) -> tuple[str, ...] | None:
    """Return the GPUs that a build has kernels for, such as sm_86, or None if the data does not say."""
    for row in data("hardware")["cuda"]:
        if variant in row["variants"] and series(version) in row.get("releases", [series(version)]):
            capabilities = row.get("arm" if platform == "linux-aarch64" else "x86")
            return tuple(f"sm_{number}" for number in capabilities) if capabilities else None
    for row in data("hardware")["rocm"]:
        if variant in row["variants"]:
            return tuple(f"gfx{name}" for name in row["gfx"])
    return None


def integrated(size: str) -> set[str]:
    """Return the architectures of AMD's "small" or "large" integrated GPUs."""
    return {f"gfx{name}" for name in data("hardware")["integrated"][size]}


def has_rocm_kernels(gpu: str) -> bool:
    return any(gpu == f"gfx{name}" for row in data("hardware")["rocm"] for name in row["gfx"])


def is_old_jetson(gpu: str | None, driver: str | None) -> bool:
    """Return whether this is a Jetson before JetPack 7, on which PyTorch's own builds do not run.

    They need CUDA 13 there, and the older driver is too old or states no version.
    """
    is_jetson = gpu in {f"sm_{capability}" for capability in data("hardware")["jetson"]}
    return is_jetson and numbers(driver or "0") < numbers(data("hardware")["drivers"][13]["linux"])


def first_driver(gpu: str) -> str | None:
    """Return the first NVIDIA driver that supported this GPU, if the data has it."""
    return next((d for number, d in data("hardware")["first_drivers"].items() if gpu == f"sm_{number}"), None)


def covers(built_for: tuple[str, ...], gpu: str, variant: str) -> bool:
    """Return whether kernels built for these architectures run on that GPU."""
    if gpu in built_for or not gpu.startswith("sm_"):
        return gpu in built_for
    capability = int(gpu[3:])
    # The driver compiles PTX, listed as compute_90, for any later GPU.
    if any(name.startswith("compute_") and numbers(name) <= numbers(gpu) for name in built_for):
        return True
    jetson = data("hardware")["jetson"]
    if capability in jetson and (
        jetson[capability] is None or variant_order(variant) < variant_order(jetson[capability])
    ):
        return False
    # Kernels also run on later GPUs of the same major generation.
    built = [int(name[3:]) for name in built_for if re.fullmatch(r"sm_\d+", name)]
    return any(number // 10 == capability // 10 and number <= capability for number in built)
