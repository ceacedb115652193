# Wheels with optional back ends, plug-ins, or a need for a driver or a display.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip:
      - torch
      - tensorflow-cpu
      - keras
      - onnxruntime-gpu
      - cupy-cuda12x
      - torchao
      - pyside6-essentials
      - pyautogui
      - mujoco
      - pygame
      - gradio
      - streamlit
      - duckdb
      - grpcio
      - black
      - evaluate
      - monai
      - nibabel
      - imageio
      - pycocotools
      - gensim
      - stable-baselines3
      - tensorboardx
      - rich
envkit:
  targets:
    linux-cpu: {source: conda-forge}
