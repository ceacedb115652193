channels: [conda-forge]
dependencies:
  - python=3.12
  - pip:
      - torch==2.8.0
      - torchcodec
      - torch-scatter
envkit:
  exclude-newer: 2025-11-30
  targets:
    linux-cpu: {source: conda-forge}
