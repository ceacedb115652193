"""Which steps run, and which of them share a process."""

from dataclasses import dataclass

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
    Step("cnn", "training.cnn"),
    Step("transformer", "training.transformer"),
    Step("sgd", "training.sgd"),
)
FULL = (
    Step("autocast", "features.autocast"),
    Step("dataloader", "features.dataloader"),
    Step("checkpoint", "features.checkpoint"),
    Step("torchaudio", "companions.torchaudio_checks"),
    Step("operator", "sweep.sweep"),
    Step("other-devices", "training.other_devices"),
    Step("compile", "compiled.compile_and_run", slow=True),
)
TRAINER = Step("trainer", "trainer.train_bert")
IMPORT_ORDERS = Step("import-order", "programs.import_orders", slow=True)
DISTRIBUTED = Step("ddp", "programs.distributed", slow=True)
SCRIPTS = Step("script", "programs.scripts", slow=True)


@dataclass(frozen=True)
class Batch:
    """Steps for one process. After a crash, a new process repeats `setup` and takes up the rest."""

    setup: tuple[Step, ...]
    steps: tuple[Step, ...]


def batches(*, torch: bool, full: bool, import_orders: bool, scripts: bool) -> list[Batch]:
    own = (SCRIPTS,) if scripts else ()
    if not torch:
        return [Batch((PYTHON,), own)]
    planned = [Batch((PYTHON, IMPORT, DEVICE, KERNEL), QUICK + FULL if full else QUICK)]
    if full:
        planned.append(Batch((IMPORT, DEVICE), (TRAINER,)))
    # These start programs of their own, from a process that holds no GPU.
    programs = ((IMPORT_ORDERS,) if full or import_orders else ()) + ((DISTRIBUTED,) if full else ()) + own
    return [*planned, Batch((), programs)] if programs else planned
