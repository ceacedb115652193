import tomllib

import pytest
import yaml
from packaging.pylock import Pylock

FORMATS = ("conda-lock", "explicit", "environment", "requirements", "pylock")


@pytest.fixture
def upstream(upstream):
    upstream.manifest(pip=["torch", "requests"], targets=["linux-cpu", "linux-cuda", "m1"], portable=True)
    return upstream


def test_each_format_has_full_urls_and_says_what_it_leaves_out(upstream):
    upstream.envkit("lock", "--target", "m1")
    login = {"ENVKIT_PYPI_INDEX": upstream.pypi.url.replace("://", "://me:hunter22@")}
    said = {}
    for kind in FORMATS:
        result = upstream.envkit("export", "--format", kind, "--target", "m2", env=login)
        assert "envkit-pypi" not in result.out
        assert "envkit-conda" not in result.out
        assert "hunter22" not in result.text
        losses = [line for line in result.err.splitlines() if line.startswith("Not carried")]
        assert losses == [line[2:] for line in result.out.splitlines() if line.startswith("# Not carried")]
        said[kind] = " ".join(losses)
    assert "pip packages (torch, " in said["explicit"]
    assert "2 conda packages (python, pip)" in said["requirements"]
    assert "2 conda packages (python, pip)" in said["pylock"]
    assert "hashes of conda packages" in said["environment"]
    assert [kind for kind in FORMATS if "PYTORCH_ENABLE_MPS_FALLBACK" not in said[kind]] == ["environment"]


def test_urls_follow_the_mirror_variables_and_go_upstream_without_them(upstream):
    upstream.envkit("lock", "--target", "linux-cpu")
    words = ("export", "--format", "pylock", "--target", "linux-cpu")
    mirrored = upstream.envkit(*words)
    assert "as ENVKIT_TORCH_INDEX says" in mirrored.err
    direct = upstream.envkit(*words, env={"ENVKIT_TORCH_INDEX": ""})
    for result, index in ((mirrored, upstream.torch.url), (direct, "https://download.pytorch.org/whl")):
        packages = {package.name: package for package in Pylock.from_dict(tomllib.loads(result.out)).packages}
        (wheel,) = packages["torch"].wheels
        assert wheel.url.startswith(f"{index}/cpu/torch-2.16.0%2Bcpu-")
        assert wheel.hashes == upstream.packages("linux-cpu")["torch"]["hash"]
        assert packages["requests"].wheels[0].url.startswith(upstream.pypi.origin)


def test_an_explicit_file_lists_a_package_after_those_that_it_needs(upstream):
    upstream.conda.add("zlib", "1")
    upstream.conda.add("python", "3.12.9", ["pip", "zlib"], ["osx-arm64"], "0_cpython")
    upstream.conda.add("app", "1", ["lib"])
    upstream.conda.add("lib", "1", ["python"])
    upstream.manifest(pip=[], conda=["python=3.12", "app"], targets=["m1"])
    upstream.envkit("lock")
    urls = upstream.envkit("export", "--format", "explicit").out.partition("@EXPLICIT")[2].split()
    assert [url.rpartition("/")[2].partition("-")[0] for url in urls] == [
        "zlib",
        "python",
        "lib",
        "app",
        "pip",
    ]
    assert tomllib.loads(upstream.envkit("export", "--format", "pylock").out)["packages"] == []


def test_targets_that_do_not_fit_one_file_are_named(upstream):
    upstream.envkit("lock")
    assert "linux-cpu and linux-cuda" in upstream.envkit("export", "--format", "conda-lock", code=2).err
    assert "holds one target" in upstream.envkit("export", "--format", "explicit", code=2).err
    chosen = upstream.envkit("export", "--format", "conda-lock", env={"ENVKIT_TARGET": "m1"})
    assert yaml.safe_load(chosen.out)["metadata"]["platforms"] == ["osx-arm64"]


def test_a_missing_or_stale_lock_is_refused(upstream):
    words = ("export", "--format", "explicit", "--target", "m1")
    assert "envkit lock --target m1" in upstream.envkit(*words, code=1).err
    assert not upstream.path("m1").exists()
    upstream.envkit("lock", "--target", "m1")
    upstream.manifest(pip=["torch", "numpy"], portable=True)
    assert "numpy was added" in upstream.envkit(*words, code=1).err


def test_only_an_earlier_export_is_replaced(upstream):
    envkit = upstream.envkit
    envkit("lock", "--target", "m1")
    for path in (envkit.folder / "environment.yml", upstream.path("m1")):
        before = path.read_bytes()
        error = envkit("export", "--format", "environment", "-t", "m1", "-o", path, code=2).err
        assert f"will not replace {path}" in error
        assert path.read_bytes() == before
    assert "name it pylock.toml" in envkit("export", "--format", "pylock", "-t", "m1", "-o", "out.toml").err
    assert (
        "end the name in -lock.yml" in envkit("export", "--format", "conda-lock", "-tm1", "-o", "out.yml").err
    )
    assert yaml.safe_load((envkit.folder / "out.yml").read_bytes())["version"] == 1
