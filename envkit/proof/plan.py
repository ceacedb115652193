"""Which steps run, and which of them share a process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envkit.proof.history import Imports
from envkit.proof.loading.model import CHECK_PREFIX
from envkit.proof.report import Check

# How long a step may be silent before it counts as hung.
CPU_SECONDS = 60
GPU_SECONDS = 180  # drivers compile kernels at their first use
SLOW_SECONDS = 600  # for steps that wait on other programs: a compiler, torchrun, a user's script


@dataclass(frozen=True)
class Step:
    name: str
    function: str
    """module.function in envkit/jobs/verify."""
    slow: bool = False
    essential: bool = False
    """When it fails, no later step can mean anything."""


PYTHON = Step("python", "inventory.describe", essential=True)
IMPORT = Step("torch.import", "imports.import_torch", essential=True)
DEVICE = Step("device", "device.find", essential=True)
KERNEL = Step("device.kernel", "device.kernel", essential=True)
QUICK = (
    Step("numpy.round-trip", "companions.numpy_round_trip"),
    Step("numpy.blas", "companions.numpy_blas"),
    Step("torchvision", "companions.torchvision_checks"),
    Step("cnn", "training.checks.cnn"),
    Step("transformer", "training.checks.transformer"),
    Step("sgd", "training.checks.sgd"),
)
FULL = (
    Step("autocast", "features.autocast"),
    Step("dataloader", "features.dataloader"),
    Step("checkpoint", "features.checkpoint"),
    Step("torchaudio", "companions.torchaudio_checks"),
    Step("operator", "sweep.sweep"),
    Step("other-devices", "training.checks.other_devices"),
    Step("compile", "compiled.compile_and_run", slow=True),
)
TRAINER = Step("trainer", "training.trainer.train_bert")
IMPORT_ORDERS = Step("import-order", "programs.import_orders", slow=True)
DISTRIBUTED = Step("ddp", "programs.distributed", slow=True)
SCRIPTS = Step("script", "programs.scripts", slow=True)


@dataclass(frozen=True)
class Batch:
    """Steps for one process. After a crash, a new process repeats `setup` and takes up the rest."""

    setup: tuple[Step, ...]
    steps: tuple[Step, ...]
    loads: bool = False
    """Whether the process goes on to load the packages, which spares a second import of torch."""


@dataclass(frozen=True)
class Kept:
    """What an earlier environment's proof showed, and need not be checked again."""

    when: str
    """When torch trained."""
    checks: tuple[Check, ...]
    facts: dict[str, Any]
    must_start_torch: bool

    @property
    def packages(self) -> list[str]:
        """Those that are known to load."""
        return [c.name.removeprefix(CHECK_PREFIX) for c in self.checks if c.name.startswith(CHECK_PREFIX)]


@dataclass(frozen=True)
class CheckPlan:
    """Which checks to run beyond the quick ones, and how strictly."""

    full: bool = False
    import_orders: bool = False
    no_fallback: bool = False
    scripts: Sequence[Path] = ()
    imports: Imports = field(default_factory=Imports)
    skip_once: Sequence[str] = ()
    """From the command line. Unlike the manifest's, a later proof does not inherit them."""
    seeds: int = 1
    timeout: float | None = None
    kept: Kept | None = None
    edited_files: Sequence[str] = ()
    """Files that differ from what was installed. Any of them fails the proof."""

    def batches(self, has_torch: bool) -> list[Batch]:
        scripts = (SCRIPTS,) if self.scripts else ()
        if not has_torch or (self.kept and not self.kept.must_start_torch):
            return [Batch((PYTHON,), scripts, loads=True)]
        setup = (PYTHON, IMPORT, DEVICE, KERNEL)
        # The last batch starts programs of its own, from a process that holds no GPU.
        if self.full:
            programs = Batch((), (IMPORT_ORDERS, DISTRIBUTED, *scripts))
            return [Batch(setup, QUICK + FULL, loads=True), Batch((IMPORT, DEVICE), (TRAINER,)), programs]
        programs = Batch((), (IMPORT_ORDERS, *scripts) if self.import_orders else scripts)
        quick = Batch(setup, () if self.kept else QUICK, loads=True)
        return [quick, programs] if programs.steps else [quick]
