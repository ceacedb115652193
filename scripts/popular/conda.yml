# Popular packages of the field, as conda-forge builds them.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch
  - torchvision
  - torchaudio
  - numpy
  - scipy
  - pandas
  - scikit-learn
  - matplotlib-base
  - pillow
  - h5py
  - netcdf4
  - xarray
  - dask-core
  - statsmodels
  - sympy
  - networkx
  - numba
  - rdkit
  - biopython
  - shapely
  - cython
  - mpi4py
  - pyzmq
  - jupyterlab
  - lxml
  - py-opencv
  - pip
envkit:
  targets:
    linux-cpu: {source: conda-forge}
