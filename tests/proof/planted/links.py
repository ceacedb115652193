"""Faults of one node that only its links show."""

import atexit
import os
import signal
import time

from torch import distributed


def _before_all_reduce(fault):
    real = distributed.all_reduce

    def all_reduce(tensor, *arguments, **options):
        fault(tensor)
        return real(tensor, *arguments, **options)

    distributed.all_reduce = all_reduce


def crashes():
    _before_all_reduce(lambda _: os.kill(os.getpid(), signal.SIGSEGV))


def flips_a_number():
    _before_all_reduce(lambda tensor: tensor[7].add_(1))


def aborts_at_exit():
    """No fault of the node: gloo does it now and then."""
    _before_all_reduce(lambda _: atexit.register(os.abort))


def reaches_nobody():
    _before_all_reduce(lambda _: time.sleep(3600 if distributed.get_world_size() > 1 else 0))
