import pytest
from support.conda_index import SUBDIRS
from support.torch_index import LINUX, WINDOWS, tag_of
from support.wheels import Wheel

WINDOWS_EXPORT = """\
channels: [pytorch, gone, defaults]
dependencies:
  - blas=1.0=mkl
  - vc=14.2=h21ff451_1
  - pywin32=305=py312h2bbff1b_0
  - python=3.12.1=h1d929f7_0
  - pytorch=2.4.1=py3.12_cuda11.8_cudnn9_0
  - six=1.16.0=pyhd3eb1b0_1
  - pandas=1.3.2=py312h6214cd6_0
  - anaconda-extra=1.0=0
  - pip:
      - requests==2.33.0
      - certifi @ file:///C:/b/abs_85o_6fm0se/croot/certifi_1671487778835/work/certifi
"""


def relaxations(result):
    return [note for note in result.json["targets"][0]["notes"] if note.startswith(("relaxed", "dropped"))]


def test_an_export_from_another_system_is_recognised_and_fitted(upstream):
    for version in ("1.16.0", "1.17.0"):
        upstream.conda.add("six", version, ["python"])
    for version in ("1.2.0", "1.5.3", "2.2.0"):
        upstream.conda.add("pandas", version, ["python"], SUBDIRS)
    upstream.pypi.add(Wheel("certifi", "2026.1"))
    upstream.envkit.write(WINDOWS_EXPORT)
    assert "environment.yml:1: there is no channel gone" in upstream.envkit("lock", "-t", "m1", code=1).err
    upstream.envkit.write(WINDOWS_EXPORT.replace(" gone,", ""))
    assert "full export from one machine: --relax" in upstream.envkit("lock", "-t", "m1", code=1).err

    path = upstream.envkit.write(WINDOWS_EXPORT)
    result = upstream.envkit("lock", "-t", "m1", "--relax", "--json")

    assert upstream.versions("m1", "conda") == {
        "python": "3.12.5",
        "pip": "25.0",
        "six": "1.16.0",
        "pandas": "1.5.3",
    }
    assert upstream.versions("m1") == {"torch": "2.4.1", "requests": "2.33.0", "certifi": "2026.1"}
    assert relaxations(result) == [
        "dropped anaconda-extra ==1.0: no release of it installs on osx-arm64",
        "dropped channel gone: the server does not have it",
        "dropped packages of another platform or toolchain: blas, pywin32, vc",
        "dropped the build strings of: anaconda-extra, pandas, python, six",
        "dropped the paths, on conda's builders, of: certifi",
        "relaxed pandas ==1.3.2 to 1.5.3",
        "relaxed python ==3.12.1 to 3.12.5",
    ]
    assert path.read_text() == WINDOWS_EXPORT
    upstream.envkit("lock", "--check")


def test_only_the_pin_at_fault_moves_and_no_further_than_it_must(upstream):
    for version in ("1.0.0", "1.0.1", "1.1.0"):
        upstream.pypi.add(Wheel("loader", version, ["core<2"]))
    for version in ("1.2.0", "1.3.0", "2.0.0"):
        upstream.pypi.add(Wheel("loader", version, ["core>=2"]))
    for version in ("1.0", "2.0", "3.0"):
        upstream.pypi.add(Wheel("core", version))
    upstream.manifest(["loader==1.0.0", "core==2.0", "numpy==1.26.4"])
    refusal = upstream.envkit("lock", "-t", "m1", code=1).err
    assert "--relax" in refusal
    assert ": loader==1.0.0" in refusal
    assert "numpy" not in refusal

    assert relaxations(upstream.envkit("lock", "-t", "m1", "--relax", "--json")) == [
        "relaxed loader==1.0.0 to 1.2.0"
    ]
    assert upstream.versions("m1") == {"loader": "1.2.0", "core": "2.0", "numpy": "1.26.4"}


def test_torch_takes_the_nearest_patch_and_torchvision_follows(upstream):
    upstream.manifest([], ["python=3.12", "pytorch=2.4.0", "torchvision=0.19.0"])
    upstream.envkit("lock", "-t", "m1", "--relax")
    assert upstream.versions("m1") == {"torch": "2.4.1", "torchvision": "0.19.1"}


def test_pips_torch_moves_to_the_nearest_that_conda_has_where_it_is_taken_from_there(upstream):
    for version in ("2.5.1", "2.7.0"):
        upstream.conda.add("pytorch", version, ["python"], SUBDIRS, build="cpu_0")
    upstream.manifest(["torch==2.4.1"], targets={"linux-cpu": {"source": "conda-forge"}})
    upstream.envkit("lock", "--relax")
    assert upstream.versions("linux-cpu", "conda")["pytorch"] == "2.5.1"


def test_torchvision_gives_way_to_torch(upstream):
    upstream.manifest([], ["python=3.12", "pytorch=2.4.1", "torchvision=0.22"])
    upstream.envkit("lock", "-t", "m1", "--relax")
    assert upstream.versions("m1") == {"torch": "2.4.1", "torchvision": "0.19.1"}


def test_a_release_that_conda_lacks_comes_from_pypi_but_a_namesake_never_does(upstream):
    upstream.conda.add("numpy", "2.5.0", ["python"], SUBDIRS)
    upstream.conda.add("ffmpeg", "7.0", [], SUBDIRS)
    upstream.pypi.add(Wheel("ffmpeg", "4.3"))
    upstream.manifest([], ["python=3.12", "numpy=1.26.4", "ffmpeg=4.3"])
    upstream.envkit("lock", "-t", "m1", "--relax")
    assert upstream.versions("m1") == {"numpy": "1.26.4"}
    assert upstream.versions("m1", "conda")["ffmpeg"] == "7.0"


def test_packages_of_other_platforms_are_dropped(upstream):
    upstream.conda.add("strace", "6", [], ["linux-64"])
    upstream.pypi.add(Wheel("x86-kernels", tag=tag_of("3.12", LINUX)))
    upstream.pypi.add_file("x86-kernels", "x86_kernels-0.1.tar.gz", b"an earlier release's source")
    upstream.manifest(["x86-kernels==1.0", "requests"], ["python=3.12", "strace"])
    result = upstream.envkit("lock", "-t", "m1", "--relax", "--json")
    assert [note.partition(":")[0] for note in relaxations(result)] == [
        "dropped strace",
        "dropped x86-kernels==1.0",
    ]
    assert upstream.versions("m1") == {"requests": "2.33.0"}


@pytest.mark.parametrize("entry", ["reqests=2", "pip: [reqests==2]"])
def test_a_mistyped_name_is_never_relaxed_away(upstream, entry):
    upstream.envkit.write(f"dependencies:\n- python=3.12\n- pip\n- {entry}\n")
    error = upstream.envkit("lock", "-t", "m1", "--relax", code=1).err
    assert "error: environment.yml:4: " in error
    assert "environment.yml:3" not in error
    assert not upstream.path("m1").exists()


def test_a_torch_from_before_mps_moves_on_a_mac_only(upstream):
    for version in ("1.11.0", "1.12.0", "1.13.1"):
        for platform in (LINUX, "macosx_11_0_arm64"):
            upstream.pypi.add(Wheel("torch", version, tag=tag_of("3.10", platform)))
    upstream.manifest(
        [], ["python=3.10", "pytorch=1.11.0"], targets={"m1": {}, "linux-cpu": {"source": "pypi"}}
    )
    assert "torch==1.11.0 has no MPS" in upstream.envkit("lock").err
    upstream.envkit("lock", "--relax")
    assert upstream.versions("m1") == {"torch": "1.13.1"}
    assert upstream.versions("linux-cpu") == {"torch": "1.11.0"}


def test_a_line_that_moves_to_pypi_stays_in_its_group(upstream):
    upstream.conda.add("numpy", "2.5.0", ["python"], SUBDIRS)
    targets = {"m1": {}, "linux-cpu": {"groups": []}}
    upstream.manifest(["requests"], targets=targets, groups={"dev": ["numpy=1.26.4"]})
    upstream.envkit("lock", "--relax")
    listed = upstream.envkit("list", "numpy", "-t", "m1", "--json").json["packages"]
    assert [(p["manager"], p["version"], p["groups"]) for p in listed] == [("pip", "1.26.4", ["dev"])]
    assert upstream.versions("linux-cpu") == {"requests": "2.33.0"}


def test_advice_for_an_old_torch_names_the_nearest_release(upstream):
    upstream.manifest(["torch==1.9.0"])
    assert "ask for torch==2.2.2" in upstream.envkit("lock", "-t", "m1", code=1).err


def test_a_refusal_speaks_of_the_torch_that_was_asked_for(upstream):
    upstream.pypi.add(Wheel("xformers", "0.0.28", tag=tag_of("3.12", WINDOWS)))
    upstream.manifest(["torch==2.4.1", "xformers==0.0.28"])
    refusal = upstream.envkit("lock", "-t", "win-cpu", "--relax", code=1).err
    assert "xformers 0.0.28 would not load beside torch 2.4.1" in refusal


def test_build_labels_that_no_index_has_go_before_any_version_moves(upstream):
    for name in ("left", "right"):
        upstream.pypi.add(Wheel(name, "1.0"))
        upstream.pypi.add(Wheel(name, "2.0"))
    upstream.manifest(["left==1.0+lab", "right==1.0+lab"])
    upstream.envkit("lock", "-t", "m1", "--relax")
    assert upstream.versions("m1") == {"left": "1.0", "right": "1.0"}


def test_a_short_name_gets_no_suggestion(upstream):
    upstream.conda.add("lava", "1.0", [], SUBDIRS)
    upstream.manifest([], ["python=3.12", "av"])
    error = upstream.envkit("lock", "-t", "m1", code=1).err
    assert "There is no av" in error
    assert "lava" not in error


def test_a_name_with_a_word_more_is_not_taken_for_a_slip(upstream):
    upstream.manifest(["einops-exts"])
    error = upstream.envkit("lock", "-t", "m1", code=1).err
    assert "einops-exts was not found" in error
    assert "Did you mean" not in error


def test_each_of_many_absent_pins_takes_its_nearest_release(upstream):
    tools = [f"tool{letter}" for letter in "abcdef"]
    for name in tools:
        for version in ("1.1", "2.0"):
            upstream.conda.add(name, version, [], SUBDIRS)
    upstream.manifest([], ["python=3.12", *(f"{name}=1.0" for name in tools)])
    upstream.envkit("lock", "-t", "m1", "--relax")
    assert {upstream.versions("m1", "conda")[name] for name in tools} == {"1.1"}


def test_a_path_that_means_the_root_is_explained(upstream):
    folder = upstream.envkit.folder
    (folder / "setup.py").touch()
    (folder / "envs").mkdir()
    (folder / "envs" / "gpu.yml").write_text("dependencies: [python=3.12, pip: [-e .]]")
    error = upstream.envkit("lock", "-f", "envs/gpu.yml", "-t", "m1", code=1).err
    assert "means the repository's root, write -e .." in error
