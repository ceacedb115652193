"""What one locked package needs of another without requiring it, and what such rules may cost."""

import pytest
from support.conda_index import SUBDIRS
from support.sources import project, sdist
from support.torch_index import LINUX, MAC, SimpleIndex, tag_of
from support.wheels import Wheel

COMPILED = tag_of("3.12", LINUX)
LINKS_TORCH = {"ops.so": "libc10.so _ZN3c10"}


@pytest.fixture
def lock(upstream):
    def run(pip, conda=("python=3.12",), base="linux-cuda", code=0, **settings):
        upstream.path("t").unlink(missing_ok=True)
        upstream.manifest(pip, conda, targets={"t": {"base": base}}, **settings)
        return upstream.envkit("lock", "--verbose", code=code).err

    return run


def publish(upstream, *releases):
    """Each release is a name, a version and its requirements."""
    for name, version, *requires in releases:
        upstream.pypi.add(Wheel(name, version, requires))


@pytest.mark.parametrize(
    ("stated", "version"),
    [
        (["core<2; extra == 'core'"], "1"),
        (["core<2; extra == 'mim'", "numpy; extra == 'mim'"], "1"),
        ([f"{need}; extra == 'jax'" for need in ("core<2", "jax", "jaxlib", "flax")], "2"),
        (["core<2; extra == 'tests'"], "2"),
        (["core<2; extra == 'old'", "core>=2; extra == 'new'"], "2"),
    ],
)
def test_a_bound_under_an_extra_that_is_in_use_holds_any_package(upstream, lock, stated, version):
    publish(upstream, ("core", "1"), ("core", "2"), ("lib", "1", *stated))
    lock(["lib", "core"])
    assert upstream.versions("t")["core"] == version


def test_a_pin_below_the_bound_moves_the_package_and_one_above_gets_a_warning(upstream, lock):
    publish(upstream, *[("core", version) for version in "123"], ("lib", "1", "core>=1; extra == 'core'"))
    publish(upstream, ("lib", "2", "core>=2,<3; extra == 'core'"))
    assert "lib is held to <=1: later releases rule out core 1" in lock(["lib", "core==1"])
    assert "note: lib 2 needs core<3,>=2, which other lines rule out" in lock(["lib", "core==3"])
    assert upstream.versions("t")["lib"] == "2"


def test_torchaudio_gets_the_torchcodec_of_its_torch_and_an_ffmpeg_that_this_takes(upstream, lock):
    tag = tag_of("3.12", MAC)
    upstream.pypi.add_torch("2.9.1", pythons=("3.12",))
    upstream.pypi.add(Wheel("torchaudio", "2.9.1", ["torch==2.9.1"], tag=tag))
    for version in ("0.9.1", "1.0.0"):
        upstream.pypi.add(Wheel("torchcodec", version, tag=tag))
    said = lock(["torchaudio"], base="m1")
    assert "note: torchcodec 0.9.1 needs ffmpeg>=4,<9 for part of its work, but none fits" in said
    for version in ("8.1.2", "9.0.2"):
        upstream.conda.add("ffmpeg", version, subdirs=SUBDIRS)
    upstream.envkit.environ["ENVKIT_CACHE_DIR"] += "-new"
    for conda in (["python=3.12"], ["python=3.12", "ffmpeg"]):
        lock(["torchaudio"], conda, base="m1")
        assert upstream.versions("t")["torchcodec"] == "0.9.1"
        assert upstream.versions("t", "conda")["ffmpeg"] == "8.1.2"
    lock([], base="m1", groups={"audio": [{"pip": ["torchaudio"]}]})
    listed = upstream.envkit("list", "--json", "ffmpeg").json["packages"]
    assert [(each["groups"], each["direct"]) for each in listed] == [(["audio"], False)]
    lock(["torchaudio"], base="m1", exclude=["torchcodec"])
    assert "ffmpeg" not in upstream.versions("t", "conda")


def test_pyg_gets_pyg_lib_or_else_is_a_release_that_uses_torch_cluster(upstream, lock):
    publish(upstream, ("torch-geometric", "2.7.0"), ("torch-geometric", "2.8.1"))
    upstream.pyg.add("torch-cluster", "1.6.3", "2.11", "cu130")
    assert "torch-geometric is held below 2.8: later releases ignore" in lock(
        ["torch-geometric", "torch-cluster"]
    )
    upstream.pyg.add("pyg-lib", "0.6.0", "2.11", "cu130")
    lock(["torch-geometric", "torch-cluster"])
    versions = upstream.versions("t")
    assert (versions["torch-geometric"], versions["pyg-lib"]) == ("2.8.1", "0.6.0+pt211cu130")


@pytest.mark.parametrize("torch", ["torch==2.14.0", "torch>=2.11"])
def test_a_named_package_is_not_taken_back_for_the_age_of_one_that_it_needs(upstream, lock, torch):
    upstream.pypi.add_torch("2.4.1", pythons=("3.12",), uploaded="2024-09-04")
    upstream.pypi.add(Wheel("ops", "1", ["torch"], LINKS_TORCH, COMPILED), uploaded="2024-10-01")
    publish(upstream, ("server", "1", "torch"), ("server", "2", torch, "ops"))
    said = lock(["server"])
    assert upstream.versions("t")["server"] == "2"
    assert ("note: ops 1 needs torch<2.5" in said) == (torch != "torch==2.14.0")


def test_a_cap_goes_with_its_cause(upstream, lock):
    upstream.pypi.add(Wheel("frames", requires=["numpy"], tag=COMPILED), uploaded="2023-01-01")
    publish(upstream, ("core", "1"), ("core", "2"), ("plugin", "1", "core<2; extra == 'core'"))
    publish(upstream, ("app", "1", "core"), ("app", "2", "core", "plugin", "numpy>=2"))
    said = lock(["app", "core", "frames"])
    assert "plugin 1 is no longer locked, so core<2 is dropped" in said
    assert upstream.versions("t") == {"app": "1", "core": "2", "frames": "1.0", "numpy": "1.26.4"}


def test_a_package_that_a_cap_on_another_takes_back_is_named(upstream, lock):
    upstream.pypi.add(Wheel("frames", requires=["numpy"], tag=COMPILED), uploaded="2023-01-01")
    publish(upstream, ("vision", "1", "numpy"), ("vision", "2", "numpy>=2"))
    said = lock(["frames", "vision"])
    assert (
        "vision is held at 1, not 2, because numpy is held below 2: frames 1.0 was built for NumPy 1" in said
    )


def test_a_named_package_comes_forward_by_years_though_torch_goes_back_a_little(upstream, lock):
    upstream.pypi.add_torch("2.16.0", pythons=("3.12",), uploaded="2026-12-01")
    upstream.pypi.add(Wheel("server", "1", ["torch"]), uploaded="2023-01-01")
    upstream.pypi.add(Wheel("server", "2", ["torch==2.14.0"]), uploaded="2026-10-01")
    lock(["torch", "server"])
    assert upstream.versions("t") == {"server": "2", "torch": "2.14.0"}


@pytest.mark.parametrize("is_copy", [True, False])
def test_only_a_stale_copy_on_an_extra_index_gets_advice_to_take_it_from_pypi(upstream, lock, is_copy):
    publish(upstream, ("client", "1"), ("client", "2"), ("client", "3"), ("app", "1", "client>=2"))
    upstream.pypi.add(Wheel("client", "4", requires_python=">=3.99"))
    upstream.pypi.add(Wheel("client", "5"), yanked=True)
    with SimpleIndex() as extra:
        extra.add(Wheel("client", "1", files=None if is_copy else {"private.py": ""}))
        extra.add(Wheel("requests", "2.28.1"))
        pip = [f"--extra-index-url {extra.url}", "app", "requests"]
        assert ("from-pypi: [client]" in lock(pip, code=1)) == is_copy
        lock(pip, **{"from-pypi": ["client"]})
    assert upstream.versions("t") == {"app": "1", "client": "3", "requests": "2.28.1"}


def test_the_pytorch_channel_serves_faiss_and_nothing_else(upstream):
    for channel, ffmpeg, faiss in (("pytorch", "9.0", "1.12"), ("conda-forge", "8.0", "1.9")):
        upstream.conda.add("ffmpeg", ffmpeg, channel=channel)
        upstream.conda.add("faiss-cpu", faiss, ["python"], channel=channel)
    manifest = "channels: [pytorch, conda-forge]\ndependencies: [python=3.12, ffmpeg, {}]\n"
    for line, channel in (("faiss-cpu", "pytorch"), ("faiss-cpu=1.9", "conda-forge")):
        upstream.envkit.write(manifest.format(line))
        upstream.envkit("lock", "--target", "linux-cpu")
        locked = upstream.packages("linux-cpu", "conda")
        assert f"/{channel}/" in locked["faiss-cpu"]["url"] and "/conda-forge/" in locked["ffmpeg"]["url"]


def test_torch_goes_back_for_an_extension_that_has_no_release_for_it_yet(upstream, lock):
    upstream.pypi.add(Wheel("fbgemm-gpu", "1.9.0", tag=COMPILED))
    publish(upstream, ("torchrec", "0.1", "torch"), ("torchrec", "1.9", "torch", "fbgemm-gpu"))
    lock(["torchrec"])
    assert upstream.versions("t") == {"torchrec": "1.9", "fbgemm-gpu": "1.9.0", "torch": "2.14.1"}


def test_a_pin_that_keeps_a_package_years_behind_is_named(upstream, lock):
    upstream.pypi.add(Wheel("server", "1", ["torch"]), uploaded="2022-01-01")
    upstream.pypi.add(Wheel("server", "2", ["torch==2.14.0"]), uploaded="2026-10-01")
    assert "server 2 needs torch==2.14.0, and the manifest asks for torch==2.14.1" in lock(
        ["server", "torch==2.14.1"]
    )


@pytest.mark.parametrize(
    ("base", "version"), [("linux-cu126", "0.19.1"), ("linux-cuda", "0.36.0"), ("linux-cpu", "0.36.0")]
)
def test_vllm_is_a_release_for_torchs_cuda(upstream, lock, base, version):
    for release, torch in (("0.19.1", "2.7.0"), ("0.36.0", "2.14.0")):
        upstream.pypi.add(Wheel("vllm", release, [f"torch=={torch}"], tag=COMPILED))
    lock(["vllm"], base=base)
    assert upstream.versions("t")["vllm"] == version


def test_a_bound_under_an_extra_does_not_trade_a_wheel_for_a_build(upstream, lock):
    upstream.pypi.add(Wheel("models", requires=["video==1.0; extra == 'video'"]))
    upstream.pypi.add_file("video", "video-1.0.tar.gz", sdist("video", "1.0", project("video", "1.0")))
    upstream.pypi.add(Wheel("video", "2.0"))
    lock(["models", "video"])
    assert upstream.versions("t")["video"] == "2.0"
