"""Seed Python, NumPy and torch before the script runs. A seed that the script sets itself wins."""

from __future__ import annotations

import os
import random
import zlib
from typing import Any

_BASE_SEED = 1_234_567_891
"""A number that no script would choose, so that a script's own seed can be told from it."""
_RUN = os.environ.get("ENVKIT_COMPARE_SEED")
"""Unset with --no-seed. Above 0 when each run is to draw other random numbers."""
SEED = None if _RUN is None else _BASE_SEED + 100_000 * int(_RUN) + int(os.environ.get("RANK") or 0)


def seed_python() -> None:
    if SEED is not None:
        random.seed(SEED)


def seed_numpy(numpy_random: Any) -> None:
    """Seed NumPy's global generator, and the generators that `default_rng()` makes with no seed."""
    if SEED is None:
        return
    numpy_random.seed(SEED)
    if hasattr(numpy_random, "bit_generator"):
        numpy_random.bit_generator.randbits = random.Random(SEED).getrandbits


def seed_torch(torch: Any) -> None:
    """Seed torch. Where runs are to differ, also shift every seed that the script sets later."""
    if SEED is None:
        return
    manual_seed, shift = torch.manual_seed, int(_RUN or 0)
    manual_seed(SEED)
    if shift:
        torch.manual_seed = torch.random.manual_seed = lambda seed: manual_seed(int(seed) + shift)


def describe(torch: Any) -> tuple[bool, int]:
    """Return whether the script has seeded torch itself, and a hash of torch's next random numbers.

    They are drawn from a copy of the generator, so the job's own draws do not change.
    """
    copy = torch.Generator()
    copy.set_state(torch.get_rng_state())
    on_cpu = {"generator": copy, "device": "cpu"}
    whole = torch.randperm(40, **on_cpu).tolist() + torch.randint(1000, (4,), **on_cpu).tolist()
    # torch has one algorithm for a few normal numbers, and another for many.
    real = [torch.rand(4, **on_cpu), torch.randn(4, **on_cpu), torch.randn(32, **on_cpu)]
    rounded = [round(number, 2) for numbers in real for number in numbers.tolist()[:4]]
    return torch.initial_seed() != SEED, zlib.crc32(repr(whole + rounded).encode())
