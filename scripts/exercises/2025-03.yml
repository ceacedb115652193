channels: [conda-forge]
dependencies:
  - python=3.11
  - pip:
      - torch
      - torchvision
      - torchaudio
      - transformers
      - tokenizers
      - safetensors
      - datasets
      - accelerate
      - peft
      - diffusers
      - sentence-transformers
      - trl
      - timm
      - pytorch-lightning
      - lightning
      - torchmetrics
      - torch-geometric
      - einops
      - kornia
      - albumentations
      - opencv-python-headless
      - pillow
      - av
      - soundfile
      - librosa
      - tensorboard
      - onnx
      - onnxruntime
      - scikit-learn
      - pandas
      - matplotlib
      - bitsandbytes
      - torchao
      - faiss-cpu
envkit:
  exclude-newer: 2025-03-01
  targets:
    linux-cpu: {source: conda-forge}
