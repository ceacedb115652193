# The modules for which `revive` may add a package. A model wrote the table from its knowledge of these projects.
# Add a name only if its authors publish the package themselves, and no other project is imported by it:
# `clip`, `apex`, `utils` and `detectron2` are left out because PyPI's namesakes are other things.

# Where there are several, the first is added, and the others are known to hold the module too.
renamed:
  absl: absl-py
  attr: attrs
  Bio: biopython
  box: python-box
  bs4: beautifulsoup4
  cpuinfo: py-cpuinfo
  cv2: opencv-python-headless opencv-python opencv-contrib-python opencv-contrib-python-headless
  dateutil: python-dateutil
  dotenv: python-dotenv
  faiss: faiss-cpu faiss-gpu
  ffmpeg: ffmpeg-python
  fitz: pymupdf
  git: gitpython
  google.protobuf: protobuf
  grpc: grpcio
  hydra: hydra-core
  ignite: pytorch-ignite
  imblearn: imbalanced-learn
  jwt: pyjwt
  Levenshtein: levenshtein
  mpl_toolkits: matplotlib
  open_clip: open-clip-torch
  OpenGL: pyopengl
  ot: pot
  PIL: pillow
  pkg_resources: setuptools
  pylab: matplotlib
  pyro: pyro-ppl
  pywt: pywavelets
  pyximport: cython
  ruamel.yaml: ruamel-yaml
  serial: pyserial
  skimage: scikit-image
  sklearn: scikit-learn
  skopt: scikit-optimize
  skvideo: scikit-video
  slugify: python-slugify
  speech_recognition: speechrecognition
  torchcrf: pytorch-crf
  tree: dm-tree
  umap: umap-learn
  whisper: openai-whisper
  yaml: pyyaml
  zmq: pyzmq

# The package has the module's name.
namesakes: [accelerate, addict, aiohttp, albumentations, altair, anndata, antialiased_cnns, ase, av, basicsr, beartype,
  bitsandbytes, blobfile, bokeh, boto3, botorch, braceexpand, cachetools, captum, cffi, chardet, click, cloudpickle,
  colorama, coloredlogs, colorlog, comet_ml, configargparse, cvxpy, Cython, dacite, dask, datasets, decord, deepspeed,
  diffusers, dill, dominate, e3nn, easydict, editdistance, efficientnet_pytorch, einops, einx, ema_pytorch, emoji,
  evaluate, facexlib, fairscale, fastai, fastapi, filelock, filterpy, fire, flask, flax, fsspec, ftfy, fvcore, gdown,
  gensim, gpytorch, gradio, graphviz, gym, gymnasium, h5py, httpx, huggingface_hub, humanize, imageio, imageio_ffmpeg,
  imgaug, imutils, inflect, iopath, ipdb, IPython, ipywidgets, jax, jaxtyping, jieba, jinja2, jiwer, joblib, jsonlines,
  jsonschema, keras, kornia, librosa, lightgbm, lightning, lmdb, loguru, loralib, lpips, lxml, markdown, matplotlib,
  mediapipe, mediapy, ml_collections, mlflow, mmengine, monai, more_itertools, moviepy, mpi4py, mpmath, msgpack, munch,
  natsort, networkx, nibabel, ninja, nltk, numba, numpy, ogb, omegaconf, onnx, onnxruntime, open3d, openai, openpyxl,
  opt_einsum, optuna, orjson, packaging, pandas, peft, piexif, plotly, plyfile, polars, pretrainedmodels, prettytable,
  psutil, ptflops, pyarrow, pycocoevalcap, pycocotools, pydantic, pydicom, pydub, pygame, pynvml, pyparsing,
  pyquaternion, pytest, pytorch_lightning, pytorch_metric_learning, pytorch_msssim, pytz, ray, rdkit, regex, requests,
  rich, rootutils, rouge_score, sacrebleu, sacremoses, safetensors, scanpy, scipy, seaborn,
  segmentation_models_pytorch, sentence_transformers, sentencepiece, seqeval, setproctitle, setuptools, shapely,
  simple_parsing, SimpleITK, simplejson, six, sortedcontainers, soundfile, spacy, stable_baselines3, statsmodels,
  streamlit, submitit, sympy, tabulate, tenacity, tensorboard, tensorboardX, tensordict, tensorflow, termcolor, thop,
  tifffile, tiktoken, timm, tokenizers, toml, tomli, torch, torch_fidelity, torch_geometric, torchaudio, torchdata,
  torchdiffeq, torchinfo, torchmetrics, torchsde, torchsummary, torchtext, torchvision, tqdm, transformers,
  transforms3d, trimesh, trl, typeguard, typer, typing_extensions, tyro, ujson, ultralytics, unidecode, urllib3,
  uvicorn, visdom, wandb, webdataset, wget, xarray, xgboost, xmltodict, yacs, yapf, zarr, zstandard]
