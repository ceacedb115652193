# Compiled extensions whose metadata does not say which torch, or which device, they were built for.
#
# A row holds from its version up to the next row's. `torch` is the range that it loads beside. `cuda` maps
# the platforms on which PyPI's wheel needs CUDA to its major version, or to "any".
# `imports_without_cuda` means that only a torch for another CUDA is a misfit, and not one for the CPU.
# `torch_minor_ahead: N` stands for a row for each release 1.M, which was built for torch 2.(M+N).

# Sources: the table in the README of torchcodec 1.0.0, and the libraries that its wheels on PyPI link.
torchcodec:
  rows:
    - {from: "0", torch: "==2.4.*"}
    - {from: "0.1", torch: "==2.5.*"}
    - {from: "0.2", torch: "==2.6.*"}
    - {from: "0.3", torch: "==2.7.*"}
    - {from: "0.6", torch: "==2.8.*"}
    - {from: "0.8", torch: "==2.9.*"}
    - {from: "0.10", torch: "==2.10.*"}
    - {from: "0.11", torch: "==2.11.*", cuda: {linux-64: "13", linux-aarch64: "13"}}
    - {from: "0.11.1", torch: "==2.11.*", cuda: {linux-aarch64: "13"}}
    - {from: "0.12", torch: ">=2.11", cuda: {linux-aarch64: "13"}}
    - {from: "0.14", torch: ">=2.11", cuda: {linux-64: "13", linux-aarch64: "13"}}

# The last release asks only for torch>=2.3. Source: pytorch/text#2288. Earlier ones pin their torch.
torchtext:
  rows:
    - {from: "0.9"}
    - {from: "0.18", torch: "==2.3.*"}

# Source: the wheels on PyPI. Those before 0.0.36 hold CUDA kernels; that one is plain Python.
xformers:
  rows:
    - {from: "0", cuda: {linux-64: any, win-64: any}}
    - {from: "0.0.36", torch: ">=2.10"}

# It imports without its kernels where they cannot load, so it has no rows, and its wheel is not examined.
torchao:
  rows: []

# It does nothing beside a torch that has its own DLPack interface. Source: core.py in the wheel of 0.1.5.
torch-c-dlpack-ext:
  rows: []

# Its metadata pins torch. Source of the CUDA: config/index.toml of astral-sh-build/_build-index.
vllm:
  imports_without_cuda: true
  rows:
    - {from: "0.9.1", cuda: {linux-64: "12"}}
    - {from: "0.20", cuda: {linux-64: "13", linux-aarch64: "13"}}

# Its one compiled file uses little of torch. Source: that of 0.15.0, from the time of torch 2.15, runs on 2.16.
torchrl:
  rows:
    - {from: "0.15"}

# Source: the table in the README of meta-pytorch/MSLK.
mslk:
  torch_minor_ahead: 10

# Source: on PyPI, each release from 1.0 to 1.9 came out within weeks of that torch.
fbgemm-gpu:
  torch_minor_ahead: 5

# For conda-forge's builds, which before 0.11 accept any torch. Source: the table in torchvision's README.
torchvision:
  rows:
    - {from: "0.8", torch: "==1.7.*"}
    - {from: "0.9", torch: "==1.8.*"}
    - {from: "0.10", torch: "==1.9.*"}
    - {from: "0.11"}
