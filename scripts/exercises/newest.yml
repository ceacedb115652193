channels: [conda-forge]
dependencies:
  - python=3.12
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
      - torchcodec
      - triton
      - faiss-cpu
envkit:
  targets:
    linux-cpu: {source: conda-forge}
