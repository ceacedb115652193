"""create, from an empty folder to a proved environment."""

import json
import shutil
import subprocess

import pytest
from support.cli import CLOSED_PORT
from support.system import (
    IS_WINE,
    SITE_PACKAGES,
    TARGET,
    needs_conda_forge,
    posix_only,
    program_in,
    python_in,
    x86_linux_only,
)
from support.torch_index import TorchIndex
from support.wheels import Wheel

NO_NETWORK = {"ENVKIT_PYPI_INDEX": CLOSED_PORT, "ENVKIT_CONDA_MIRROR": CLOSED_PORT}


@x86_linux_only
def test_an_empty_folder_ends_with_a_model_trained(envkit):
    result = envkit("create", "--json")
    assert "a starter was written" in result.err
    assert "takes conda-forge's CPU build" in result.err
    report = result.json["report"]
    assert (report["proved"], report["device"], result.json["installed"]) == (True, "cpu", True)
    site = envkit.folder / ".envkit" / TARGET / SITE_PACKAGES
    assert len(list(site.glob("torch-*-info"))) == 1
    again = envkit("create", "--json", env=NO_NETWORK).json
    assert (again["installed"], again["report"], again["prefix"]) == (False, None, result.json["prefix"])

    # The next environment starts with the bytecode that this one's proof compiled.
    envkit("create", "--locked", "--offline", "--no-verify", "--prefix", "second")
    code = "import sys; sys.addaudithook(lambda e, a: e == 'compile' and print(a[1])); import torch"
    python = python_in(envkit.folder / "second")
    compiled = subprocess.check_output([python, "-c", code], text=True)
    assert len([line for line in compiled.splitlines() if line.endswith(".py")]) < 10


@pytest.mark.skipif(IS_WINE, reason="there is no git under Wine")
@pytest.mark.real_python
def test_the_environment_is_a_conda_prefix_that_git_ignores(working):
    subprocess.run(["git", "init", "--quiet"], cwd=working.folder, check=True)
    listed = subprocess.check_output(["git", "status", "--porcelain"], cwd=working.folder, text=True)
    assert listed.split() == ["??", "environment.yml", "??", "lockfiles/"]
    record = (working.link / "conda-meta" / "tool-1-0.json").read_text()
    assert (working.cache / "files").as_uri() not in record
    assert json.dumps(str(working.cache / "files")).strip('"') not in record
    assert "demo==1" in working("run", "python", "-m", "pip", "freeze").out


def test_locked_refuses_a_missing_or_stale_lock(small):
    assert "is missing" in small("create", "--locked", code=1).err
    assert not (small.folder / ".envkit").exists()
    small("lock")
    small.ask_for_next()
    assert "demo==2 was added" in small("create", "--locked", code=1).err


def test_offline_lists_what_the_cache_lacks(small):
    small("lock")
    for wheel in small.cache.glob("files/*/demo-*.whl"):  # locking reads wheels too
        shutil.rmtree(wheel.parent)
    asked = len(small.pypi.requests + small.channel.requests)
    err = small("create", "--offline", code=1).err
    assert "tool-1-0.tar.bz2" in err
    assert "demo-1-py3-none-any.whl" in err
    assert len(small.pypi.requests + small.channel.requests) == asked


def test_a_login_whose_variable_is_not_set_is_named_before_installing(small):
    index = small.pypi.environ["ENVKIT_PYPI_INDEX"].replace("://", "://me:${LAB_TOKEN}@")
    small.ask_for_next(more=f'"--extra-index-url {index}"')
    small("lock", env={"LAB_TOKEN": "s3cret-t0ken"})
    assert "LAB_TOKEN is not set" in small("create", "--locked", code=2).err
    assert not small.channel.asked("tool-")


def test_a_portable_lock_installs_through_this_machines_indexes(small):
    small.ask_for_next(tail="  portable: true\n")
    small("lock")
    assert "127.0.0.1" not in small.lock_path.read_text()
    small("create", "--locked")
    assert small.running_version() == 2


def test_prefix_takes_a_new_folder_and_never_a_used_one(small, tmp_path):
    prefix = tmp_path / "opt" / "env"
    small("create", "--prefix", prefix)
    assert subprocess.check_output([program_in(prefix, "demo")], text=True) == "1\n"
    assert small.lock_path.exists()
    assert not small.link.exists()
    assert "not an empty folder" in small("create", "--prefix", prefix, code=2).err
    assert program_in(prefix, "demo").exists()


@posix_only
def test_a_path_that_conda_packages_cannot_hold_is_refused_with_a_way_out(small, tmp_path):
    folder = small.folder.rename(tmp_path / "bob's")
    assert "ENVKIT_ENVS_DIR" in small("create", cwd=folder, code=2).err
    small("create", cwd=folder, env={"ENVKIT_ENVS_DIR": str(tmp_path / "envs")})
    assert small("run", "python", "-m", "sysconfig", cwd=folder).out.startswith("Platform")


def test_a_folder_in_the_links_place_is_left_alone(small):
    notes = small.write("mine", f".envkit/{TARGET}/notes.txt")
    assert "is not a link" in small("create", code=1).err
    assert notes.read_text() == "mine"


def test_a_wheel_that_conda_provides_under_another_name_is_not_installed_again(small):
    info = f"{SITE_PACKAGES}/oddly-1.0.dist-info"
    small.channel.add(
        "py-odd", "1.0", {f"{info}/METADATA": Wheel("oddly").metadata, f"{info}/INSTALLER": "conda"}
    )
    small.pypi.add(Wheel("oddly"))
    small.write("dependencies: [python=3.12, py-odd, pip: [oddly]]\n")
    small("create")
    assert (small.link / info / "INSTALLER").read_text() == "conda"


@needs_conda_forge
@pytest.mark.skipif(TARGET == "m1", reason="it is this platform's")
def test_a_target_for_another_platform_is_locked_and_not_installed(envkit):
    with TorchIndex() as index:
        version = index.add_nightly("2026-12-20")
        result = envkit("create", "--target", "m3-nightly", env=index.environ, code=3)
    assert "On an Apple silicon Mac" in result.err
    assert "envkit create --target m1-nightly" in result.err
    lock = (envkit.folder / "lockfiles" / "m1-nightly.conda-lock.yml").read_text()
    assert f"torch-{version}-cp312-cp312-macosx" in lock
    assert not (envkit.folder / ".envkit" / "m1-nightly").exists()
    plan = envkit("create", "--dry-run", "--json", "--target", "m1-nightly", env=NO_NETWORK).json
    assert (plan["locked"], plan["torch"]["version"]) == (True, version)


def test_dry_run_explains_offline_and_writes_nothing(envkit):
    plan = envkit("create", "--dry-run", "--json", "--target", "m1-nightly", env=NO_NETWORK).json
    assert (plan["platform"], plan["device"]) == ("osx-arm64", "mps")
    assert plan["miniforge"]["url"].endswith("-MacOSX-arm64.sh")
    assert plan["torch"]["index"] == "https://download.pytorch.org/whl/nightly/cpu"
    assert plan["variables"]["PYTORCH_ENABLE_MPS_FALLBACK"] == "1"
    assert all(choice["reason"] for choice in plan["choices"])
    assert not list(envkit.folder.iterdir())


def test_a_mistyped_target_writes_no_starter(envkit):
    assert "Did you mean 'linux-cuda'" in envkit("create", "--target", "linux-cdua", code=2).err
    assert not list(envkit.folder.iterdir())


@x86_linux_only
def test_in_ci_a_declared_target_does_not_fall_back(small):
    small.ask_for_next(more="torch")
    assert "source: conda-forge" in small("create", env={"CI": "true"}, code=1).err
    assert not small.lock_path.exists()


@pytest.fixture
def with_gpu(tmp_path):
    """Variables under which nvidia-smi prints a row."""

    def environ(project, row, also=()):
        for name, text in {"nvidia-smi": f"echo '{row}'" if row else None, **dict.fromkeys(also, "")}.items():
            if text is not None:
                (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
                (tmp_path / name).chmod(0o755)
        return {"PATH": f"{tmp_path}:{project.environ['PATH']}"}

    return environ


@x86_linux_only
def test_a_lock_that_this_gpu_cannot_run_is_refused_before_any_download(small, with_gpu):
    small.pypi.add_torch("2.16.0")
    small.ask_for_next(more="torch")
    small("lock", "--target", "linux-cuda")
    old_card = with_gpu(small, "NVIDIA GeForce GTX 1080 Ti, 535.183.01, 6.1")
    err = small("create", "--target", "linux-cuda", env=old_card, code=3).err
    assert "needs NVIDIA driver 580 or later, not 535.183.01 and has no kernels for sm_61" in err
    assert '{base: linux-cuda, driver: "535.183.01", gpu: sm_61}' in err
    assert not small.channel.asked("tool-")
    small("create", "--target", "linux-cuda", "--no-verify", env=old_card)
    assert small("run", "python", "-c", "import torch; print(torch.__version__)").out == "2.16.0\n"


@pytest.mark.parametrize(
    ("declared", "row", "expected"),
    [
        ("[linux-cpu, linux-cuda-nightly, linux-cuda, m1]", "NVIDIA H100, 580.95.05, 9.0", "linux-cuda"),
        ("[linux-cuda, linux-cpu]", None, "linux-cpu"),
        ("{linux-cuda: , old: {base: linux-cuda, gpu: sm_70}}", "Tesla V100, 580.95.05, 7.0", "old"),
        ("[m1]", "NVIDIA H100, 580.95.05, 9.0", "linux-cuda"),
        ("[m1]", "Tesla V100, 535.183.01, 7.0", "linux-cu126"),
    ],
)
@x86_linux_only
def test_with_no_target_named_the_machine_decides(envkit, with_gpu, declared, row, expected):
    envkit.write(f"dependencies: [python=3.12, pip: [torch]]\nenvkit:\n  targets: {declared}\n")
    assert envkit("create", "--dry-run", "--json", env=with_gpu(envkit, row)).json["target"] == expected


@x86_linux_only
def test_cpuonly_outranks_the_gpu_and_gives_way_to_a_named_target(envkit, with_gpu):
    envkit.write("dependencies: [pytorch, cpuonly]\n")
    card = with_gpu(envkit, "NVIDIA H100, 580.95.05, 9.0")
    assert envkit("create", "--dry-run", "--json", env=card).json["target"] == "linux-cpu"
    assert (
        envkit("create", "--dry-run", "--json", "-t", "linux-cuda", env=card).json["torch"]["variant"]
        == "cu132"
    )


@x86_linux_only
def test_a_login_node_is_warned_of_before_a_cpu_target_is_derived(envkit, with_gpu):
    envkit.write("dependencies: [pytorch]\n")
    assert "login node" in envkit("create", "--dry-run", env=with_gpu(envkit, None, also=["sbatch"])).err
    no_scheduler = {"PATH": str(envkit.folder)}
    assert "login node" not in envkit("create", "--dry-run", env=no_scheduler).err


def test_a_file_that_is_no_lock_is_named_as_it_was_given(envkit):
    envkit.write("dependencies: [python]\n", "wrong.yml")
    assert envkit("create", "--lockfile", "wrong.yml", code=2).err.startswith("error: wrong.yml ")
