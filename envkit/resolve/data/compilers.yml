# Packages that compile code as they run, and so need compilers in the environment itself.

# These call nvcc and a C++ compiler. Source: op_builder/builder.py in deepspeed, jit/cpp_ext.py in flashinfer,
# and cuda/_backend.py in gsplat.
nvcc: [deepspeed, flashinfer-python, gsplat]

# These releases of torch give some ordinary matrix products on CUDA to Triton, which compiles its launcher in C.
# Source: torch/_native/ops/bmm_outer_product in the wheels on PyPI. From 2.16 those kernels come compiled.
torch_that_calls_triton: ">=2.13,<2.16"
