# What envkit knows of particular packages, beyond what their metadata says.

# conda-forge names whose distribution on PyPI has another name. Any other conda package that depends on
# Python is taken to be the distribution of its own name. The first name is used when a line moves to pip.
pypi_names:
  brotli-python: [brotli]
  dask-core: [dask]
  docker-py: [docker]
  faiss: [faiss-cpu]
  geopandas-base: [geopandas]
  matplotlib-base: [matplotlib]
  msgpack-python: [msgpack]
  nbconvert-core: [nbconvert]
  opencv: [opencv-python, opencv-python-headless]
  py-opencv: [opencv-python, opencv-python-headless]
  py-xgboost: [xgboost]
  pyarrow-core: [pyarrow]
  pyg: [torch-geometric]
  pyqt: [pyqt5]
  pysoundfile: [soundfile]
  pytables: [tables]
  python-annoy: [annoy]
  python-blosc: [blosc]
  python-blosc2: [blosc2]
  python-build: [build]
  python-confluent-kafka: [confluent-kafka]
  python-devtools: [devtools]
  python-duckdb: [duckdb]
  python-fastjsonschema: [fastjsonschema]
  python-flatbuffers: [flatbuffers]
  python-graphviz: [graphviz]
  python-installer: [installer]
  python-isal: [isal]
  python-kaleido: [kaleido]
  python-kubernetes: [kubernetes]
  python-lmdb: [lmdb]
  python-symengine: [symengine]
  python-tzdata: [tzdata]
  python-wget: [wget]
  python-xxhash: [xxhash]
  pytorch: [torch]
  pytorch-cluster: [torch-cluster]
  pytorch-cpu: [torch]
  pytorch-geometric: [torch-geometric]
  pytorch-gpu: [torch]
  pytorch-scatter: [torch-scatter]
  pytorch-sparse: [torch-sparse]
  pytorch-spline-conv: [torch-spline-conv]
  ray-core: [ray]
  redis-py: [redis]
  seaborn-base: [seaborn]
  sentencepiece-python: [sentencepiece]
  soxr-python: [soxr]
  torchvision-cpu: [torchvision]
  # These depend on Python, or once did, but are not the distribution of that name.
  ignite: [pytorch-ignite]
  gdb: []
  graphviz: []
  libxml2: []
  python: []
  python-abi: []
  tzdata: []
  vim: []

# Conda packages that need torch. Others are found from the solved graph; these also move to pip in
# `create --dry-run`, and where conda-forge cannot solve them.
needs_torch: [accelerate, bitsandbytes, captum, deepspeed, fastai, flash-attn, fvcore, gpytorch, ignite, kornia,
  lightning, peft, pyg, pyro-ppl, pytorch-cluster, pytorch-geometric, pytorch-ignite, pytorch-lightning,
  pytorch-scatter, pytorch-sparse, pytorch-spline-conv, sentence-transformers, skorch, timm, torchdata,
  torchmetrics, torchtext, xformers]

# Placeholders on PyPI, which refuse to build, and what is meant by them.
placeholders: {pytorch: torch, sklearn: scikit-learn}

# Conda packages that only select a build of torch.
selects_build: [cpuonly, cuda-version, cudatoolkit, pytorch-cuda, pytorch-mutex, torchtriton]

# Names that only a PyTorch index has; PyPI's namesakes are placeholders, or were attacks.
# `triton` is on both, and is taken from torch's index where that has it.
index_only:
  cuda: [pytorch-triton, torchtriton]
  rocm: [pytorch-triton-rocm, triton-rocm, rocm, rocm-sdk-core, rocm-sdk-devel, rocm-sdk-libraries]
  xpu: [pytorch-triton-xpu, triton-xpu]

# A solver would pair these with any torch: torchaudio 2.11.0 declares none, and the Arm wheels of the others
# name no version. Source: the wheels' METADATA on PyPI.
missing_requirements:
  - {name: torchvision, version: 0.9.1, requires: [torch==1.8.1, numpy, "pillow>=5.3,!=8.3.0"]}
  - {name: torchvision, version: 0.10.0, requires: [torch==1.9.0, numpy, "pillow>=5.3,!=8.3.0"]}
  - {name: torchvision, version: 0.11.1, requires: [torch==1.10.0, numpy, "pillow>=5.3,!=8.3.0"]}
  - {name: torchvision, version: 0.11.2, requires: [torch==1.10.1, numpy, "pillow>=5.3,!=8.3.0"]}
  - {name: torchvision, version: 0.11.3, requires: [torch==1.10.2, numpy, "pillow>=5.3,!=8.3.0"]}
  - {name: torchvision, version: 0.12.0, requires: [torch==1.11.0, numpy, "pillow>=5.3,!=8.3.*", requests, typing-extensions]}
  - {name: torchvision, version: 0.13.0, requires: [torch==1.12.0, numpy, "pillow>=5.3,!=8.3.*", requests, typing-extensions]}
  - {name: torchvision, version: 0.13.1, requires: [torch==1.12.1, numpy, "pillow>=5.3,!=8.3.*", requests, typing-extensions]}
  - {name: torchvision, version: 0.14.0, requires: [torch==1.13.0, numpy, "pillow>=5.3,!=8.3.*", requests, typing-extensions]}
  - {name: torchvision, version: 0.14.1, requires: [torch==1.13.1, numpy, "pillow>=5.3,!=8.3.*", requests, typing-extensions]}
  - {name: torchvision, version: 0.15.0, requires: [torch==2.0.0, numpy, "pillow>=5.3,!=8.3.*", requests]}
  - {name: torchaudio, version: 0.9.0, requires: [torch==1.9.0]}
  - {name: torchaudio, version: 0.9.1, requires: [torch==1.9.1]}
  - {name: torchaudio, version: 0.10.0, requires: [torch==1.10.0]}
  - {name: torchaudio, version: 0.10.1, requires: [torch==1.10.1]}
  - {name: torchaudio, version: 0.10.2, requires: [torch==1.10.2]}
  - {name: torchaudio, version: 0.11.0, requires: [torch==1.11.0]}
  - {name: torchaudio, version: 0.12.0, requires: [torch==1.12.0]}
  - {name: torchaudio, version: 0.12.1, requires: [torch==1.12.1]}
  - {name: torchaudio, version: 0.13.0, requires: [torch==1.13.0]}
  - {name: torchaudio, version: 0.13.1, requires: [torch==1.13.1]}
  - {name: torchaudio, version: 2.0.0, requires: [torch==2.0.0]}
  - {name: torchaudio, version: 2.11.0, requires: ["torch>=2.11,<2.15"]}

# Building these takes a toolchain and an hour, so a version without a wheel for the target is passed over.
# `--no-binary NAME` in the manifest overrides it.
wheels_only: [grpcio, h5py, llvmlite, matplotlib, numba, numpy, onnxruntime, opencv-contrib-python, opencv-python,
  opencv-python-headless, pandas, pillow, pyarrow, scikit-image, scikit-learn, scipy, tokenizers, torch,
  torchaudio, torchvision, triton]

# What `conda env export` lists that belongs to one platform or one channel's toolchain. --relax drops these;
# whatever the target needs in their place comes back as a dependency.
platform_only: ["_*", "blas", "bzip2", "ca-certificates", "icc_rt", "intel-openmp", "jpeg", "ld_impl_*", "libblas",
  "libcblas", "libcxx*", "libedit", "libffi", "libgcc*", "libgfortran*", "libgomp", "libiconv", "liblapack*",
  "libnsl", "libopenblas", "intel-cmplr-*", "libstdcxx*", "libuuid", "libxcrypt", "libzlib", "llvm-openmp", "m2w64-*", "mkl", "mkl-*",
  "mkl_*", "msys2-*", "ncurses", "ninja-base", "numpy-base", "openssl", "python_abi", "readline", "sqlite",
  "sysroot_*", "tbb", "tk", "ucrt", "vc", "vc14_runtime", "vcomp14", "vs2015_runtime", "xorg-*", "xz", "zlib",
  # Conda's torch ran on these; a wheel brings its own.
  "cuda-cudart", "cuda-cupti", "cuda-libraries", "cuda-nvrtc", "cuda-nvtx", "cuda-opencl", "cuda-runtime",
  "libcublas", "libcufft", "libcufile", "libcurand", "libcusolver", "libcusparse", "libnpp", "libnvj*", "libtorch"]
only_on:
  win: ["pyreadline*", "pywin32*", "windows-curses", pywinpty, win_inet_pton, wincertstore, winpty]
  osx: [appnope, "pyobjc*"]
# Packages of NVIDIA's, from conda or PyPI.
cuda_only: ["cuda", "cuda-*", "cudatoolkit-dev", "cudnn", "libcublas*", "libcufft*", "libcufile*", "libcurand*", "libcusolver*",
  "libcusparse*", "libnpp*", "libnvj*", "nccl", "nsight-*", "nvidia-*-cu1?", "triton", "magma-cuda*"]
