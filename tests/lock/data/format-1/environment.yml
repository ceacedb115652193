channels: [conda-forge]
dependencies:
  - python<3.11
  - pip: [torch==1.13.1, torchvision]
envkit:
  portable: true
  targets:
    m1:
