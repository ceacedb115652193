"""Stand-ins for conda-forge's compilers, and for a CUDA extension whose build records what it was given."""

import json

import pytest
import yaml

from support import sources
from support.system import SUBDIR
from support.torch_index import LINUX
from support.wheels import Wheel

linux_only = pytest.mark.skipif(SUBDIR != "linux-64", reason="The stand-in compilers are for x86-64 Linux.")
SETUP = 'from torch.utils.cpp_extension import CUDAExtension\ngetenv("KERNELS_FORCE_BUILD", "FAST")\n'
_SPECS = "lib/gcc/x86_64-conda-linux-gnu/12.4.0/specs"
_RECORD = """
import json, os, subprocess
if "CUDAARCHS" in os.environ:  # which is not so while it is locked
    home = pathlib.Path(os.environ["CUDA_HOME"])
    codes = [word for n in (80, 90, 100) for word in ("-gencode", f"arch=compute_{{n}},code=sm_{{n}}")]
    record = {{
        "nvcc": subprocess.check_output([home / "bin" / "nvcc", *codes], text=True),
        "cxx": subprocess.check_output([os.environ["CXX"]], text=True),
        "files": sorted(path.name for path in home.glob("[il]*/*") if path.exists()),
        "specs": [path.read_text() for path in home.parent.glob("prefix/lib/gcc/*/*/specs")],
        "fast": os.environ.get("FAST"),
        "force": os.environ["KERNELS_FORCE_BUILD"],
    }}
    with open({log!r}, "a") as log:
        print(json.dumps(record), file=log)
"""


def _program(words):
    return f'#!/bin/sh\necho {words} "$@"\n'


class CompilingProject:
    """Stocks a SmallProject's registries, and writes its manifest. The target is called gpu."""

    def __init__(self, small):
        self.small, self.log = small, small.folder.parent / "builds.jsonl"
        channel, pypi = small.channel, small.pypi
        gcc, gxx = (f"bin/x86_64-conda-linux-gnu-{name}" for name in ("gcc", "g++"))
        channel.add(
            "gcc_impl_linux-64",
            "12.4.0",
            {gcc: _program("conda gcc"), _SPECS: "%{!static:-rpath /tools/lib}"},
        )
        channel.add("gxx_impl_linux-64", "12.4.0", {gxx: _program("conda g++")}, needs=["gcc_impl_linux-64"])
        for name in ("sysroot_linux-64", "ninja", "cuda-cudart-dev", "cuda-driver-dev"):
            channel.add(name, "2.28", {f"share/{name}": ""})
        for cuda in ("13.0", "13.2"):
            files = {"bin/nvcc": _program(f"nvcc {cuda}"), "targets/x86_64-linux/include/cuda.h": ""}
            channel.add("cuda-nvcc-impl", f"{cuda}.88", files, needs=[f"cuda-version {cuda}.*"])
            channel.add("cuda-version", cuda, {"share/cuda-version": ""})
        libraries = dict.fromkeys(["nvidia/cu13/include/cublas.h", "nvidia/cu13/lib/libcublas.so.13"], "")
        pypi.add(Wheel("nvidia-cublas", files=libraries))
        pypi.add(Wheel("triton"))
        for version in ("2.14.1", "2.16.0"):
            pypi.add_torch(version, [LINUX], ["3.12"], ["nvidia-cublas", "triton"])
        for name, version in (("deepspeed", "1.0"), ("graphs", "1.0"), ("graphs", "2.0")):
            pypi.add(Wheel(name, version))
        wheel = Wheel("kernels", tag=f"cp312-cp312-{LINUX}")
        self.files = sources.project_of(wheel, _RECORD.format(log=str(self.log))) | {"setup.py": SETUP}
        pypi.add_file("kernels", "kernels-1.0.tar.gz", sources.sdist("kernels", "1.0", self.files))

    def ask_for(self, *wheels, gpu="sm_90", variables=(), **settings):
        targets = {"gpu": {"base": "linux-cuda", "source": "pypi", "gpu": gpu}}
        manifest = {
            "dependencies": ["python=3.12", {"pip": list(wheels)}],
            "envkit": {"targets": targets, **settings},
        }
        self.small.write(yaml.safe_dump(manifest | {"variables": dict(variables)}))

    def create(self, *words, **options):
        return self.small("create", "--target", "gpu", "--no-verify", *words, **options)

    @property
    def builds(self):
        """The record of each build so far."""
        return list(map(json.loads, self.log.read_text().splitlines())) if self.log.exists() else []

    @property
    def lock_path(self):
        return self.small.folder / "lockfiles" / "gpu.conda-lock.yml"
