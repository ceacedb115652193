# Packages that another needs for its ordinary work, though its metadata does not say so.
#
# package, versions  The releases that have the need.
# beside             If given, the need arises only where one of these is installed too.
# needs, range       What is added, and the versions of it that will do.
# from_conda         Whether it is a conda package, and no Python distribution.
# in_conda_build     Whether conda-forge's build of `package` leaves it out too. Most state such needs.
# otherwise          The releases of `package` to take where the companion cannot be had.

# torchaudio.load and torchaudio.save call torchcodec. Source: torchaudio/_torchcodec.py in its wheels.
- {package: torchaudio, versions: ">=2.9", needs: torchcodec}

# torchcodec has one library for each FFmpeg that it takes. Source: the file lists of its wheels.
- {package: torchcodec, versions: "<0.8", needs: ffmpeg, range: ">=4,<8", from_conda: true}
- {package: torchcodec, versions: ">=0.8,<0.16", needs: ffmpeg, range: ">=4,<9", from_conda: true}
- {package: torchcodec, versions: ">=0.16", needs: ffmpeg, range: ">=4,<10", from_conda: true}

# PyG now ignores these two, and asks pyg-lib for their work. Source: torch_geometric/typing.py in 2.8.1.
- package: torch-geometric
  versions: ">=2.8"
  beside: [torch-cluster, torch-spline-conv]
  needs: pyg-lib
  range: ">=0.6"
  in_conda_build: true
  otherwise: "<2.8"

# conda-forge's builds import cv2 and require no OpenCV. Source: its repodata, and `import mmcv` in 2.0.1.
- {package: mmcv, versions: ">=2", needs: opencv-python-headless, in_conda_build: true}
