# Where wheels of compiled extensions are built for each torch. Only these names are ever looked up there.
#
# from       The sources that build it. Where several have a wheel, the newest release wins, then the first.
# conda      The name of conda-forge's build, which is taken beside conda-forge's torch.
# on_pypi    `wheels` if PyPI has wheels, which are for PyPI's own torch. `placeholder` if PyPI's is empty.
#            Otherwise PyPI has only the source, or nothing.
# only_for   A selector of the machines on which it can be built and used.
# except     Releases whose prebuilt wheels are passed over.
#
# Sources: config/index.toml of astral-sh-build/_build-index; the READMEs of pytorch_geometric, flash-attention,
# mamba and MSLK; the names that uv's --torch-backend routes to the PyTorch index; conda-forge's repodata.

# In a page's address, {variant} is cpu or cu130, and {series} is torch's release, as 2.14.
# The PyTorch index is a source too, as `pytorch`. Its pages are those that torch itself comes from.
sources:
  astral: {page: "https://wheels.astral.sh/simple/{variant}/{name}/", variants: 'cpu|cu\d+'}
  pyg: {page: "https://data.pyg.org/whl/torch-{series}.0+{variant}.html", variants: 'cpu|cu\d+'}

packages:
  fbgemm-gpu: {from: [pytorch], on_pypi: wheels, only_for: linux}
  mslk: {from: [pytorch], on_pypi: placeholder, only_for: cuda or rocm}
  torchao: {from: [pytorch], on_pypi: wheels}
  torchcodec: {from: [pytorch], conda: torchcodec, on_pypi: wheels}
  torchrec: {from: [pytorch], on_pypi: wheels, only_for: linux}
  xformers: {from: [pytorch], conda: xformers, on_pypi: wheels, only_for: cuda or rocm}

  causal-conv1d: {from: [astral], conda: causal-conv1d, only_for: cuda or rocm}
  deep-ep: {from: [astral], only_for: linux and cuda}
  deep-gemm: {from: [astral], only_for: linux and cuda}
  # These four wheels state another version in their metadata than in their names, so installers refuse them.
  deepspeed: {from: [astral], conda: deepspeed, except: ">=0.18.1,<=0.18.4"}
  detectron2: {from: [astral], conda: detectron2}
  flash-attn: {from: [astral], conda: flash-attn, only_for: cuda or rocm}
  flash-attn-3: {from: [astral], only_for: cuda}
  grouped-gemm: {from: [astral], only_for: cuda}
  mamba-ssm: {from: [astral], conda: mamba-ssm, only_for: linux and (cuda or rocm)}
  megablocks: {from: [astral], only_for: linux and (cuda or rocm)}
  mmcv: {from: [astral], conda: mmcv}
  pytorch3d: {from: [astral], conda: pytorch3d}
  sageattn3: {from: [astral], only_for: cuda}
  # PyPI's last release is the first generation, in plain Python. The later ones are compiled.
  sageattention: {from: [astral], only_for: cuda or rocm}
  transformer-engine-torch: {from: [astral], only_for: linux and cuda}
  vllm: {from: [astral], conda: vllm, on_pypi: wheels, only_for: linux}

  pyg-lib: {from: [astral, pyg], conda: pyg-lib}
  torch-cluster: {from: [pyg], conda: pytorch_cluster}
  torch-scatter: {from: [astral, pyg], conda: pytorch_scatter}
  torch-sparse: {from: [pyg], conda: pytorch_sparse}
  torch-spline-conv: {from: [pyg], conda: pytorch_spline_conv}
