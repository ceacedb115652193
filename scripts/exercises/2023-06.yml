channels: [conda-forge]
dependencies:
  - python=3.10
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
      - soundfile
      - librosa
      - tensorboard
      - onnx
      - onnxruntime
      - scikit-learn
      - pandas
      - matplotlib
      - bitsandbytes
      - faiss-cpu
envkit:
  exclude-newer: 2023-06-01
  targets:
    linux-cpu: {source: pypi}
