import os
import platform
import sys

import pytest

on_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="stands a shell script in for nvidia-smi",
)


def with_nvidia_smi(envkit, output):
    tool = envkit.write(f"#!/bin/sh\necho '{output}'\n", "bin/nvidia-smi")
    tool.chmod(0o755)
    return {"PATH": f"{tool.parent}{os.pathsep}{os.environ['PATH']}"}


def by_name(result):
    return {target["name"]: target for target in result.json["targets"]}


def test_the_built_in_targets_are_listed_without_a_project(envkit):
    targets = by_name(envkit("targets", "--json"))

    found = {name: (t["platform"], t["device"], t["torch"]["source"]) for name, t in targets.items()}
    assert found == {
        "m1": ("osx-arm64", "mps", "pypi"),
        "mac-intel": ("osx-64", "cpu", "pypi"),
        "linux-cpu": ("linux-64", "cpu", "pytorch"),
        "linux-cuda": ("linux-64", "cuda", "pypi"),
        "linux-rocm": ("linux-64", "cuda", "pytorch"),
        "linux-xpu": ("linux-64", "xpu", "pytorch"),
        "linux-arm-cpu": ("linux-aarch64", "cpu", "pytorch"),
        "linux-arm-cuda": ("linux-aarch64", "cuda", "pypi"),
        "win-cpu": ("win-64", "cpu", "pypi"),
        "win-cuda": ("win-64", "cuda", "pytorch"),
        "win-xpu": ("win-64", "xpu", "pytorch"),
    }
    assert list(envkit.folder.iterdir()) == []


@on_linux
def test_only_targets_that_suit_the_gpu_are_marked(envkit):
    envkit.write(
        "dependencies: [python=3.12, pip: [torch]]\n"
        "envkit: {targets: {pascal: {base: linux-cuda, gpu: sm_61}, kepler: {base: linux-cuda, gpu: sm_30}}}"
    )
    env = with_nvidia_smi(envkit, "NVIDIA GeForce GTX 1080 Ti, 535.183.01, 6.1")
    targets = by_name(envkit("targets", "--json", env=env))

    assert [name for name, target in targets.items() if target["declared"]] == ["pascal", "kepler"]
    assert targets["pascal"]["torch"]["version"] == "2.14.1+cu126"
    assert "no kernels for sm_61" in targets["linux-cuda"]["obstacle"]
    assert "no build of torch suits kepler" in targets["kepler"]["obstacle"]
    assert targets["m1"]["obstacle"] == "another platform"

    table = envkit("targets", env=env).out
    marked = {line.split()[1] for line in table.partition("\n\n")[0].splitlines() if line.startswith("*")}
    assert marked - {"linux-rocm", "linux-xpu"} == {"pascal", "linux-cpu"}
    assert "NVIDIA GeForce GTX 1080 Ti (sm_61), driver 535.183.01" in table


@on_linux
def test_a_probe_that_prints_nonsense_is_reported(envkit):
    result = envkit("targets", env=with_nvidia_smi(envkit, "no devices were found"))

    assert "warning: The NVIDIA GPU is unknown: nvidia-smi printed 'no devices were found'" in result.err
