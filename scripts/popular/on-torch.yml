# Popular packages that are built on torch.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip:
      - torch
      - speechbrain
      - open-clip-torch
      - segmentation-models-pytorch
      - ultralytics
      - torchinfo
      - pytorch-ignite
      - skorch
      - captum
      - gpytorch
      - botorch
      - pyro-ppl
      - tensordict
      - torchrl
      - torchsde
      - torchdiffeq
      - pytorch-metric-learning
      - lpips
      - optimum
      - webdataset
      - mmengine
envkit:
  targets:
    linux-cpu: {source: conda-forge}
