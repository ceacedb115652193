import pytest

UPSTREAM = "https://github.com/conda-forge/miniforge/releases/download"
NO_MIRROR = {"ENVKIT_MINIFORGE_MIRROR": ""}


@pytest.mark.parametrize(
    ("target", "version", "suffix"),
    [
        ("m3-nightly", "26.7.2-0", "MacOSX-arm64.sh"),
        ("mac-intel", "26.7.2-0", "MacOSX-x86_64.sh"),
        ("linux-arm-cuda", "26.7.2-0", "Linux-aarch64.sh"),
        ("win-cuda", "26.7.2-0", "Windows-x86_64.exe"),
        ("catalina", "26.1.1-3", "MacOSX-x86_64.sh"),
        ("sierra", "24.3.0-0", "MacOSX-x86_64.sh"),
    ],
)
def test_the_installer_suits_the_platform_and_its_version(envkit, target, version, suffix):
    envkit.write(
        "dependencies: [python]\nenvkit:\n  targets:\n"
        '    catalina: {base: mac-intel, macos: "10.15"}\n    sierra: {base: mac-intel, macos: "10.12"}\n'
    )
    result = envkit("miniforge", "url", "--target", target, "--offline", env=NO_MIRROR)
    assert result.out == f"{UPSTREAM}/{version}/Miniforge3-{version}-{suffix}\n"


def test_with_no_project_it_is_this_machines_through_the_mirror(envkit, releases):
    found = envkit("miniforge", "url", "--json").json
    assert found["url"] == releases.url + releases.path("26.7.2-0")
    assert found["sha256"] == "281b0ac7d550802efc81af633225a5e6116d29ae72f3ab4eae7168c3931a4c05"
    assert "glibc" in found["reason"]
    assert not releases.requests


@pytest.mark.parametrize("version", ["v26.3.2-3", "latest", "26.3.2", "../1.1.1-1"])
def test_a_version_must_be_a_tag(envkit, version):
    assert "such as 26.7.2-0" in envkit("miniforge", "url", "--version", version, code=2).err


def test_a_mistyped_target_gets_the_nearest(envkit):
    assert "'linux-cuda'" in envkit("miniforge", "url", "--target", "linux-cdua", code=2).err
