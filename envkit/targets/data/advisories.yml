# Known bad combinations. A row applies from `since` up to, but not including, `fixed`; either may be absent.
# `macos` is compared with the machine's in `verify`, and elsewhere with all that the target may run on.
# `wrong-numbers` marks a fault that changes results with no error. A proof that passes then says so.
# "Inferred" marks a bound that was read from the date of a fix or a report, not from release notes.

- torch: {since: "1.12", fixed: "1.13"}
  accelerator: mps
  wrong-numbers: true
  problem: BERT trains to wrong metrics on MPS, with no error.
  remedy: Use a later release (1.13 fixes this one) or a nightly (--target m1-nightly).
  link: https://github.com/pytorch/pytorch/issues/82707

- torch: {since: "1.12", fixed: "2.0"}
  accelerator: mps
  wrong-numbers: true
  problem: LSTMs train wrongly on MPS, with no error.
  remedy: Use a later release; 2.0 fixes it in part.
  link: https://github.com/pytorch/pytorch/issues/92615

- torch: {since: "1.12", fixed: "2.4"}  # inferred
  accelerator: mps
  wrong-numbers: true
  problem: Adam leaves non-contiguous parameters unchanged on MPS, so training stalls.
  remedy: Use torch 2.4 or later.
  link: https://github.com/pytorch/pytorch/issues/118115

- torch: {since: "1.12", fixed: "2.4"}  # inferred
  accelerator: mps
  wrong-numbers: true
  macos: {since: "14.4"}
  problem: Indexed assignment gives wrong values on MPS from macOS 14.4.
  remedy: Use torch 2.4 or later.
  link: https://github.com/pytorch/pytorch/issues/123234

- torch: {since: "2.5", fixed: "2.6"}
  accelerator: mps
  wrong-numbers: true
  problem: Some video models give wrong results on MPS.
  remedy: Use torch 2.6 or later.
  link: https://github.com/pytorch/pytorch/issues/141471

- torch: {since: "2.8", fixed: "2.9"}  # inferred
  accelerator: mps
  wrong-numbers: true
  problem: F.linear gives wrong results for a non-contiguous weight on MPS.
  remedy: Use torch 2.9 or later.
  link: https://github.com/pytorch/pytorch/issues/162730

- torch: {since: "1.12", fixed: "2.10"}  # inferred
  accelerator: mps
  wrong-numbers: true
  macos: {fixed: "15"}
  problem: In-place random fills skip non-contiguous tensors on MPS before macOS 15.
  remedy: Use torch 2.10 or later, or macOS 15 or later.
  link: https://github.com/pytorch/pytorch/issues/165267

- torch: {since: "2.12", fixed: "2.14"}  # the start is inferred
  accelerator: mps
  wrong-numbers: true
  macos: {since: "26"}
  problem: F.linear can drop its bias on MPS under macOS 26.
  remedy: Use torch 2.14 or later.
  link: https://github.com/pytorch/pytorch/issues/188438

- torch: {since: "2.12", fixed: "2.14"}  # the start is inferred
  accelerator: mps
  wrong-numbers: true
  problem: F.linear with a bias is wrong on MPS for batches above 65,536.
  remedy: Use torch 2.14 or later.
  link: https://github.com/pytorch/pytorch/issues/189495

- torch: {since: "2.12", fixed: "2.14"}  # the start is inferred
  accelerator: mps
  wrong-numbers: true
  problem: conv2d gives wrong results for a non-contiguous weight on MPS.
  remedy: Use torch 2.14 or later.
  link: https://github.com/pytorch/pytorch/issues/192212

- torch: {since: "2.4", fixed: "2.4.1"}
  system: win
  problem: The import fails with WinError 126 on fbgemm.dll, which needs an OpenMP DLL that the wheel lacks.
  remedy: Use torch 2.4.1 or later.
  link: https://github.com/pytorch/pytorch/issues/131662

- torch: {fixed: "2.8"}
  accelerator: xpu
  problem: Training on several Intel GPUs is not dependable, as xccl is not and DataParallel is absent.
  remedy: Use torch 2.8 or later with DistributedDataParallel.
  link: https://github.com/pytorch/pytorch/issues/143239
