"""The kernel of Triton's exercise. Triton reads its source, and looks up `tl` in its module."""

import triton
import triton.language as tl


@triton.jit
def double(values):  # type: ignore[no-untyped-def]
    places = values + tl.arange(0, 16)
    tl.store(places, tl.load(places) * 2)
