"""What to train, as the user asked for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """The options of `bench vision` or `bench bert`."""

    workload: str
    model_name: str
    dataset: str | None
    device: str | None
    gpu_name: str | None
    batch_size: int
    epochs: int | None
    steps: int | None
    num_experiments: int
    learning_rate: float
    optimizer: str
    mixed_precision: str
    """no, auto, fp16 or bf16."""
    num_workers: int
    image_size: int | None = None
    channels_last: bool | None = None
    seq_length: int | None = None

    def precision_on(self, device_kind: str) -> str:
        """Return fp32, fp16 or bf16, choosing by the device where the option says auto."""
        if self.mixed_precision == "auto":
            return "fp16" if device_kind in ("cuda", "mps") else "bf16"
        return "fp32" if self.mixed_precision == "no" else self.mixed_precision
