"""Seed Python, NumPy and torch before the script runs. A seed that the script sets itself wins."""

from __future__ import annotations

import functools
import os
import random
import zlib
from collections import Counter
from contextlib import contextmanager
from typing import Any, Iterator

_BASE_SEED = 1_234_567_891
"""A number that no script would choose, so that a script's own seed can be told from it."""
_RUN = os.environ.get("ENVKIT_COMPARE_SEED")
"""Unset with --no-seed. Above 0 when each run is to draw other random numbers."""
_LINEAGE = "ENVKIT_COMPARE_LINEAGE"
"""Says which child of which process this is. Each draws other numbers, and the same ones in every run."""
_RANK = os.environ.get("RANK") or os.environ.get("LOCAL_RANK") or ""
_lineage = os.environ.get(_LINEAGE, "")
_children: Counter[str] = Counter()
_entropy = random.Random()
"""Stands in for the system's entropy in NumPy."""


def _seed_for(lineage: str) -> int:
    return (_BASE_SEED + 100_000 * int(_RUN or 0) + zlib.crc32((_RANK + lineage).encode())) % 2**32


SEED = None if _RUN is None else _seed_for(_lineage)


def seed_python() -> None:
    """Seed `random`, here and in each forked child, where Python would otherwise reseed it by chance."""
    if SEED is None:
        return
    random.seed(SEED)
    _entropy.seed(SEED)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lambda: _children.update(["fork"]), after_in_child=_after_fork)


def _after_fork() -> None:
    global _lineage
    _lineage += f"/fork {_children['fork']}"
    random.seed(_seed_for(_lineage))
    _entropy.seed(_seed_for(_lineage))


@contextmanager
def _starting_child(program: str) -> Iterator[str]:
    """Put the next child's lineage into the environment while it starts.

    Each kind is counted apart, because one release may start helpers, such as git, that another does not.
    """
    _children[program] += 1
    os.environ[_LINEAGE] = lineage = f"{_lineage}/{program} {_children[program]}"
    try:
        yield lineage
    finally:
        os.environ[_LINEAGE] = _lineage


def number_workers(process: Any) -> None:
    """Give each worker of `multiprocessing.process` a lineage of its own."""
    start = process.BaseProcess.start

    @functools.wraps(start)
    def start_numbered(worker: Any) -> None:
        with _starting_child("worker"):
            start(worker)

    process.BaseProcess.start = start_numbered


def number_subprocesses(subprocess: Any) -> None:
    """Give each child that `subprocess` starts a lineage of its own."""
    initialise = subprocess.Popen.__init__

    @functools.wraps(initialise)
    def initialise_numbered(child: Any, args: Any, *more: Any, **options: Any) -> None:
        with _starting_child("python" if _is_python(args) else "other") as lineage:
            if "ENVKIT_COMPARE_SEED" in list(options.get("env") or ()):
                options["env"] = {**options["env"], _LINEAGE: lineage}
            initialise(child, args, *more, **options)

    subprocess.Popen.__init__ = initialise_numbered


def _is_python(args: Any) -> bool:
    """Return whether the arguments of `Popen` start Python."""
    words = args if isinstance(args, (list, tuple)) else str(args).split()
    return bool(words) and "python" in str(words[0]).rpartition(os.sep)[2]


def seed_numpy(numpy_random: Any) -> None:
    """Seed NumPy's global generator, and the generators that `default_rng()` makes with no seed."""
    if SEED is None:
        return
    numpy_random.seed(SEED)
    if hasattr(numpy_random, "bit_generator"):
        numpy_random.bit_generator.randbits = _entropy.getrandbits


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
