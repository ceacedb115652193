# The modules of well-known packages. A model wrote this table from its knowledge of these projects. It comes before
# the generated popular_modules.txt, and before a file of the same name deep in the user's project.
# Add a name only if its authors publish the package themselves, and no other project is imported by it.

# The generated table has these, but PyPI's namesakes are other things than people mean.
misleading: [apex, args, azure, clip, detectron2, google, nvidia, pytorch]

# Where there are several, the first is added, and the others are known to hold the module too.
renamed:
  absl: absl-py
  attr: attrs
  Bio: biopython
  box: python-box
  bayes_opt: bayesian-optimization
  bs4: beautifulsoup4
  cpuinfo: py-cpuinfo
  cv2: opencv-python-headless opencv-python opencv-contrib-python opencv-contrib-python-headless
  dateutil: python-dateutil
  dotenv: python-dotenv
  faiss: faiss-cpu faiss-gpu
  ffmpeg: ffmpeg-python
  fitz: pymupdf
  flash_attn: flash-attn
  gin: gin-config
  git: gitpython
  google.protobuf: protobuf
  grpc: grpcio
  hydra: hydra-core
  ignite: pytorch-ignite
  imblearn: imbalanced-learn
  jwt: pyjwt
  Levenshtein: levenshtein
  mamba_ssm: mamba-ssm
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
  torch_cluster: torch-cluster
  torch_scatter: torch-scatter
  torch_sparse: torch-sparse
  torchcrf: pytorch-crf
  tree: dm-tree
  umap: umap-learn
  whisper: openai-whisper
  xformers: xformers
  yaml: pyyaml
  zmq: pyzmq

# The package has the module's name.
namesakes: [accelerate, addict, aiofiles, aiohttp, albumentations, altair, anndata, anthropic, antialiased_cnns,
  appdirs, ase, astropy, audioread, av, basicsr, beartype, bitsandbytes, blobfile, bokeh, boto3, botorch, bottleneck,
  braceexpand, cachetools, captum, catboost, cffi, cftime, chardet, clearml, click, cloudpickle, colorama, colorcet,
  coloredlogs, colorlog, comet_ml, configargparse, controlnet_aux, cryptography, cvxpy, Cython, cytoolz, dacite, dash,
  dask, dataclasses_json, datasets, decord, deepface, deepspeed, deprecated, diffusers, dill, docopt, dominate, e3nn,
  easydict, editdistance, efficientnet_pytorch, einops, einops_exts, einx, ema_pytorch, emoji, evaluate,
  facenet_pytorch, facexlib, fairscale, fastai, fastapi, fasteners, filelock, filterpy, fire, flask, flask_cors, flax,
  fsspec, ftfy, fvcore, gdown, gensim, geopandas, gfpgan, gpytorch, gradio, gradio_client, graphviz, gym, gymnasium,
  h5py, hdbscan, httpx, huggingface_hub, humanize, hyperopt, igraph, imageio, imageio_ffmpeg, imgaug, imutils, inflect,
  iopath, ipdb, ipykernel, IPython, ipywidgets, jax, jaxtyping, jieba, jinja2, jiwer, joblib, jsonargparse, jsonlines,
  jsonschema, jupyter_client, keras, kornia, langchain, langchain_community, langchain_core, langchain_openai,
  langdetect, librosa, lightgbm, lightning, lightning_utilities, linformer, llvmlite, lmdb, loguru, loralib, lpips,
  lxml, markdown, matplotlib, mediapipe, mediapy, medpy, mir_eval, ml_collections, mlflow, mmengine, monai,
  more_itertools, moviepy, mpi4py, mpmath, msgpack, mujoco, munch, natsort, nbformat, neptune, netCDF4, networkx,
  nibabel, ninja, nltk, numba, numexpr, numpy, ogb, omegaconf, onnx, onnxruntime, open3d, openai, openpyxl, opt_einsum,
  optax, optuna, orjson, packaging, pandas, paramiko, pathspec, peft, pesq, pettingzoo, piexif, platformdirs, plotly,
  plyfile, polars, portalocker, pretrainedmodels, prettytable, prophet, psutil, ptflops, pudb, pyarrow, pycocoevalcap,
  pycocotools, pydantic, pydicom, pydub, pygame, pyglet, pygments, pyloudnorm, pynvml, pyparsing, pypinyin,
  pyquaternion, pystoi, pytest, pytorch_fid, pytorch_lightning, pytorch_metric_learning, pytorch_msssim, pytz, pyworld,
  rasterio, ray, rdkit, realesrgan, redis, regex, requests, resampy, retry, rich, rootutils, rotary_embedding_torch,
  rouge_score, sacrebleu, sacremoses, safetensors, scanpy, scipy, seaborn, segmentation_models_pytorch, semver,
  sentence_transformers, sentencepiece, seqeval, setproctitle, setuptools, shap, shapely, shortuuid, simple_parsing,
  SimpleITK, simplejson, six, sortedcontainers, sounddevice, soundfile, spacy, sqlalchemy, stable_baselines3, starlette,
  statsmodels, streamlit, submitit, sympy, tables, tabulate, tenacity, tensorboard, tensorboardX, tensordict,
  tensorflow, tensorflow_datasets, tensorflow_hub, tensorflow_probability, termcolor, thop, tifffile, tiktoken, timm,
  tokenizers, toml, tomli, tomlkit, toolz, torch, torch_fidelity, torch_geometric, torch_optimizer, torchaudio,
  torchcrepe, torchdata, torchdiffeq, torchinfo, torchio, torchlibrosa, torchmetrics, torchrl, torchsde, torchsummary,
  torchtext, torchvision, tornado, tqdm, transformers, transforms3d, trimesh, trl, typeguard, typer, typing_extensions,
  tyro, ujson, ultralytics, unidecode, urllib3, uvicorn, vector_quantize_pytorch, visdom, wandb, webdataset, websockets,
  werkzeug, wget, wordcloud, x_transformers, xarray, xgboost, xmltodict, xxhash, yacs, yapf, yfinance, zarr, zstandard]
