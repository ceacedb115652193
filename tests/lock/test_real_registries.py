"""Against real conda-forge and PyPI, and with the other installers of conda-lock files."""

import os
import subprocess
import sys

import pytest
import yaml
from support.cli import Envkit
from support.tools import conda_tool
from support.torch_index import SimpleIndex
from support.wheels import Wheel

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="installs a Linux lock")


def locked(envkit, target):
    entries = yaml.safe_load((envkit.folder / "lockfiles" / f"{target}.conda-lock.yml").read_bytes())[
        "package"
    ]
    return {(entry["manager"], entry["name"]): entry for entry in entries}


def test_a_mac_gets_the_release_that_linux_does_unless_its_macos_is_too_old_for_mps(envkit):
    envkit.write(
        "dependencies: [python=3.12, pip: [torch, torchvision]]\n"
        'envkit: {targets: {m1: , linux-cuda: , mac-intel: , sonoma: {base: m1, macos: "14.0"}}}'
    )
    torch = {found["target"]: found["torch"]["version"] for found in envkit("lock", "--json").json["targets"]}

    assert torch["m1"] == torch["linux-cuda"]
    assert torch["sonoma"].startswith("2.14.")
    assert torch["mac-intel"] == "2.2.2"
    assert locked(envkit, "mac-intel")["pip", "numpy"]["url"].endswith("-cp312-cp312-macosx_10_9_x86_64.whl")
    assert locked(envkit, "mac-intel")["pip", "numpy"]["version"] == "1.26.4"


def test_an_old_torch_on_a_mac_gets_its_torchvision_and_numpy_1(envkit):
    envkit.write("dependencies: [python<3.11, pip: [torch==1.13.1, torchvision]]")
    envkit("lock", "-t", "m1")

    packages = locked(envkit, "m1")
    versions = [packages["pip", name]["version"] for name in ("torch", "torchvision", "numpy")]
    assert versions == ["1.13.1", "0.14.1", "1.26.4"]
    assert packages["pip", "numpy"]["url"].endswith("arm64.whl")


@pytest.fixture(scope="module")
def small_lock(tmp_path_factory, shared_dir):
    envkit = Envkit(tmp_path_factory.mktemp("small"), shared_dir / "cache")
    envkit.write("dependencies: [python=3.12, six, pip: [python-dateutil, markupsafe]]")
    envkit("lock", "-t", "linux-cpu")
    return envkit


def install(installer, lock, prefix, shared_dir):
    micromamba = conda_tool(shared_dir, "micromamba")
    command = {
        "micromamba": [micromamba, "create", "--yes", "--prefix", prefix, "--file", lock],
        "conda-lock": [
            sys.executable,
            "-m",
            "conda_lock",
            "install",
            "--conda",
            micromamba,
            "-p",
            prefix,
            lock,
        ],
    }[installer]
    root = shared_dir / f"root-of-{installer}"
    environ = os.environ | {"MAMBA_ROOT_PREFIX": str(root), "HOME": str(prefix.parent)}
    return subprocess.run(command, env=environ, cwd=prefix.parent, capture_output=True, text=True)


@on_linux
@pytest.mark.parametrize("installer", ["conda-lock", "micromamba"])
@pytest.mark.exhaustive
def test_other_installers_take_a_lock_as_it_is(small_lock, installer, tmp_path, shared_dir):
    done = install(
        installer, small_lock.folder / "lockfiles/linux-cpu.conda-lock.yml", tmp_path / "env", shared_dir
    )
    assert done.returncode == 0, done.stdout + done.stderr

    names = ["six", "python-dateutil", "markupsafe"]
    code = f"import dateutil.tz, markupsafe, importlib.metadata as m; print(*map(m.version, {names}))"
    printed = subprocess.check_output([tmp_path / "env/bin/python", "-I", "-c", code], text=True)
    packages = locked(small_lock, "linux-cpu")
    expected = [packages[key]["version"] for key in zip(["conda", "pip", "pip"], names, strict=True)]
    assert printed.split() == expected
    assert ("pip", "six") not in packages


@on_linux
@pytest.mark.parametrize("installer", ["conda-lock", "micromamba"])
@pytest.mark.exhaustive
def test_other_installers_fail_on_a_portable_lock_and_install_no_part(
    envkit, installer, tmp_path, shared_dir
):
    envkit.write("dependencies: [python=3.12, pip: [six]]\nenvkit: {portable: true}")
    envkit("lock", "-t", "linux-cpu")
    done = install(
        installer, envkit.folder / "lockfiles/linux-cpu.conda-lock.yml", tmp_path / "env", shared_dir
    )

    assert done.returncode != 0
    assert not list(tmp_path.glob("env/conda-meta/*.json"))


@on_linux
def test_repair_keeps_the_installed_environments_pins(envkit):
    with SimpleIndex() as pypi:
        envkit.environ |= pypi.environ
        pypi.add(Wheel("repaired", "1.0"))
        envkit.write("dependencies: [python=3.12, pip: [repaired]]")
        envkit("create", "-t", "linux-cpu", "--no-verify")
        lock = envkit.folder / "lockfiles" / "linux-cpu.conda-lock.yml"
        whole = lock.read_bytes()
        lock.write_bytes(whole[:-300])
        pypi.add(Wheel("repaired", "2.0"))

        assert "installed environment's pins" in envkit("lock", "--repair").err
    assert lock.read_bytes() == whole
