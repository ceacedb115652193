# Popular packages that training projects have beside torch.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip:
      - torch
      - faster-whisper
      - litellm
      - langchain
      - openai
      - llama-index-core
      - chromadb
      - umap-learn
      - shap
      - catboost
      - imbalanced-learn
      - pydub
      - moviepy
      - pytesseract
      - zarr
      - trimesh
      - dvc
      - clearml
      - comet-ml
      - sacrebleu
      - bokeh
envkit:
  targets:
    linux-cpu: {source: conda-forge}
