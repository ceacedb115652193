"""The largest figure that passes, by measure. docs/verify.md has the measurements behind them."""

# (on the CPU, on a GPU). GPU libraries pick algorithms, such as Winograd's, that round more; their
# tolerances are as wide as they can be while a fault of 1% still stands well clear.
_TOLERANCES = {
    "count": (0, 0),
    "output": (1e-4, 1e-3),
    "gradient": (2e-4, 2e-3),
    "slope": (1e-6, 1e-6),
    "update": (1e-3, 2e-3),
    "loss-left": (0.5, 0.5),
    "operator": (2e-4, 2e-3),
    "metric": (1e-3, 5e-3),
    "spread": (0.1, 0.1),
    "float16": (0.05, 0.05),
    "bfloat16": (0.25, 0.25),
}


def tolerance(measure: str, device: str) -> float:
    """Return the largest figure of this measure that passes on the device."""
    on_cpu, on_gpu = _TOLERANCES[measure]
    return on_cpu if device == "cpu" else on_gpu
