channels: [conda-forge]
dependencies:
  - python=3.11
  - pip:
      - torch
      - transformers
      - trl
      - torchao
      - av
      - scipy
      - torch-scatter
      - bitsandbytes
envkit:
  exclude-newer: 2024-08-15
  targets:
    linux-cpu: {source: conda-forge}
