"""Which compilers a lock gets, for which targets, and for which CUDA."""

import pytest
from support.conda_index import SUBDIRS
from support.sources import project, sdist
from support.torch_index import LINUX
from support.wheels import Wheel

from envkit.lock.reader import read_lock

CUDA_EXTENSION = {"setup.py": "from torch.utils.cpp_extension import CUDAExtension"}
GCC = {"gcc_impl_linux-64", "gxx_impl_linux-64", "sysroot_linux-64"}
CLUSTER = {"cluster": {"base": "linux-cuda", "driver": "535", "gpu": "sm_90"}}


@pytest.fixture
def stocked(upstream):
    conda = upstream.conda
    for cuda in ("12.6", "12.9", "13.2"):
        conda.add("cuda-version", cuda)
        for name in ("cuda-nvcc-impl", "cuda-cudart-dev", "cuda-driver-dev", "cuda-libraries-dev"):
            conda.add(name, f"{cuda}.1", [f"cuda-version {cuda}.*"])
        conda.add("cuda-nvcc", f"{cuda}.1", [f"cuda-nvcc-impl {cuda}.*"])
        conda.add("cupy", "14", [f"cuda-version {cuda[:2]}.*"], build=f"cuda{cuda[:2]}")
    for version in ("12.4.0", "16.1.0"):
        conda.add("gcc_impl_linux-64", version, [], ["linux-64"])
        conda.add("gxx_impl_linux-64", version, [f"gcc_impl_linux-64 {version}"], ["linux-64"])
    for version in ("2.17", "2.28", "2.39"):
        conda.add("sysroot_linux-64", version)
    for name in ("ninja", "rust", "cxx-compiler"):
        conda.add(name, "1", [], SUBDIRS)
    return upstream


def locked(upstream, pip, conda=(), targets=CLUSTER, source=None):
    """Lock, and return each target's lock. `source` holds files of the source package `kernels`."""
    if source:
        upstream.pypi.add_file(
            "kernels", "kernels-1.0.tar.gz", sdist("kernels", "1.0", project("kernels") | source)
        )
    upstream.manifest(pip, ["python=3.12", *conda], targets=targets)
    upstream.envkit("lock")
    return [read_lock(upstream.path(name)) for name in targets]


def versions(packages):
    return {package.name: package.version for package in packages}


def codes(lock):
    return {note.code for note in lock.notes}


def test_each_target_gets_the_tools_for_its_own_torch(stocked):
    targets = CLUSTER | {"m1": {}, "linux-cpu": {"glibc": "2.34"}}
    cluster, mac, cpu = locked(stocked, ["torch", "kernels"], targets=targets, source=CUDA_EXTENSION)
    tools = versions(cluster.build_tools)
    assert (cluster.torch.variant, tools["cuda-nvcc-impl"]) == ("cu126", "12.6.1")
    assert (tools["gxx_impl_linux-64"], tools["sysroot_linux-64"]) == ("12.4.0", "2.28")
    assert versions(cluster.of("conda")).keys().isdisjoint({"cuda-nvcc-impl", "gxx_impl_linux-64", "ninja"})
    assert versions(cpu.build_tools).keys() == GCC | {"ninja"}
    assert (mac.build_tools, mac.format, cluster.format) == ((), 2, 3)


def test_the_tools_keep_their_pins_until_an_update(stocked):
    locked(stocked, ["torch", "kernels"], source=CUDA_EXTENSION)
    stocked.conda.add("ninja", "2", [], SUBDIRS)
    (lock,) = locked(stocked, ["torch", "kernels", "requests"])
    assert versions(lock.build_tools)["ninja"] == "1"
    stocked.envkit("lock", "--update")
    assert versions(read_lock(stocked.path("cluster")).build_tools)["ninja"] == "2"


@pytest.mark.parametrize(
    ("script", "kind", "tools"),
    [
        ("setup(ext_modules=[Extension('a', ['a.c'])])", "c", GCC),
        ("setup(rust_extensions=[RustExtension('a')])", "rust", GCC | {"rust"}),
        ("setup(packages=['a'])", None, set()),
    ],
)
def test_packages_that_do_not_build_against_torch(stocked, script, kind, tools):
    (lock,) = locked(stocked, ["kernels"], source={"setup.py": script})
    assert (lock.compilers.get("kernels"), versions(lock.build_tools).keys()) == (kind, tools)


def test_builds_run_wherever_the_rest_of_the_lock_does(stocked):
    stocked.pypi.add(Wheel("native", tag="cp312-cp312-manylinux2014_x86_64"))
    (lock,) = locked(stocked, ["native", "kernels"], source={"setup.py": "Extension('a', ['a.c'])"})
    assert (lock.needs.glibc, versions(lock.build_tools)["sysroot_linux-64"]) == ("2.17", "2.17")


def test_where_nvcc_cannot_be_had_the_lock_says_so(upstream):
    (lock,) = locked(upstream, ["torch", "kernels"], source=CUDA_EXTENSION)
    assert (lock.build_tools, {"needs-nvcc", "no-build-tools"} - codes(lock)) == ((), set())


def test_the_manifests_own_nvcc_is_used(stocked):
    (lock,) = locked(stocked, ["torch", "kernels"], ["cuda-nvcc"], source=CUDA_EXTENSION)
    assert (versions(lock.packages)["cuda-nvcc"], lock.build_tools) == ("12.6.1", ())


@pytest.mark.parametrize(
    ("conda", "cuda", "warns"),
    [
        (["cupy"], "12.6", False),
        (["cuda-nvcc", "cuda-version=12.9"], "12.9", False),
        (["cupy", "cuda-version=13.2"], "13.2", True),
    ],
)
def test_condas_cuda_follows_the_manifest_or_else_torch(stocked, conda, cuda, warns):
    (lock,) = locked(stocked, ["torch==2.14.1+cu126"], conda, {"linux-cuda": {}})
    assert versions(lock.packages)["cuda-version"] == cuda
    assert ("cuda-differs" in codes(lock), "selector-left-out" in codes(lock)) == (warns, False)


@pytest.mark.parametrize(
    ("wheels", "added"),
    [
        (["torch==2.16.0"], set()),
        (["torch==2.16.0", "liger-kernel"], {"gcc_impl_linux-64"}),
        (["torch==2.16.0", "deepspeed"], {"gcc_impl_linux-64", "cuda-nvcc-impl"}),
    ],
)
def test_compilers_enter_the_environment_only_for_what_compiles_as_it_runs(stocked, wheels, added):
    stocked.pypi.add_torch("2.16.0", [LINUX], ["3.12"], ["triton"])
    stocked.pypi.add(Wheel("liger-kernel", requires=["triton"]))
    stocked.pypi.add(Wheel("deepspeed"))
    gpu, cpu = locked(stocked, wheels, targets={"linux-cuda": {"source": "pypi"}, "linux-cpu": {}})
    assert versions(gpu.packages).keys() & {"gcc_impl_linux-64", "cuda-nvcc-impl"} == added
    assert versions(cpu.of("conda")).keys() == {"python", "pip"}
