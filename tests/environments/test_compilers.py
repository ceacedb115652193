"""What a compiled source package needs is checked first, and it is built for the target's GPUs."""

from dataclasses import replace

import pytest
from support.system import posix_only

from envkit.errors import EnvkitError
from envkit.install.source import compilers
from envkit.lock.model import Lock, Package, Torch
from envkit.targets.target import built_in

KERNELS = Package("pip", "kernels", "1", "path:kernels")
LOCK = Lock(
    replace(built_in("linux-cuda"), gpu=("sm_86", "sm_120")),
    (KERNELS,),
    torch=Torch("2.9.0", "cu126", "pypi", None, None),
    compilers={"kernels": "cuda"},
)


@pytest.mark.parametrize(("release", "fault"), [(None, "no nvcc"), ("13.0", "CUDA 13.0"), ("12.4", None)])
@posix_only
def test_nvcc_must_suit_torch(tmp_path, monkeypatch, release, fault):
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", "sh")
    if release:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "nvcc").write_text(
            f"#!/bin/sh\necho Cuda compilation tools, release {release}, V1\n"
        )
        (tmp_path / "bin" / "nvcc").chmod(0o755)
    if not fault:
        compilers.require(LOCK, [KERNELS])
        monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(EnvkitError) as failure:
        compilers.require(LOCK, [KERNELS])
    assert (fault or "no C++ compiler") in failure.value.why
    assert ("cuda-version=12.6" if fault else "cxx-compiler") in failure.value.hint
    own = (Package("conda", "cuda-nvcc", "12.6.85", ""), Package("conda", "gxx", "13", ""))
    compilers.require(replace(LOCK, packages=own), [KERNELS])


def test_builds_are_for_the_targets_gpus(monkeypatch):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "7.0")
    wanted = {"FORCE_CUDA": "1", "TORCH_CUDA_ARCH_LIST": "8.6;12.0", "CUDAARCHS": "86;120"}
    assert compilers.gpu_variables(LOCK) == wanted
