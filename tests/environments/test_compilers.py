"""What a compiled source package needs is checked first, and it is built for the target's GPUs."""

import runpy
import shlex
from dataclasses import replace

import pytest
from support.system import posix_only

from envkit.errors import EnvkitError
from envkit.install import toolchain
from envkit.install.source import build_progress, build_variables, compilers
from envkit.lock.model import Lock, Package, Torch
from envkit.proof.runner import JOBS
from envkit.targets.host import System
from envkit.targets.needs import Needs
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
    assert "envkit lock --target linux-cuda --update kernels" in failure.value.hint
    own = (Package("conda", "cuda-nvcc", "12.6.85", ""), Package("conda", "gxx", "13", ""))
    compilers.require(replace(LOCK, packages=own), [KERNELS])


def test_builds_are_for_the_targets_gpus(monkeypatch):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "7.0")
    variables = build_variables.for_gpus(LOCK)
    assert (variables["TORCH_CUDA_ARCH_LIST"], variables["CUDAARCHS"]) == ("8.6;12.0", "86;120")
    assert (variables["FLASH_ATTN_CUDA_ARCHS"], variables["FORCE_CUDA"]) == ("80;120", "1")


def test_every_package_follows_the_manifests_list():
    variables = build_variables.for_gpus(replace(LOCK, variables={"TORCH_CUDA_ARCH_LIST": "7.5 9.0a+PTX"}))
    assert (variables["TORCH_CUDA_ARCH_LIST"], variables["CUDAARCHS"]) == ("7.5 9.0a+PTX", "75;90a")


@pytest.mark.parametrize(
    ("callers", "own", "listed"), [("7.0", ["sm_89"], "7.0"), ("", ["sm_89"], "8.9"), ("", [], "8.0;9.0")]
)
def test_a_target_that_names_no_gpu(monkeypatch, callers, own, listed):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", callers)
    monkeypatch.setattr(build_variables, "_own_gpus", lambda: own)
    lock = replace(LOCK, target=built_in("linux-cuda"), needs=Needs(gpus=("sm_80", "sm_90")))
    assert build_variables.for_gpus(lock)["TORCH_CUDA_ARCH_LIST"] == listed


@pytest.mark.parametrize(
    ("given", "gpus", "kept"),
    [
        ("75 80 87 90 100", [90], "90"),
        ("75 80 87 90a 100", [86, 90], "80 90a"),
        ("80 ptx90 100", [120], "ptx90"),
        ("90a", [80], "90a"),
    ],
)
def test_nvcc_is_given_only_the_targets_architectures(given, gpus, kept):
    def options(numbers):
        codes = [n.replace("ptx", "compute_") if "ptx" in n else f"sm_{n}" for n in numbers.split()]
        return [word for code in codes for word in ("-gencode", f"arch=compute_50,code={code}")]

    narrowed = runpy.run_path(JOBS / "nvcc.py")["narrowed"](["-c", *options(given), "a.cu"], gpus)
    assert " ".join(narrowed).replace("-gencode=", "-gencode ").split() == ["-c", *options(kept), "a.cu"]


@pytest.mark.parametrize(
    ("group", "limits", "jobs"),
    [
        ("0::/user/me", {}, "32"),
        ("0::/user/me", {"user/memory.max": 16, "user/me/memory.max": 64}, "3"),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": 2}, "1"),
    ],
)
def test_jobs_are_limited_by_memory(monkeypatch, tmp_path, group, limits, jobs):
    files = {f"/sys/fs/cgroup/{path}": str(gigabytes << 30) for path, gigabytes in limits.items()}
    files |= {"/proc/meminfo": f"MemAvailable: {500 << 20} kB", "/proc/self/cgroup": group}
    monkeypatch.setattr(System, "read", lambda self, path: files.get(path, "max"))
    monkeypatch.setattr(build_variables, "usable_processors", lambda: 32)
    monkeypatch.delenv("MAX_JOBS", raising=False)
    assert build_variables.for_build(LOCK, KERNELS, tmp_path)["MAX_JOBS"] == jobs
    monkeypatch.setenv("MAX_JOBS", "7")
    assert build_variables.for_build(LOCK, KERNELS, tmp_path)["CMAKE_BUILD_PARALLEL_LEVEL"] == "7"


def test_progress_counts_the_files_in_ninjas_plan(tmp_path):
    plan = tmp_path / "build" / "temp.linux" / "build.ninja"
    plan.parent.mkdir(parents=True)
    plan.write_text("rule compile\nbuild a$ b/one.o: compile one.cpp\nbuild two.o: cuda_compile two.cu\n")
    assert build_progress.planned_objects(tmp_path) == {plan.parent / "a b/one.o", plan.parent / "two.o"}


@pytest.mark.parametrize(
    ("kind", "cxx", "wanted"),
    [("c", "sh", ""), ("c", "none", "gcc gxx"), ("c++", "sh", "gcc gxx"), ("rust", "sh", "gcc gxx rust")],
)
@posix_only
def test_a_package_gets_only_the_tools_that_it_needs(monkeypatch, kind, cxx, wanted):
    monkeypatch.setenv("CXX", cxx)
    tools = [Package("conda", name, "1", "") for name in ("cuda-nvcc-impl", "gcc_impl_linux-64", "rust")]
    tools.append(Package("conda", "gxx_impl_linux-64", "1", "", depends=(("gcc_impl_linux-64", ""),)))
    chosen = compilers.locked_tools(replace(LOCK, compilers={"kernels": kind}, build_tools=tools), KERNELS)
    assert sorted(tool.name.partition("_")[0] for tool in chosen) == wanted.split()


@posix_only
def test_a_space_in_the_prefix_does_not_split_a_compilers_flag(tmp_path):
    prefix = tmp_path / "my project"
    module = prefix / "lib" / "python3.12" / "_sysconfigdata__linux.py"
    module.parent.mkdir(parents=True)
    module.with_name("os.py").touch()
    module.write_text(f"CC = 'gcc -B ' '{prefix}/compat -Wl,-rpath,{prefix}/lib'\nLIBDIR = '{prefix}/lib'\n")
    toolchain.escape_compiler_flags(prefix)
    values = runpy.run_path(module)
    assert shlex.split(values["CC"]) == ["gcc", "-B", f"{prefix}/compat", f"-Wl,-rpath,{prefix}/lib"]
    assert values["LIBDIR"] == f"{prefix}/lib"
