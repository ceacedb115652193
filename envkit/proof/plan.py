"""Plan which steps of the proof run, and which of them share a process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envkit.proof.imports import Imports
from envkit.proof.report import Check

# How long a step may be silent before it counts as hung.
CPU_SECONDS = 60
GPU_SECONDS = 180  # drivers compile kernels at their first use
SLOW_SECONDS = 600  # for steps that wait on other programs: a compiler, torchrun, a user's script

PROJECT = "(project)"
"""The key under which `looked_for` holds the modules of the project's statements."""


@dataclass(frozen=True)
class CheckStep:
    name: str
    function: str
    """module.function in envkit/jobs/verify."""
    slow: bool = False
    essential: bool = False
    """Whether the later steps are skipped when this one fails."""


PYTHON = CheckStep("python", "inventory.describe", essential=True)
IMPORT = CheckStep("torch.import", "imports.import_torch", essential=True)
DEVICE = CheckStep("device", "device.find", essential=True)
KERNEL = CheckStep("device.kernel", "device.kernel", essential=True)
QUICK = (
    CheckStep("numpy.round-trip", "companions.numpy_round_trip"),
    CheckStep("numpy.blas", "companions.numpy_blas"),
    CheckStep("torchvision", "companions.torchvision_checks"),
    CheckStep("cnn", "training.checks.cnn"),
    CheckStep("transformer", "training.checks.transformer"),
    CheckStep("sgd", "training.checks.sgd"),
)
FULL = (
    CheckStep("autocast", "features.autocast"),
    CheckStep("dataloader", "features.dataloader"),
    CheckStep("checkpoint", "features.checkpoint"),
    CheckStep("torchaudio", "companions.torchaudio_checks"),
    CheckStep("operator", "sweep.sweep"),
    CheckStep("other-devices", "training.checks.other_devices"),
    CheckStep("compile", "compiled.compile_and_run", slow=True),
)
TRAINER = CheckStep("trainer", "training.trainer.train_bert")
IMPORT_ORDERS = CheckStep("import-order", "programs.import_orders", slow=True)
DISTRIBUTED = CheckStep("ddp", "programs.distributed", slow=True)
SCRIPTS = CheckStep("script", "programs.scripts", slow=True)


@dataclass(frozen=True)
class Batch:
    """Steps for one process. After a crash, a new process repeats `setup` and takes up the rest."""

    setup: tuple[CheckStep, ...]
    steps: tuple[CheckStep, ...]
    loads: bool = False
    """Whether the process goes on to load the packages, which spares a second import of torch."""
    starts_early: bool = False
    """Whether it runs beside the earlier batches. Then it must need neither their facts nor a GPU."""


@dataclass(frozen=True)
class Kept:
    """What an earlier environment's proof showed, and need not be checked again."""

    when: str
    """When torch trained."""
    checks: tuple[Check, ...]
    device: dict[str, Any]
    must_start_torch: bool
    looked_for: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For training and for each package whose checks are kept, the top-level modules that it looked for."""
    statements: Sequence[str] = ()
    """Those of the project's statements that passed, and need not run again."""


@dataclass(frozen=True)
class CheckPlan:
    """Which checks to run beyond the quick ones, and how strictly."""

    full: bool = False
    import_orders: bool = False
    no_fallback: bool = False
    scripts: Sequence[Path] = ()
    imports: Imports = field(default_factory=Imports)
    skip_once: Sequence[str] = ()
    """What --skip-import names. Unlike the manifest's, a later proof does not inherit them."""
    seeds: int = 1
    timeout: float | None = None
    kept: Kept | None = None
    edited_files: Sequence[str] = ()
    """Files that differ from what was installed. Any of them fails the proof."""

    @property
    def is_thorough(self) -> bool:
        """Whether other orders of imports are tried too."""
        return self.full or self.import_orders

    def batches(self, has_torch: bool) -> list[Batch]:
        """Return the steps to run, grouped by process."""
        scripts = (SCRIPTS,) if self.scripts else ()
        if not has_torch or (self.kept and not self.kept.must_start_torch):
            return [Batch((PYTHON,), scripts, loads=True)]
        setup = (PYTHON, IMPORT, DEVICE, KERNEL)
        if self.full:
            batches = [Batch(setup, QUICK + FULL, loads=True), Batch((IMPORT, DEVICE), (TRAINER,))]
        else:
            batches = [Batch(setup, () if self.kept else QUICK, loads=True)]
        if self.is_thorough:
            batches.append(Batch((), (IMPORT_ORDERS,), starts_early=True))
        # These start programs of their own, from a process that holds no GPU.
        programs = (DISTRIBUTED, *scripts) if self.full else scripts
        return [*batches, Batch((), programs)] if programs else batches
