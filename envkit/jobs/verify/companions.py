"""Check that torch works together with NumPy, torchvision and torchaudio."""

from __future__ import annotations

import importlib
import math
from typing import Any

import torch

from . import device
from .compare import as_float64, largest_error, relative_error
from .inventory import is_installed
from .job import Job, Skipped
from .training.models import Cnn


def _needed(name: str) -> Any:
    """Import a module, or skip the check if it is not installed."""
    if not is_installed(name):
        raise Skipped(f"{name} is not installed")
    return importlib.import_module(name)


def numpy_round_trip(job: Job) -> None:
    """Check that an array survives the trip to the device and back."""
    numpy = _needed("numpy")
    sent = numpy.arange(24, dtype="float32").reshape(4, 6).T
    back = (torch.from_numpy(sent).to(job.device) * 2).cpu().numpy()
    wrong = int((back != sent * 2).sum())
    job.counted(
        "numpy.round-trip", wrong=wrong, total=sent.size, what=f"values came back right from {job.device}"
    )


def numpy_blas(job: Job) -> None:
    """Check that torch's and NumPy's multi-threaded matrix products work in one process.

    Two OpenMP libraries crash a process only after both start threads, so the matrices must be large.
    """
    numpy = _needed("numpy")
    matrix = numpy.random.RandomState(0).standard_normal((192, 192))
    tensor = torch.tensor(matrix.tolist(), dtype=torch.float64)
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        before = (tensor @ tensor).tanh()
        by_numpy = torch.tensor(numpy.tanh(matrix @ matrix).tolist(), dtype=torch.float64)
        after = (tensor @ tensor).tanh()
    finally:
        torch.set_num_threads(threads)
    figure = max(relative_error(by_numpy, before), relative_error(by_numpy, after))
    job.measured("numpy.blas", "output", figure, "threaded products by torch, NumPy, then torch")


def torchvision_checks(job: Job) -> None:
    """Check torchvision's import, its transforms and two of its compiled operators."""
    if is_installed("torchvision"):
        with job.check("torchvision.import"):
            job.passed("torchvision.import", str(_needed("torchvision").__version__))
    broken = is_installed("torchvision") and job.failed_last
    for name, check in (("transforms", _transforms), ("nms", _nms), ("roi-align", _roi_align)):
        with job.check(f"torchvision.{name}"):
            if broken:
                raise Skipped("torchvision does not import")
            check(job, _needed("torchvision"))


def _transforms(job: Job, torchvision: Any) -> None:
    """Compare torchvision's transforms with `Cnn.prepare`, then replace it, so that training uses them."""
    device.need_torch((1, 7), "transforming tensors")
    transforms = torchvision.transforms
    pipeline = transforms.Compose(
        [
            transforms.RandomHorizontalFlip(p=1.0),
            transforms.ConvertImageDtype(torch.float32),
            transforms.Normalize([0.5] * 3, [0.25] * 3),
        ]
    )
    torch.manual_seed(0)
    images = torch.randint(0, 256, (4, 3, 16, 16), dtype=torch.uint8)
    figure = relative_error(pipeline(images), Cnn.prepare(images))
    job.measured("torchvision.transforms", "output", figure, "flip, convert and normalize; they feed the CNN")
    Cnn.prepare = staticmethod(pipeline)  # type: ignore[method-assign]


def _nms(job: Job, torchvision: Any) -> None:
    """Check non-maximum suppression, which drops a box that overlaps a better one."""
    # Pairs of boxes that overlap by two thirds, far from the other pairs. The second of each scores higher.
    corners = [30.0 * pair + shift for pair in range(8) for shift in (0, 2)]
    boxes = torch.tensor([[x, 0.0, x + 10, 10.0] for x in corners], device=job.device)
    scores = torch.tensor([(index + 1) / 20 for index in range(16)], device=job.device)
    kept = torchvision.ops.nms(boxes, scores, 0.5)
    device.assert_on_device(kept, job.device)
    got, wanted = kept.cpu().tolist(), list(range(15, 0, -2))
    wrong = sum(a != b for a, b in zip(got, wanted)) + abs(len(got) - len(wanted))
    job.counted(
        "torchvision.nms", wrong=wrong, total=len(wanted), what=f"boxes are rightly kept on {job.device}"
    )


def _roi_align(job: Job, torchvision: Any) -> None:
    """Check the pooling of a region of interest."""
    # On a ramp, the mean of each bin is the value at its centre.
    ramp = torch.arange(64.0).reshape(1, 1, 8, 8).to(job.device)
    region = torch.tensor([[0.0, 1, 1, 5, 5]], device=job.device)
    pooled = torchvision.ops.roi_align(ramp, region, 2, sampling_ratio=2)
    figure = relative_error(pooled, torch.tensor([[[[18.0, 20.0], [34.0, 36.0]]]]))
    job.measured("torchvision.roi-align", "output", figure, f"against the known answer, on {job.device}")


def torchaudio_checks(job: Job) -> None:
    """Check torchaudio's compiled filter and its resampling."""
    audio = _needed("torchaudio").functional
    device.need_torch((1, 9), "torchaudio's compiled filter")
    wave = torch.sin(torch.arange(800) * (2 * math.pi * 440 / 8000))[None]

    def low_pass(x: Any) -> Any:
        return audio.lfilter(x, x.new_tensor([1.0, -0.5]), x.new_tensor([0.25, 0.25]))

    # The same filter in plain Python is the reference.
    filtered, last_in, last_out = [], 0.0, 0.0
    for sample in wave[0].tolist():
        last_out = 0.25 * (sample + last_in) + 0.5 * last_out
        last_in = sample
        filtered.append(last_out)
    errors = {
        "lfilter": relative_error(low_pass(wave.to(job.device)), torch.tensor([filtered])),
        "resample": relative_error(
            audio.resample(wave.to(job.device), 2, 1), audio.resample(as_float64(wave), 2, 1)
        ),
    }
    job.measured("torchaudio", "operator", *largest_error(errors))
