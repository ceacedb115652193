"""Keep a measurement within a share of the job's time."""

from __future__ import annotations

import time
from contextlib import contextmanager
from typing import Iterator

from . import records

_FIRST_STEPS = 4
"""This many steps are measured whatever that costs."""


class Budget:
    """Leaves steps out while the measurement has taken more than its share.

    It then takes only steps that a power of two divides, so that any two runs still share most of theirs.
    """

    def __init__(self, share: float) -> None:
        self._share = share
        self._spent = 0.0
        self._stride = 1

    def is_due(self, step: int) -> bool:
        """Return whether this step is to be measured."""
        return step <= _FIRST_STEPS or step % self._stride == 0

    @contextmanager
    def spending(self, finished_step: int | None = None) -> Iterator[None]:
        """Count the block's time. If the block finishes measuring a step, choose how many to skip next."""
        before = time.perf_counter()
        yield
        after = time.perf_counter()
        self._spent += after - before
        if finished_step is not None and finished_step >= _FIRST_STEPS:
            is_over = self._spent > self._share * (after - records.STARTED)
            self._stride = self._stride * 2 if is_over else max(self._stride // 2, 1)
