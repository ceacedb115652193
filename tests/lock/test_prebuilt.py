"""Compiled extensions are locked as wheels built for the locked torch, which is chosen so that they exist."""

import re

import pytest
from support.cli import CLOSED_PORT
from support.conda_index import SUBDIRS
from support.server import Response
from support.sources import project, save, sdist
from support.torch_index import LINUX, tag_of
from support.wheels import Wheel

COMPILED = tag_of("3.12", LINUX)


@pytest.fixture
def lock(upstream):
    """Lock one target called t. PyPI has flash-attn as it really does, only as source."""
    add_source(upstream, "flash-attn", "2.8.3")

    def run(pip, *flags, base="linux-cuda", python="python=3.12", code=0, env=None, **settings):
        upstream.manifest(pip, [python], **{"targets": {"t": {"base": base}}, **settings})
        return upstream.envkit("lock", "--verbose", *flags, code=code, env=env).err

    return run


def add_source(upstream, name, version, requires=("torch",)):
    content = sdist(name, version, project(name, version, requires), requires)
    upstream.pypi.add_file(name, f"{name.replace('-', '_')}-{version}.tar.gz", content)


def test_torch_is_held_to_the_newest_with_every_wheel_and_the_advice_lifts_that(upstream, lock):
    wheels = {t: upstream.astral.add("flash-attn", "2.8.3", t, "cu130") for t in ("2.11", "2.14")}
    upstream.astral.add("flash-attn", "2.8.3", "2.15", "cu132")
    for torch in ("2.11", "2.14"):
        upstream.astral.add("mamba-ssm", "2.3", torch, "cu130")
    add_source(upstream, "mamba-ssm", "2.3")
    said = lock(["flash-attn", "mamba-ssm"])
    assert "2.14 is the newest with prebuilt flash-attn, mamba-ssm. To do without, pin torch==2.16.0" in said
    assert "flash-attn 2.8.3+cu.13.0.torch.2.14 is prebuilt for this torch, from wheels.astral.sh" in said
    locked, wheel = upstream.packages("t"), wheels["2.14"]
    assert locked["torch"]["version"] == "2.14.1"
    assert (
        locked["flash-attn"]["url"] == f"https://wheels.astral.sh/artifacts/{wheel.sha256}/{wheel.filename}"
    )
    assert locked["flash-attn"]["hash"] == {"sha256": wheel.sha256}
    assert not upstream.pypi.asked(r"\.tar\.gz")

    assert "no prebuilt flash-attn goes with" in lock(["flash-attn", "mamba-ssm", "torch==2.16.0"])
    assert upstream.versions("t") == {"torch": "2.16.0", "flash-attn": "2.8.3", "mamba-ssm": "2.3"}


def test_a_pinned_torch_changes_only_its_variant(upstream, lock):
    upstream.astral.add("flash-attn", "2.8.3", "2.14", "cu126")
    upstream.astral.add("flash-attn", "2.8.3", "2.11", "cu130")
    said = lock(["flash-attn", "torch==2.14.0"])
    assert "cu126 is the variant with prebuilt wheels of flash-attn" in said
    assert upstream.versions("t")["torch"] == "2.14.0+cu126"


def test_a_lock_keeps_its_wheels_and_their_reasons_without_asking_the_source(upstream, lock):
    upstream.astral.add("mamba-ssm", "2.3", "2.14", "cu130", requires=["causal-conv1d"])
    upstream.astral.add("causal-conv1d", "1.7", "2.14", "cu130")
    add_source(upstream, "causal-conv1d", "1.7")
    lock(["mamba-ssm"])
    before = upstream.versions("t")
    assert before["causal-conv1d"] == "1.7+cu.13.0.torch.2.14"
    upstream.astral.add("mamba-ssm", "2.4", "2.16", "cu132")
    upstream.astral.requests.clear()
    said = lock(["mamba-ssm", "requests"])
    assert upstream.versions("t") == before | {"requests": "2.33.0"}
    assert (
        "is the newest with prebuilt" in said and "causal-conv1d 1.7+cu.13.0.torch.2.14 is prebuilt" in said
    )
    assert not upstream.astral.asked("/simple/")
    lock(["mamba-ssm", "requests"], "--update")
    assert upstream.versions("t")["torch"] == "2.16.0"


def test_an_unreachable_source_is_recorded_and_asked_again_only_on_update(upstream, lock):
    upstream.astral.add("flash-attn", "2.8.3", "2.16", "cu132")
    outage = "wheels.astral.sh could not be reached"
    upstream.astral.hook = lambda request: Response(401)
    assert outage in lock(["flash-attn"])
    upstream.astral.hook = lambda request: None
    assert outage in lock(["flash-attn", "requests"])
    assert upstream.versions("t")["flash-attn"] == "2.8.3"
    assert outage not in lock(["flash-attn", "requests"], "--update", "flash-attn")
    assert upstream.versions("t")["flash-attn"] == "2.8.3+cu.13.2.torch.2.16"


@pytest.mark.parametrize(
    ("pip", "settings"),
    [([], {"prebuilt": False}), (["--no-binary flash-attn"], {}), ([], {"overrides": ["flash-attn"]})],
)
def test_the_manifest_can_opt_out(upstream, lock, pip, settings):
    upstream.astral.add("flash-attn", "2.8.3", "2.16", "cu132")
    lock(["flash-attn", *pip], **settings)
    assert upstream.versions("t")["flash-attn"] == "2.8.3"
    assert not upstream.astral.requests


def test_only_listed_names_are_routed_and_a_wheel_with_the_wrong_metadata_is_passed_over(upstream, lock):
    upstream.astral.add("requests", "99", "2.16", "cu132")
    upstream.astral.add("deepspeed", "0.18.0", "2.16", "cu132")
    upstream.astral.add("deepspeed", "0.18.4", "2.16", "cu132", stated_version="0.18.4+1a2b3c")
    add_source(upstream, "deepspeed", "0.18.4")
    assert "deepspeed 0.18.4 is out, but is not prebuilt" in lock(["deepspeed", "requests"])
    versions = upstream.versions("t")
    assert (versions["deepspeed"], versions["requests"]) == ("0.18.0+cu.13.2.torch.2.16", "2.33.0")


def test_a_package_that_the_hold_takes_back_is_named(upstream, lock):
    upstream.astral.add("flash-attn", "2.8.3", "2.14", "cu130")
    upstream.pypi.add(Wheel("server", "1", ["torch==2.14.0"]))
    upstream.pypi.add(Wheel("server", "2", ["torch==2.15.0"]))
    held = "server is held at 1, not 2, because torch is held at 2.14 for prebuilt flash-attn"
    assert held in lock(["flash-attn", "server"])
    assert held in lock(["flash-attn", "server", "requests"])


def test_no_package_is_taken_back_by_years_to_spare_a_build(upstream, lock):
    upstream.astral.add("flash-attn", "2.8.3", "2.11", "cu130")
    upstream.pypi.add(Wheel("server", "1", ["torch"]), uploaded="2023-01-01")
    upstream.pypi.add(Wheel("server", "2", ["torch==2.15.0"]), uploaded="2026-10-01")
    lock(["flash-attn", "server"])
    assert upstream.versions("t") == {"torch": "2.15.0", "server": "2", "flash-attn": "2.8.3"}


@pytest.mark.parametrize(
    ("base", "platform", "version"),
    [("linux-cpu", "linux_x86_64", "0.9+pt214cpu"), ("m1", "macosx_14_0_arm64", "0.9")],
)
def test_pygs_wheels_are_hashed_and_found_for_a_package_that_pypi_lacks(
    upstream, lock, base, platform, version
):
    wheel = upstream.pyg.add("pyg-lib", "0.9", "2.14", "cpu", platform)
    upstream.pypi.add(Wheel("graphs", requires=["pyg-lib"]))
    for more in ([], ["requests"]):
        lock(["graphs", *more], base=base)
        locked = upstream.packages("t")
        assert (locked["pyg-lib"]["version"], locked["pyg-lib"]["hash"]["sha256"]) == (version, wheel.sha256)
        assert locked["pyg-lib"]["url"].startswith("https://data.pyg.org/whl/torch-2.14.0%2Bcpu/")
        assert locked["torch"]["version"].startswith("2.14.1")
    lock(["requests"], base=base)
    assert upstream.versions("t") == {"requests": "2.33.0"}


def test_a_package_that_only_an_unreachable_source_has_fails_with_that_reason(lock):
    said = lock(["pytorch3d"], env={"ENVKIT_PREBUILT_INDEX": CLOSED_PORT}, code=1)
    assert "wheels.astral.sh could not be reached" in said.rpartition("error:")[2]


def test_an_open_python_becomes_one_with_wheels(upstream, lock):
    upstream.pypi.add_torch("2.16.0", pythons=("3.13",))
    upstream.astral.add("flash-attn", "2.8.3", "2.16", "cu132")
    lock(["flash-attn"], python="python>=3.12")
    assert upstream.versions("t", "conda")["python"] == "3.12.5"


def test_xformers_gets_the_real_mslk_or_a_release_that_needs_none(upstream, lock):
    upstream.pypi.add(Wheel("mslk", "0.0.0"))
    upstream.pypi.add(Wheel("xformers", "0.0.35", ["torch"], tag=COMPILED))
    upstream.pypi.add(Wheel("xformers", "0.0.36", ["torch", "mslk"]))
    assert "xformers is held at 0.0.35, not 0.0.36, because PyPI's mslk is only" in lock(["xformers"])
    assert "PyPI's mslk is only an empty placeholder" in lock(["xformers>=0.0.36"], code=1)
    upstream.torch.add(Wheel("mslk", "1.4.0+cu130", tag=COMPILED), variant="cu130")
    lock(["xformers"], "--update")
    assert upstream.versions("t") == {"torch": "2.14.1", "xformers": "0.0.36", "mslk": "1.4.0+cu130"}


def test_beside_torchs_own_index_an_extension_is_that_indexs_build_of_the_same_release(upstream, lock):
    for version in ("0.17.0", "0.18.0"):
        upstream.pypi.add(Wheel("torchao", version, tag=COMPILED))
    upstream.torch.add(Wheel("torchao", "0.18.0+cu126", tag=COMPILED), variant="cu126")
    lock(["torch", "torchao"], base="linux-cu126")
    upstream.pypi.add(Wheel("torchao", "0.19.0", tag=COMPILED))
    lock(["torch", "torchao", "requests"], base="linux-cu126")
    assert upstream.versions("t")["torchao"] == "0.18.0+cu126"
    lock(["torch", "torchao", "requests"], "--update", "torchao", base="linux-cu126")
    assert upstream.versions("t")["torchao"] == "0.19.0"


def test_beside_condas_torch_the_build_is_condas_and_keeps_to_a_bound_under_an_extra(upstream, lock):
    for torch, mmcv in (("2.9.1", "2.1.0"), ("2.10.0", "2.2.0"), ("2.13.0", None)):
        upstream.conda.add("pytorch", torch, ["python"], SUBDIRS, "cpu_0")
        if mmcv:
            upstream.conda.add("mmcv", mmcv, ["python", f"pytorch =={torch}"], SUBDIRS)
    upstream.pypi.add(Wheel("mmdet", requires=["mmcv<2.2; extra == 'mim'"]))
    upstream.pypi.add(Wheel("opencv-python-headless"))
    said = lock(["mmcv", "mmdet"], targets={"t": {"base": "linux-cpu", "source": "conda-forge"}})
    assert "2.9 is the newest with prebuilt mmcv" in said and "mmcv 2.1.0 is conda-forge's build" in said
    assert upstream.versions("t") == {"mmdet": "1.0", "opencv-python-headless": "1.0"}


def test_add_leaves_out_the_targets_that_can_never_have_the_package(upstream, lock):
    upstream.astral.add("flash-attn", "2.8.3", "2.16", "cu132")
    for name in ("kernels", "more-kernels"):
        upstream.pypi.add(Wheel(name, tag=COMPILED))
    manifest = upstream.manifest(["torch"], targets=["m1", "linux-cuda"])
    said = upstream.envkit("add", "flash-attn", "kernels").err
    assert "flash-attn is made only for cuda or rocm, so its line leaves out m1" in said
    assert re.findall(r"(\S+) +# (.*)", manifest.read_text()) == [
        ("flash-attn", "[cuda or rocm]"),
        ("kernels", "[linux]"),
    ]
    assert upstream.versions("m1") == {"torch": "2.16.0"}
    assert upstream.versions("linux-cuda")["flash-attn"] == "2.8.3+cu.13.2.torch.2.16"
    assert "Already listed" in upstream.envkit("add", "flash-attn").out
    assert "m1 cannot have mamba-ssm" in upstream.envkit("add", "--pip", "mamba-ssm", "-t", "m1", code=1).err
    assert "m1 cannot have more-kernels" in upstream.envkit("add", "more-kernels", "-t", "m1", code=1).err


def test_a_prebuilt_wheel_is_not_taken_for_an_old_one(upstream, lock):
    upstream.pypi.has_upload_times = True
    add_source(upstream, "flash-attn", "2.8.3.post2")
    upstream.astral.add("flash-attn", "2.8.3", "2.14", "cu130", requires=["numpy"])
    said = lock(["flash-attn"])
    assert "flash-attn 2.8.3.post2 is out, but is not prebuilt" in said and "years older" not in said
    versions = upstream.versions("t")
    assert (versions["flash-attn"], versions["numpy"]) == ("2.8.3+cu.13.0.torch.2.14", "2.5.0")


@pytest.mark.parametrize("folder", ["torch", "app"])
def test_beside_a_torch_that_no_line_names_an_extension_is_built_from_source(upstream, lock, folder):
    url = upstream.pypi.put("/lab/torch-2.5.0+lab-py3-none-any.whl", Wheel("torch", "2.5.0+lab").content)
    save(project("torch", "2.5.0+lab"), upstream.envkit.folder / "torch")
    save(project("app", requires=[f"torch @ {url}"]), upstream.envkit.folder / "app")
    lock([f"./{folder}", "flash-attn"], base="linux-cu126")
    assert upstream.versions("t")["flash-attn"] == "2.8.3"
