"""Files written for conda's pytorch channel, for another machine, or with a bad mixture in them."""

import base64

import pytest
from support.conda_index import SUBDIRS, CondaIndex
from support.server import Response
from support.torch_index import LINUX, tag_of
from support.wheels import Wheel

OLD_STYLE = """\
name: paper
channels: [pytorch, nvidia, defaults]
dependencies:
  - python=3.12
  - pytorch::pytorch=2.4.1
  - torchvision
  - pytorch-cuda=11.8
  - trainer=1.*
  - only-linux  # [linux]
  - not-windows  # [not win]
  - sel(osx): only-mac
  - pip  # [optional]
  - pip: ["requests; sys_platform == 'darwin'"]
  - pip: [numpy, numpy]
variables: {SEED: 007, MODE: all}
prefix: C:\\Users\\someone\\envs\\paper
envkit:
  targets:
    m1: {dependencies: [pip: [numpy<2]], variables: {MODE: mac}}
"""


def test_an_old_style_file_gets_the_same_release_from_each_targets_source(upstream):
    for name in ("only-linux", "not-windows", "only-mac"):
        upstream.conda.add(name, "1")
    upstream.conda.add("pytorch", "2.4.1", ["python"])
    upstream.conda.add("trainer", "1.5", ["python", "pytorch"])
    upstream.pypi.add(Wheel("trainer", "1.5", ["torch"]))
    path = upstream.envkit.write(OLD_STYLE)

    result = upstream.envkit("lock", "-t", "linux-cuda", "-t", "linux-cu124", "-t", "m1", "-t", "win-cpu")

    linux = {"torch": "2.4.1+cu118", "torchvision": "0.19.1+cu118", "triton": "3.8.0"}
    assert upstream.versions("linux-cuda") == linux | {"trainer": "1.5", "numpy": "2.5.0"}
    assert upstream.versions("linux-cu124")["torch"] == "2.4.1+cu124"
    mac = {"torch": "2.4.1", "torchvision": "0.19.1", "requests": "2.33.0"}
    assert upstream.versions("m1") == mac | {"trainer": "1.5", "numpy": "1.26.4"}
    extra = {
        t: upstream.versions(t, "conda").keys() - {"python", "pip"} for t in ("linux-cuda", "m1", "win-cpu")
    }
    assert extra == {
        "linux-cuda": {"only-linux", "not-windows"},
        "m1": {"only-mac", "not-windows"},
        "win-cpu": set(),
    }
    assert all(path.startswith("/conda-forge/") for path in upstream.conda.asked())
    assert "conda-forge stands in for channel defaults" in result.err
    assert "trainer 1.* is taken from pip as trainer==1.*: it needs torch" in result.err
    explained = upstream.envkit("create", "--dry-run", "-t", "m1").text
    assert "SEED=007" in explained
    assert "MODE=mac" in explained
    assert path.read_text() == OLD_STYLE


def test_a_cuda_hint_is_followed_on_pypi_too(upstream):
    upstream.manifest(
        [], ["python=3.12", "pytorch", "pytorch-cuda=12.4"], targets={"linux-cuda": {"source": "pypi"}}
    )
    upstream.envkit("lock")
    assert upstream.versions("linux-cuda")["torch"] == "2.5.1"


def test_pips_placeholder_for_torch_is_torch(upstream):
    upstream.manifest(["pytorch==2.5.1"])
    assert "only a placeholder" in upstream.envkit("lock", "-t", "m1").err
    assert upstream.versions("m1") == {"torch": "2.5.1"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dependencies:\n- pytorch\n- python=3.1\n", "no Python that torch runs on"),
        ("dependencies: [python]\nchannels:\n- http://127.0.0.1:9/lab\n", "127.0.0.1:9 cannot be reached"),
    ],
    ids=["python", "channel"],
)
def test_the_line_at_fault_is_named(upstream, text, cause):
    upstream.envkit.write(text)
    assert f"environment.yml:3: {cause}" in upstream.envkit("lock", "-t", "m1", code=1).err


def test_defaults_is_asked_only_after_opting_in(upstream):
    upstream.conda.hook = lambda request: (
        Response(302, headers={"Location": request.path.replace("/main/", "/conda-forge/")})
        if "/main/" in request.path
        else None
    )
    upstream.envkit.write("channels: [defaults]\ndependencies: [python=3.12]\nenvkit: {use-defaults: true}\n")
    upstream.envkit("lock", "-t", "m1")
    assert "/main/osx-arm64/" in upstream.packages("m1", "conda")["python"]["url"]


@pytest.mark.parametrize("login_from", ["variable", "netrc"])
def test_a_private_channel_gets_its_login_and_the_lock_does_not(upstream, tmp_path, login_from):
    with CondaIndex() as private:
        private.add("lab-tool", "2")
        expected = "Basic " + base64.b64encode(b"me:open-sesame").decode()
        private.hook = lambda request: None if request.headers["Authorization"] == expected else Response(401)
        netrc = tmp_path / "netrc"
        netrc.write_text("machine 127.0.0.1 login me password open-sesame\n" if login_from == "netrc" else "")
        url = private.url.replace("//", "//me:${LAB_TOKEN}@") if login_from == "variable" else private.url
        upstream.envkit.write(f"channels: ['{url}/conda-forge']\ndependencies: [python=3.12, lab-tool]\n")
        result = upstream.envkit("lock", "-t", "m1", env={"LAB_TOKEN": "open-sesame", "NETRC": str(netrc)})
    assert upstream.packages("m1", "conda")["lab-tool"]["url"].startswith(private.url)
    assert "sesame" not in upstream.path("m1").read_text() + result.text


def test_pips_pin_overwrites_what_a_conda_package_would_bring(upstream):
    upstream.conda.add("imageio", "2.30", ["python"])
    upstream.conda.add("viewer", "1.0", ["python", "imageio"])
    upstream.conda.add("tqdm", "4.60", ["python"])
    for wheel in (Wheel("imageio", "2.9.0"), Wheel("viewer", "1.0", ["imageio"]), Wheel("tqdm", "4.1")):
        upstream.pypi.add(wheel)
    upstream.manifest(["imageio==2.9.0", "tqdm==4.1"], ["python=3.12", "viewer", "tqdm=4.60"])
    result = upstream.envkit("lock", "-t", "m1")
    assert upstream.versions("m1") == {"imageio": "2.9.0", "viewer": "1.0", "tqdm": "4.1"}
    assert upstream.versions("m1", "conda").keys() == {"python", "pip"}
    assert "conda has no imageio that suits pip's packages" in result.err


def test_an_open_python_is_one_that_the_pins_have_wheels_for(upstream):
    upstream.pypi.add(Wheel("legacy", "1.0", tag=tag_of("3.10", LINUX)))
    upstream.manifest(["legacy==1.0"], ["python>=3.8"])
    upstream.envkit("lock", "-t", "linux-cpu")
    assert upstream.versions("linux-cpu", "conda")["python"] == "3.10.5"


def test_pygs_cuda_builds_become_cpu_builds_with_torch(upstream):
    for variant in ("cu118", "cpu"):
        wheel = Wheel("torch-scatter", f"2.1.2+pt24{variant}")
        url = upstream.pypi.put(f"/pyg/{wheel.filename}", wheel.content)
        upstream.pypi.put(f"/pyg/torch-2.4.1+{variant}.html", f'<a href="{url}">{wheel.filename}</a>')
    page = f"{upstream.pypi.origin}/pyg/torch-2.4.1+cu118.html"
    upstream.manifest([f"-f {page}", "torch==2.4.1+cu118", "torch-scatter==2.1.2+pt24cu118"])
    upstream.envkit("lock", "-t", "linux-cuda", "-t", "linux-cpu")
    assert upstream.versions("linux-cuda")["torch-scatter"] == "2.1.2+pt24cu118"
    assert upstream.versions("linux-cpu") == {"torch": "2.4.1+cpu", "torch-scatter": "2.1.2+pt24cpu"}


def test_numpy_2_never_joins_a_torch_built_for_numpy_1(upstream):
    for version in ("1.26.4", "2.5.0"):
        upstream.conda.add("numpy", version, ["python"])
    upstream.manifest(["torch==2.2.2"], ["python=3.12", "numpy"])
    assert "torch 2.2 was built for NumPy 1" in upstream.envkit("lock", "-t", "m1").err
    assert upstream.versions("m1", "conda")["numpy"] == "1.26.4"

    for pip, conda in ([["numpy>=2"], []], [[], ["numpy>=2"]]):
        upstream.manifest(["torch==2.2.2", *pip], ["python=3.12", *conda])
        error = upstream.envkit("lock", "-t", "m1", code=1).err
        assert "torch 2.2 was built for NumPy 1" in error
        assert ": numpy" in error


@pytest.mark.parametrize("has_other_blas", [True, False])
def test_a_torch_wheel_never_meets_a_second_openmp(upstream, has_other_blas):
    upstream.conda.add("numpy", "2.5.0", ["python", "libblas"], SUBDIRS)
    upstream.conda.add("libblas", "3.11", ["libopenblas"], ["osx-arm64", "linux-64"], "0_openblas")
    upstream.conda.add("libopenblas", "0.3", [], ["osx-arm64", "linux-64"], "openmp_0")
    upstream.conda.add("libblas", "3.11", ["mkl"], ["win-64"], "0_mkl")
    upstream.conda.add("mkl", "2025.0", [], ["win-64"])
    if has_other_blas:
        upstream.conda.add("libblas", "3.9", [], ["osx-arm64"], "0_accelerate")
        upstream.conda.add("libblas", "3.9", ["libopenblas"], ["win-64"], "0_openblas")
        upstream.conda.add("libopenblas", "0.3", [], ["win-64"], "pthreads_0")
    upstream.manifest(["torch"], ["python=3.12", "numpy"])

    result = upstream.envkit("lock", "-t", "m1", "-t", "win-cpu", "-t", "linux-cpu")

    assert result.err.count("second OpenMP runtime") == 2
    assert "libopenblas" in upstream.versions("linux-cpu", "conda")
    for target in ("m1", "win-cpu"):
        assert upstream.versions(target, "conda").get("libblas") == ("3.9" if has_other_blas else None)
        assert ("numpy" in upstream.versions(target)) != has_other_blas
        assert "KMP_DUPLICATE_LIB_OK" not in upstream.path(target).read_text()


def test_an_old_conda_torch_gets_an_mkl_that_it_can_load(upstream):
    upstream.conda.add("pytorch", "2.3.1", ["python", "mkl"], ["linux-64"], "cpu_mkl_0")
    for version in ("2024.0", "2025.0"):
        upstream.conda.add("mkl", version, [], ["linux-64"])
    upstream.manifest([], ["python=3.12", "pytorch"], targets={"linux-cpu": {"source": "conda-forge"}})
    assert "later MKL lacks a symbol" in upstream.envkit("lock").err
    assert upstream.versions("linux-cpu", "conda")["mkl"] == "2024.0"
