"""Use each well-known package for a tiny job, offline and with random weights. `tools.py` says how."""

from . import data, kernels, media, models, training  # noqa: F401 - importing them registers the exercises
from .tools import EXERCISES, Exercise

__all__ = ["EXERCISES", "Exercise"]
