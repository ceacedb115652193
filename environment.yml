# A working training set-up. `envkit create` installs it from lockfiles/ and proves it.
name: envkit
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip:
      - torch
      - torchvision
      - tqdm
      - transformers
      - accelerate
      - datasets
      - wandb
envkit:
  portable: true
  targets:
    linux-cpu: {source: conda-forge}
    linux-cuda:
    linux-arm-cuda:
    m1:
    win-cpu:
