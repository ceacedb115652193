# Which GPUs and drivers each torch variant runs on. A variant that is missing here is never chosen for a
# target that declares a gpu or a driver.

# The oldest driver for each CUDA major version. Source: NVIDIA's minor version compatibility page.
drivers:
  10: {linux: "440.33", win: "441.22"}
  11: {linux: "450.80.02", win: "452.39"}
  12: {linux: "525.60.13", win: "528.33"}
  13: {linux: "580", win: "580"}

# The first driver that knows each GPU. Source: the CUDA Toolkit's release notes for 11.0, 11.1, 11.8 and 12.8.
first_drivers: {80: "450", 86: "455", 89: "520", 90: "520", 100: "570", 103: "570", 120: "570", 121: "570"}

# Compute capabilities with kernels. Sources: pytorch/pytorch .ci/manywheel/build_cuda.sh, and
# torch/cuda/__init__.py in the wheels. Unconfirmed: cu101 to cu111.
cuda:
  - {variants: [cu101, cu102], x86: [37, 50, 60, 70, 75]}
  - {variants: [cu110], x86: [37, 50, 60, 70, 75, 80]}
  - {variants: [cu111, cu113, cu115, cu116, cu117], x86: [37, 50, 60, 70, 75, 80, 86]}
  - {variants: [cu118], x86: [37, 50, 60, 70, 75, 80, 86, 90]}
  - {variants: [cu121, cu124], x86: [50, 60, 70, 75, 80, 86, 90]}
  - {variants: [cu126], x86: [50, 60, 70, 75, 80, 86, 90], arm: [80, 90]}
  # Volta was added back for three releases (pytorch/pytorch#175253).
  - {variants: [cu128, cu129], releases: ["2.8", "2.9", "2.10"], x86: [70, 75, 80, 86, 90, 100, 120]}
  - {variants: [cu128, cu129], x86: [75, 80, 86, 90, 100, 120]}
  - {variants: [cu130, cu132, cu134, cu135], x86: [75, 80, 86, 90, 100, 120], arm: [80, 90, 100, 110, 120]}

# Jetson parts do not run their family's kernels, except Orin from CUDA 13.2. Source: the same table.
jetson: {53: null, 62: null, 72: null, 87: cu132}

# gfx targets with kernels. Sources: astral-sh/uv crates/uv-torch/src/backend.rs; for 7.14, the device
# packages on the PyTorch index. Unconfirmed: that 10.0 keeps all of 7.14's.
rocm:
  - variants: [rocm6.0, rocm6.2]
    gfx: [900, 906, 908, 90a, 942, 1030, 1100]
  - variants: [rocm6.1]
    gfx: [900, 906, 908, 90a, 942, 1030, 1100, 1101]
  - variants: [rocm6.2.4, rocm6.3, rocm6.4]
    gfx: [900, 906, 908, 90a, 942, 1030, 1100, 1101, 1102, 1200, 1201]
  - variants: [rocm7.0, rocm7.1]
    gfx: [900, 906, 908, 90a, 942, 950, 1030, 1100, 1101, 1102, 1200, 1201]
  - variants: [rocm7.2]
    gfx: [900, 906, 908, 90a, 942, 950, 1030, 1100, 1101, 1102, 1150, 1151, 1200, 1201]
  - variants: [rocm7.14, rocm10.0]
    gfx: [908, 90a, 942, 950, 1010, 1011, 1012, 1030, 1031, 1032, 1033, 1034, 1035, 1036,
          1100, 1101, 1102, 1103, 1150, 1151, 1152, 1153, 1200, 1201, 1250]

# AMD's integrated GPUs. Source: the APU rows of LLVM's AMDGPU processor table. envkit picks a `small` one only
# when its target is named: such a GPU is there for the display, and ROCm's wheels take many gigabytes.
integrated:
  small: [902, 909, 90c, 1013, 1033, 1035, 1036, 1037, 1103, 1152, 1153]
  large: [1150, 1151]
