"""The values of a run. Their fields are the stored format, so a new field needs a default."""

import statistics
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Hardware:
    name: str
    """What the run is called: the device's name, or --gpu-name."""
    detected: str
    device: str
    """cpu, cuda, mps or xpu."""
    cpu: str
    threads: int
    platform: str
    system: str
    driver: str | None


@dataclass(frozen=True)
class Software:
    envkit: str
    python: str
    torch: str
    torch_commit: str | None
    built_with: str
    """torch's GPU toolkit and BLAS, as CUDA 12.8, BLAS mkl."""
    packages: dict[str, Any]
    allocator: dict[str, Any] | None = None
    """The variables that tuned glibc's allocator, for a run on a Linux CPU."""


@dataclass(frozen=True)
class LockName:
    """The lock of the environment that was measured."""

    target: str
    digest: str


@dataclass(frozen=True)
class Repeat:
    """The timing of consecutive training steps."""

    steps: int
    samples: int
    data_seconds: float
    compute_seconds: float
    loss: float
    """The loss of the last step."""

    @property
    def speed(self) -> float:
        return self.samples / self.compute_seconds

    @property
    def speed_with_loading(self) -> float:
        return self.samples / (self.compute_seconds + self.data_seconds)


@dataclass(frozen=True)
class Score:
    """The speeds of a run's repeats, in samples a second."""

    median: float
    slowest: float
    fastest: float
    median_with_loading: float


@dataclass(frozen=True)
class Run:
    """One `envkit bench` command: what was trained, where, and how fast."""

    workload: str
    """vision or bert."""
    started: str
    settings: dict[str, Any]
    """Everything that must be equal for two runs to have done the same work."""
    hardware: Hardware
    software: Software
    lock: LockName | None
    warmup: Repeat | None
    repeats: tuple[Repeat, ...]
    peak_memory_bytes: int | None
    failure: str | None
    """Why there is no score."""
    notes: tuple[str, ...]
    processes: int = 1
    """How many processes the repeats ran in. envkit 0.1 ran them all in one."""

    @property
    def unit(self) -> str:
        return "images/s" if self.workload == "vision" else "sequences/s"

    @property
    def score(self) -> Score | None:
        """The speeds, or None if training broke down."""
        if self.failure or not self.repeats:
            return None
        speeds = [repeat.speed for repeat in self.repeats]
        with_loading = statistics.median(repeat.speed_with_loading for repeat in self.repeats)
        return Score(statistics.median(speeds), min(speeds), max(speeds), with_loading)
