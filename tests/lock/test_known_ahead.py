"""What installs without complaint and then breaks is avoided when locking, with the reason."""

import pytest
from support.conda_index import SUBDIRS
from support.sources import project, sdist
from support.torch_index import LINUX, tag_of
from support.wheels import Wheel

COMPILED = tag_of("3.12", LINUX)
CONDA_TORCH = {"t": {"base": "linux-cpu", "source": "conda-forge"}}


def lock(upstream, pip, conda=("python=3.12",), code=0, **settings):
    upstream.manifest(pip, conda, **{"targets": {"t": {"base": "linux-cpu"}}, **settings})
    return upstream.envkit("lock", "--verbose", code=code).err


def test_an_unpinned_package_locks_from_a_folder_of_wheels(upstream):
    Wheel("plain").save(upstream.envkit.folder / "wheels")
    lock(upstream, ["--no-index", "-f ./wheels", "plain"])
    assert "path:wheels/plain-1.0" in upstream.path("t").read_text()


def test_wheels_have_their_edges_and_verbose_shows_each_round(upstream):
    upstream.pypi.add(Wheel("trainer", requires=["torch>=2", "numpy"]))
    assert "t, round 2: another package needs torch" in lock(upstream, ["trainer"])
    assert upstream.packages("t")["trainer"]["dependencies"] == {"torch": ">=2", "numpy": ""}


@pytest.mark.parametrize(("api", "numpy"), [("numpy.core.multiarray", "1.26.4"), ("numpy._core.x", "2.5.0")])
def test_with_no_upload_times_the_wheel_itself_shows_its_numpy(upstream, api, numpy):
    upstream.pypi.add(Wheel("frames", requires=["numpy"], files={"f.so": f"{api} _ARRAY_API"}, tag=COMPILED))
    lock(upstream, ["frames"])
    assert upstream.versions("t")["numpy"] == numpy


def test_a_cap_keeps_its_reason_and_gives_way_to_a_pin_with_a_warning(upstream):
    upstream.pypi.add(Wheel("frames", requires=["numpy"], tag=COMPILED), uploaded="2023-01-01")
    for more in ([], ["requests"]):
        assert "note: numpy is held below 2: frames 1.0 was built for NumPy 1" in lock(
            upstream, ["frames", *more]
        )
    assert "frames 1.0 needs numpy<2, which other lines rule out" in lock(upstream, ["frames", "numpy>2"])


@pytest.mark.parametrize(
    ("files", "setuptools"),
    [
        ({"board/a.py": "def f():\n    from pkg_resources import x"}, "81.0"),
        ({"board/a.py": "try:\n    import pkg_resources\nexcept ImportError:\n    pass"}, None),
        ({"board/tests/a.py": "import pkg_resources"}, None),
    ],
    ids=["imported", "optional", "tests only"],
)
def test_pkg_resources(upstream, files, setuptools):
    for wheel in (Wheel("setuptools", "81.0"), Wheel("setuptools", "84.0"), Wheel("board", files=files)):
        upstream.pypi.add(wheel)
    lock(upstream, ["board"])
    assert upstream.versions("t").get("setuptools") == setuptools


def test_a_bound_under_an_extra_holds_and_the_extras_other_packages_stay_out(upstream):
    for version, bound in (("1", ">=2.2"), ("2", ">=2.4,<2.15"), ("3", ">=2.7,<2.16")):
        upstream.pypi.add(
            Wheel("lib", version, [f"{n}; extra == 'torch'" for n in (f"torch{bound}", "requests")])
        )
    assert "lib is held to <=2: later releases rule out torch" in lock(upstream, ["lib", "torch==2.5.1"])
    assert upstream.versions("t") == {"lib": "2", "torch": "2.5.1+cpu"}
    upstream.path("t").unlink()
    assert "held back: torch is held to <2.16,>=2.7: lib 3 states that" in lock(upstream, ["lib", "torch"])
    assert upstream.versions("t") == {"lib": "3", "torch": "2.15.0+cpu"}


def test_a_package_that_always_requires_torch_is_not_held_to_an_extras_pin(upstream):
    upstream.pypi.add(Wheel("metrics", requires=["torch>=2", "torch==2.5.1; extra == 'audio'"]))
    assert "held" not in lock(upstream, ["metrics", "torch"])
    assert upstream.versions("t")["torch"] == "2.16.0+cpu"


def test_an_extension_comes_from_torchs_index_or_from_conda_with_its_torch(upstream):
    upstream.pypi.add(Wheel("torchcodec", "1.0.0", tag=COMPILED))
    upstream.torch.add(Wheel("torchcodec", "1.0.0+cpu", tag=COMPILED), variant="cpu")
    upstream.conda.add("pytorch", "2.8.0", ["python"], SUBDIRS, "cpu_0")
    lock(upstream, ["torch", "torchcodec"])
    assert upstream.versions("t")["torchcodec"] == "1.0.0+cpu"
    refusal = lock(upstream, ["torch", "torchcodec"], targets=CONDA_TORCH, code=1)
    assert "torchcodec 1.0.0 would not load beside torch 2.8.0" in refusal
    upstream.conda.add("torchcodec", "0.8.1", ["python", "pytorch <2.9"], SUBDIRS)
    upstream.envkit.environ["ENVKIT_CACHE_DIR"] += "-2"
    assert "torchcodec needs pytorch <2.9" in lock(upstream, ["torch", "torchcodec"], targets=CONDA_TORCH)
    assert upstream.versions("t", "conda")["torchcodec"] == "0.8.1"


def test_an_unknown_cuda_wheel_is_refused_beside_a_cpu_torch_unless_overridden(upstream):
    files = {"ops/_C.so": "libc10.so libtorch_cuda.so _ZN3c10"}
    upstream.pypi.add(Wheel("ops", requires=["torch"], files=files, tag=COMPILED))
    assert "Limit its line with `# [cuda]`" in lock(upstream, ["ops"], code=1)
    lock(upstream, ["ops"], overrides=["ops"])


def test_a_named_package_is_not_aged_for_an_indirect_one(upstream):
    for version, needs, day in (("2.0", "fs", "2023-01-01"), ("4.0", "fs<9", "2026-01-01")):
        upstream.pypi.add(Wheel("zdata", version, [needs]), day)
    for version in ("8", "9"):
        upstream.pypi.add(Wheel("fs", version), "2026-06-01")
    upstream.pypi.add(Wheel("app", requires=["fs==9; extra == 'x'", "fs"]))
    upstream.pypi.add(Wheel("top", requires=["zdata"]))
    lock(upstream, ["fs"])
    lock(upstream, ["app", "zdata"])
    assert upstream.versions("t") == {"app": "1.0", "zdata": "4.0", "fs": "8"}


def test_python_is_narrowed_by_an_indirect_package_that_is_never_built(upstream):
    upstream.pypi.add(Wheel("nlp", requires=["tokenizers<1"]))
    upstream.pypi.add(Wheel("tokenizers", "0.10", tag=tag_of("3.11", LINUX)))
    upstream.pypi.add_file("tokenizers", "tokenizers-0.10.tar.gz", b"needs Rust")
    lock(upstream, ["nlp"], ["python"])
    assert upstream.versions("t", "conda")["python"] == "3.11.5"


def test_a_free_threaded_python_gets_its_own_wheels(upstream):
    upstream.conda.add("python", "3.14.0", [], SUBDIRS, "0_cp314t")
    for abi in ("cp314", "cp314t", "abi3"):
        upstream.pypi.add(Wheel("native", tag=f"cp314-{abi}-{LINUX}"))
    upstream.pypi.add(Wheel("native", "2.0", tag=f"cp314-cp314-{LINUX}"))
    lock(upstream, ["native"], ["python=3.14"])
    assert f"native-1.0-cp314-cp314t-{LINUX}" in upstream.packages("t")["native"]["url"]


def test_a_series_of_condas_torch_takes_its_newest_patch(upstream):
    upstream.conda.add("pytorch", "2.9.1", ["python"], SUBDIRS, "cpu_0")
    for pip, conda in ((["torch==2.9.*"], []), ([], ["pytorch=2.9"])):
        lock(upstream, pip, ["python=3.12", *conda], targets=CONDA_TORCH)
        assert upstream.versions("t", "conda")["pytorch"] == "2.9.1"


def test_a_source_build_says_which_glibc_has_a_wheel_and_what_compiles_it(upstream):
    files = project("kernels") | {"setup.py": "from torch.utils.cpp_extension import CUDAExtension"}
    upstream.pypi.add_file("kernels", "kernels-1.0.tar.gz", sdist("kernels", "1.0", files))
    upstream.pypi.add(Wheel("kernels", tag=tag_of("3.12", "manylinux_2_35_x86_64")))
    said = lock(upstream, ["torch", "kernels"], targets={"t": {"base": "linux-cuda", "gpu": "sm_90"}})
    assert 'kernels 1.0 has a wheel for a target with glibc: "2.35"' in said
    assert "the nvcc of CUDA 13.2; it gets kernels for sm_90" in said


def test_the_named_rival_stands_in(upstream):
    for name in ("opencv-python", "opencv-python-headless"):
        upstream.pypi.add(Wheel(name))
    upstream.pypi.add(Wheel("detector", requires=["opencv-python"]))
    assert "opencv-python-headless stands in for opencv-python" in lock(
        upstream, ["detector", "opencv-python-headless"]
    )
    assert upstream.versions("t").keys() == {"detector", "opencv-python-headless"}


def test_a_conflict_with_conda_says_what_holds_its_package(upstream):
    upstream.conda.add("numpy", "1.21.1", ["python"])
    upstream.conda.add("sim", "1", ["numpy"])
    upstream.pypi.add(Wheel("numpy", "1.21.2"))
    refusal = lock(upstream, ["numpy==1.21.2"], ["python=3.12", "sim"], code=1)
    assert "conda has numpy 1.21.1 for sim, and cannot move it" in refusal
    assert "you require numpy==1.21.2 and numpy==" not in refusal


def test_torch_1_7_follows_its_cuda_hint_and_an_older_one_is_not_called_unpublished(upstream):
    upstream.manifest([], ["python=3.8", "pytorch=1.7.0", "cudatoolkit=11.0"])
    assert (
        upstream.envkit("create", "--dry-run", "-t", "linux-cuda", "--json").json["torch"]["variant"]
        == "cu110"
    )
    upstream.pypi.add(Wheel("torch", "1.6.0", tag=COMPILED))
    assert "the fit is unchecked" in lock(upstream, ["torch==1.6.0"], targets=["linux-cuda"])
    upstream.path("linux-cuda").unlink()
    upstream.envkit("create", "--dry-run", "-t", "linux-cuda")


def test_a_hash_belongs_to_a_url_and_not_to_a_file_name(upstream):
    on_pypi, on_index = (Wheel("triton", "3.8.0", files={"a.py": text}, tag=COMPILED) for text in "ab")
    upstream.pypi.add(on_pypi)
    upstream.pypi.add_torch("2.14.1", [LINUX], ["3.12"], ["triton==3.8.0"])
    upstream.torch.add(on_index, hashed=False)
    for pin, wheel in (("torch==2.14.1", on_pypi), ("torch==2.14.1+cu126", on_index)):
        lock(upstream, [pin], targets=["linux-cuda"])
        assert upstream.packages("linux-cuda")["triton"]["hash"]["sha256"] == wheel.sha256
