"""Which torch a target gets, and the reason that it is given."""

import pytest
from support.torch_index import INTEL_MAC, LINUX, tag_of
from support.wheels import Wheel

INDEX = "https://download.pytorch.org/whl"


def lock_one(upstream, settings, pip=("torch", "torchvision"), code=0):
    upstream.manifest(pip, targets={"t": settings})
    return upstream.envkit("lock", "--json", code=code)


@pytest.mark.parametrize(
    ("settings", "version", "held_back"),
    [
        ({"base": "linux-cuda"}, "2.16.0", None),
        ({"base": "linux-cuda", "gpu": "sm_61"}, "2.14.1+cu126", "no kernels for sm_61"),
        ({"base": "linux-cuda", "gpu": "sm_70"}, "2.14.1+cu126", "no kernels for sm_70"),
        ({"base": "linux-cuda", "driver": "535"}, "2.14.1+cu126", "driver 580 or later, not 535"),
        ({"base": "linux-cu126"}, "2.14.1+cu126", "nothing after 2.14.1 is built for linux-64 with cu126"),
        ({"base": "win-cuda"}, "2.16.0+cu132", None),
        ({"base": "linux-cpu"}, "2.16.0+cpu", None),
        ({"base": "linux-arm-cpu"}, "2.16.0+cpu", None),
        ({"base": "win-cpu"}, "2.16.0", None),
        ({"base": "m1"}, "2.16.0", None),
        ({"base": "m1", "macos": "14.0"}, "2.14.1", "needs macOS 15.0 or later, not 14.0"),
        ({"base": "m1", "macos": "13.0"}, "2.7.0", "macOS 14.0"),
        ({"base": "linux-rocm"}, "2.16.0+rocm10.0", None),
        ({"base": "linux-rocm", "gpu": "gfx906"}, "2.14.1+rocm7.2", "no kernels for gfx906"),
    ],
    ids=str,
)
def test_each_target_gets_the_newest_build_that_it_can_run(upstream, settings, version, held_back):
    upstream.pypi.add_torch("2.7.0", ["macosx_11_0_arm64"], ["3.12"])
    result = lock_one(upstream, settings)

    torch, packages = result.json["targets"][0]["torch"], upstream.packages("t")
    assert torch["version"] == packages["torch"]["version"] == version
    assert packages["torchvision"]["version"].partition("+")[2] == version.partition("+")[2]
    assert packages["torch"]["url"].startswith(INDEX if "+" in version else upstream.pypi.origin)
    assert f"torch {version}" in result.err
    if held_back:
        assert "2.16.0 is out" in torch["held_back"]
        assert held_back in torch["held_back"]
        assert torch["held_back"] in result.err
        assert upstream.envkit("lock", "--json").json["targets"][0]["torch"] == torch, "the lock keeps why"
    else:
        assert torch["held_back"] is None


def test_a_pin_that_the_gpu_cannot_run_is_refused_before_any_request(upstream):
    result = lock_one(upstream, {"base": "linux-cuda", "gpu": "sm_120"}, ["torch==2.5.1"], code=1)

    assert "no kernels for sm_120" in result.err
    assert "first release that works is 2.7.0+cu128" in result.err
    assert "environment.yml:4" in result.err
    assert not upstream.pypi.requests + upstream.torch.requests
    assert not upstream.path("t").exists()


def test_a_macos_that_no_release_runs_on_is_told_the_lowest_that_would_do(upstream):
    upstream.pypi.add_torch("2.2.2", ["macosx_11_0_arm64"], ["3.12"])
    result = lock_one(upstream, {"base": "m1", "macos": "12.0"}, code=1)

    assert "2.2.2 needs macOS 12.3 or later, not 12.0" in result.err


def test_an_intel_mac_gets_the_last_release_and_numpy_1(upstream):
    upstream.pypi.add(Wheel("numpy", "1.26.4", tag=tag_of("3.12", INTEL_MAC)))
    result = lock_one(upstream, {"base": "mac-intel"}, ["torch", "numpy"])

    assert upstream.versions("t") == {"torch": "2.2.2", "numpy": "1.26.4"}
    assert "nothing after 2.2.2 is built for osx-64" in result.err
    assert "built for NumPy 1" in result.err


@pytest.mark.parametrize(
    ("base", "triton"),
    [("linux-xpu", "triton-xpu"), ("linux-rocm", "triton-rocm"), ("linux-cu132", "triton")],
)
def test_triton_comes_from_torchs_index_and_not_from_its_namesake_on_pypi(upstream, base, triton):
    lock_one(upstream, {"base": base})

    packages = upstream.packages("t")
    assert set(packages) == {"torch", "torchvision", triton}
    assert packages[triton]["url"].startswith(f"{INDEX}/triton")


def test_a_local_tag_names_the_index_and_gives_way_to_targets_without_cuda(upstream):
    upstream.manifest(["torch==2.4.1+cu118", "torchvision"], targets=["linux-cuda", "m1", "linux-cpu"])
    result = upstream.envkit("lock")

    assert upstream.versions("linux-cuda")["torchvision"] == "0.19.1+cu118"
    assert upstream.packages("linux-cuda")["torch"]["url"].startswith(f"{INDEX}/cu118/torch-2.4.1%2Bcu118")
    assert upstream.versions("m1")["torch"] == "2.4.1"
    assert upstream.versions("linux-cpu")["torch"] == "2.4.1+cpu"
    assert "+cu118 does not apply to m1" in result.err
    assert "+cu118 does not apply to linux-cpu" in result.err
    assert "different torch releases" not in result.err


def test_a_release_and_variant_newer_than_the_data_are_learnt_from_the_index(upstream):
    upstream.torch.add_release("2.18.0", ["cpu", "cu140"], pythons=["3.12"])
    declared = {"base": "win-cuda", "gpu": "sm_86"}
    upstream.manifest(targets={"win-cuda": None, "declared": declared, "linux-cpu": None})
    result = upstream.envkit("lock")

    assert upstream.versions("win-cuda")["torch"] == "2.18.0+cu140"
    assert upstream.versions("linux-cpu")["torch"] == "2.18.0+cpu"
    assert upstream.versions("declared")["torch"] == "2.16.0+cu132"
    assert "whose GPUs and driver envkit does not know" in result.err


def test_a_mirror_without_the_page_of_all_variants_gives_the_same_lock(upstream):
    lock_one(upstream, {"base": "linux-cuda", "gpu": "sm_61"})
    first = upstream.path("t").read_bytes()
    upstream.path("t").unlink()
    upstream.torch.has_all_variants_page = upstream.torch.has_metadata = False

    upstream.envkit("lock")
    assert upstream.path("t").read_bytes() == first


def test_an_untagged_wheel_that_every_variant_lists_is_never_taken_for_a_gpu(upstream):
    upstream.torch.add(Wheel("torch", "2.99.0", tag=tag_of("3.12", LINUX)))
    lock_one(upstream, {"base": "linux-rocm"}, ["torch"])

    assert upstream.versions("t")["torch"] == "2.16.0+rocm10.0"


def test_another_package_that_holds_torch_back_is_named(upstream):
    upstream.pypi.add(Wheel("oldlib", "1.0", ["torch<2.15"]))
    result = lock_one(upstream, {"base": "m1"}, ["torch", "oldlib"])

    assert upstream.versions("t")["torch"] == "2.14.1"
    assert "oldlib" in result.json["targets"][0]["torch"]["held_back"]


def test_a_variant_is_given_up_when_only_another_has_the_torch_that_a_package_needs(upstream):
    upstream.pypi.add(Wheel("oldlib", "1.0", ["torch==2.7.0"]))
    lock_one(upstream, {"base": "win-cuda"}, ["torchvision", "oldlib"])

    assert upstream.versions("t") == {"torch": "2.7.0+cu126", "torchvision": "0.22.0+cu126", "oldlib": "1.0"}


def test_the_index_is_asked_only_when_pypi_has_no_torch_that_suits_both_the_gpu_and_the_packages(upstream):
    blackwell = {"base": "linux-cuda", "gpu": "sm_120"}
    lock_one(upstream, blackwell)
    assert not upstream.torch.requests

    upstream.pypi.add(Wheel("oldlib", "1.0", ["torch==2.7.0"]))
    lock_one(upstream, blackwell, ["torch", "oldlib"])
    assert upstream.versions("t")["torch"] == "2.7.0+cu128"


def test_targets_on_different_releases_get_the_pin_that_aligns_them(upstream):
    targets = {"m1": None, "cluster": {"base": "linux-cuda", "driver": "535"}}
    upstream.manifest(targets=targets)
    result = upstream.envkit("lock", "--json")
    assert result.json["alignment"] == {
        "releases": {"2.14.1": ["cluster"], "2.16.0": ["m1"]},
        "pin": "torch==2.14.1",
    }
    assert "pin torch==2.14.1 in environment.yml" in result.err

    upstream.manifest([result.json["alignment"]["pin"], "torchvision"], targets=targets)
    assert upstream.envkit("lock", "--json").json["alignment"] is None


def test_no_pin_is_offered_when_no_release_suits_every_target(upstream):
    upstream.manifest(["torch"], targets={"mac-intel": None, "new": {"base": "linux-cuda", "gpu": "sm_120"}})
    result = upstream.envkit("lock", "--json")

    assert result.json["alignment"]["pin"] is None
    assert "No release suits them all" in result.err
