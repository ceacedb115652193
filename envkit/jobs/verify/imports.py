"""Import torch for the first time, with the settings that it reads only then."""

from __future__ import annotations

import os

from .job import Job

# Each trades precision for speed, or turns torch.compile into a no-op.
_UNSET = (
    "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE",
    "HIPBLASLT_ALLOW_TF32",
    "ONEDNN_DEFAULT_FPMATH_MODE",
    "DNNL_DEFAULT_FPMATH_MODE",
    "PYTORCH_MPS_FAST_MATH",
    "TORCHDYNAMO_DISABLE",
    "TORCH_COMPILE_DISABLE",
    "TORCHDYNAMO_SUPPRESS_ERRORS",
)


def import_torch(job: Job) -> None:
    for name in _UNSET:
        os.environ.pop(name, None)
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    import torch

    job.passed("torch.import", str(torch.__version__))
