channels: [conda-forge]
dependencies:
  - python=3.8
  - libsndfile
  - pip:
      - torch
      - torchvision
      - torchaudio
      - transformers
      - tokenizers
      - datasets
      - accelerate
      - sentence-transformers
      - timm
      - pytorch-lightning
      - torchmetrics
      - einops
      - kornia
      - albumentations
      - opencv-python-headless
      - pillow
      - soundfile
      - librosa
      - tensorboard
      - onnx
      - onnxruntime
      - scikit-learn
      - pandas
      - matplotlib
      - faiss-cpu
envkit:
  exclude-newer: 2021-06-01
  targets:
    linux-cpu: {source: pypi}
