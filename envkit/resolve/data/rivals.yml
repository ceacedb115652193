# Distributions that install the same files. Within a list, the one that can stand in for most comes first.
# Sources: the README of opencv/opencv-python; the installation pages of onnxruntime; the file lists of the
# wheels on PyPI. NVIDIA's other libraries have a new file name for each CUDA version, so both can stay.
- [opencv-contrib-python, opencv-contrib-python-headless, opencv-python, opencv-python-headless]
- [onnxruntime-gpu, onnxruntime-directml, onnxruntime-openvino, onnxruntime-rocm, onnxruntime-training, onnxruntime]
- [nvidia-nccl-cu13, nvidia-nccl-cu12, nvidia-nccl-cu11]
- [nvidia-cudnn-cu13, nvidia-cudnn-cu12, nvidia-cudnn-cu11]
- [nvidia-cusparselt-cu13, nvidia-cusparselt-cu12]
- [nvidia-nvshmem-cu13, nvidia-nvshmem-cu12]
- [faiss-gpu-cu12, faiss-gpu-cu11, faiss-gpu, faiss-cpu]
- [pillow-simd, pillow]
- [xgboost, xgboost-cpu]
