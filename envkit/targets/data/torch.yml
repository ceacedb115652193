# What each torch release was built for. The indexes say which files exist; this file says what they need,
# and stands in for the indexes in `create --dry-run`.
#
# Sources: the wheels on PyPI (default CUDA, Python range); pytorch/test-infra,
# tools/scripts/generate_binary_build_matrix.py (variants); meta-pytorch/torch-release-notes for 2.14 and
# 2.15, and pytorch/pytorch#139425 (the macOS that MPS needs, which the wheel tag does not give).
# Unconfirmed: the variants of 1.7 to 1.11, ROCm for 1.12 and 2.16, and the first xpu release.
releases:
  "1.7":  {patches: [0, 1], pypi: cu102, variants: [cu101, cu102, cu110], python: [6, 9]}
  "1.8":  {patches: [0, 1], pypi: cu102, variants: [cu102, cu111], python: [6, 9]}
  "1.9":  {patches: [0, 1], pypi: cu102, variants: [cu102, cu111], python: [6, 9]}
  "1.10": {patches: [0, 1, 2], pypi: cu102, variants: [cu102, cu111, cu113], python: [6, 9]}
  "1.11": {patches: [0], pypi: cu102, variants: [cu102, cu113, cu115], python: [7, 10]}
  "1.12": {patches: [0, 1], pypi: cu102, variants: [cu102, cu113, cu116, rocm5.1.1], python: [7, 10], mps: "12.3"}
  "1.13": {patches: [0, 1], pypi: cu117, variants: [cu116, cu117, rocm5.1.1, rocm5.2], python: [7, 10], mps: "12.3"}
  "2.0":  {patches: [0, 1], pypi: cu117, variants: [cu117, cu118, rocm5.3, rocm5.4.2], python: [8, 11], mps: "12.3"}
  "2.1":  {patches: [0, 1, 2], pypi: cu121, variants: [cu118, cu121, rocm5.5, rocm5.6], python: [8, 11], mps: "12.3"}
  "2.2":  {patches: [0, 1, 2], pypi: cu121, variants: [cu118, cu121, rocm5.6, rocm5.7], python: [8, 12], mps: "12.3"}
  "2.3":  {patches: [0, 1], pypi: cu121, variants: [cu118, cu121, rocm5.7, rocm6.0], python: [8, 12], mps: "12.3"}
  "2.4":  {patches: [0, 1], pypi: cu121, variants: [cu118, cu121, cu124, rocm6.0, rocm6.1], python: [8, 12], mps: "12.3"}
  "2.5":  {patches: [0, 1], pypi: cu124, variants: [cu118, cu121, cu124, rocm6.1, rocm6.2], python: [9, 12], mps: "13.0"}
  "2.6":  {patches: [0], pypi: cu124, variants: [cu118, cu124, cu126, rocm6.1, rocm6.2.4, xpu], python: [9, 13], mps: "13.0"}
  "2.7":  {patches: [0, 1], pypi: cu126, variants: [cu118, cu126, cu128, rocm6.2.4, rocm6.3, xpu], python: [9, 13], mps: "13.0"}
  "2.8":  {patches: [0], pypi: cu128, variants: [cu126, cu128, cu129, rocm6.3, rocm6.4, xpu], python: [9, 13], mps: "13.0"}
  "2.9":  {patches: [0, 1], pypi: cu128, variants: [cu126, cu128, cu130, rocm6.3, rocm6.4, xpu], python: [10, 14], mps: "14.0"}
  "2.10": {patches: [0], pypi: cu128, variants: [cu126, cu128, cu130, rocm7.0, rocm7.1, xpu], python: [10, 14], mps: "14.0"}
  "2.11": {patches: [0], pypi: cu130, variants: [cu126, cu128, cu130, rocm7.1, rocm7.2, xpu], python: [10, 14], mps: "14.0"}
  "2.12": {patches: [0, 1], pypi: cu130, variants: [cu126, cu130, cu132, rocm7.1, rocm7.2, xpu], python: [10, 14], mps: "14.0"}
  "2.13": {patches: [0], pypi: cu130, variants: [cu126, cu130, cu132, rocm7.1, rocm7.2, xpu], python: [10, 14], mps: "14.0"}
  "2.14": {patches: [0, 1], pypi: cu130, variants: [cu126, cu130, cu132, rocm7.2, rocm7.14, xpu], python: [10, 14], mps: "14.0"}
  "2.15": {patches: [0], pypi: cu132, variants: [cu132, cu134, rocm7.14, rocm10.0, xpu], python: [11, 15], mps: "15.0"}
  "2.16": {patches: [0], pypi: cu132, variants: [cu132, cu134, rocm10.0, xpu], python: [11, 15], mps: "15.0"}

# From the wheels on PyPI.
last_intel_mac_release: "2.2"
first_pypi_arm_cuda_release: "2.11"
first_glibc_2_28_release: "2.7"
# From the build matrix.
first_arm_cuda_release: "2.6"
# Used when the manifest leaves Python open: most other projects publish wheels for it.
settled_python: "3.13"
