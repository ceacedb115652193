"""A source package is built once, with tools from the lock that stay out of the environment."""

import os
import shutil
import tarfile

import pytest
from support import sources
from support.cli import Envkit
from support.compiling import CompilingProject, linux_only

from envkit import cache_layout
from envkit.lock.reader import read_lock

pytestmark = linux_only


@pytest.fixture
def project(small):
    return CompilingProject(small)


def test_the_locks_tools_build_it_once_for_each_torch_and_gpu(project):
    project.ask_for("torch==2.16.0", "kernels", "graphs==1.0", portable=True)
    project.create()
    assert project.builds == [
        {
            "nvcc": "nvcc 13.2 -gencode=arch=compute_90,code=sm_90\n",
            "cxx": "conda g++\n",
            "files": ["cublas.h", "cuda.h", "libcublas.so", "libcublas.so.13"],
            "specs": ["%{!static:}"],
            "fast": None,
            "force": "TRUE",
        }
    ]
    assert "127.0.0.1" not in project.lock_path.read_text()
    assert not (project.small.folder / ".envkit" / "gpu" / "bin" / "nvcc").exists()
    assert not list(project.small.cache.glob(".tools-*"))

    project.ask_for("torch==2.16.0", "kernels", "graphs==2.0")
    assert "build tools" not in project.create().err
    project.ask_for("torch==2.16.0", "kernels", gpu="sm_86")
    project.create()
    project.ask_for("torch==2.14.1", "kernels", gpu="sm_86")
    project.create()
    assert [build["nvcc"].split()[1::] for build in project.builds[1:]] == [
        [cuda, "-gencode=arch=compute_80,code=sm_80"] for cuda in ("13.2", "13.0")
    ]


def test_only_a_variable_that_the_build_reads_makes_it_build_again(project):
    for variables, builds in (({}, 1), ({"STAGE": "test", "MAX_JOBS": "1"}, 1), ({"FAST": "1"}, 2)):
        project.ask_for("torch==2.16.0", "kernels", variables=variables)
        project.create()
        assert len(project.builds) == builds
    assert project.builds[-1]["fast"] == "1"


def test_the_manifest_can_name_the_sites_toolkit(project, tmp_path):
    nvcc = tmp_path / "cuda" / "bin" / "nvcc"
    nvcc.parent.mkdir(parents=True)
    nvcc.write_text("#!/bin/sh\necho the site has release 13.1\n")
    nvcc.chmod(0o755)
    project.ask_for("torch==2.16.0", "kernels", variables={"CUDA_HOME": str(nvcc.parents[1]), "CXX": "echo"})
    assert "build tools" not in project.create().err
    assert project.builds[0]["nvcc"].startswith("the site")


def test_a_local_extension_is_built_again_only_if_it_may_have_changed(project):
    folder = project.small.folder / "kernels"
    edits = [("", 1), ("", 1), ("// faster", 2), ('#include "../common.h"', 3), ('#include "../common.h"', 4)]
    for number, (code, builds) in enumerate(edits):
        sources.save(project.files | {"kernel.cu": code}, folder)
        project.ask_for("torch==2.16.0", "./kernels", f"graphs=={1 + number % 2}.0")
        project.create()
        assert len(project.builds) == builds


def test_offline_the_tools_are_needed_only_to_build(project):
    small = project.small
    project.ask_for("torch==2.16.0", "kernels")
    project.create()
    small("clean", "--keep-days", "0")
    shutil.rmtree(small.cache / cache_layout.BUILT_WHEELS)
    project.create("--repair", "--offline")
    for tool in read_lock(project.lock_path).build_tools:
        shutil.rmtree(small.cache / cache_layout.DOWNLOADS / tool.sha256)
    project.create("--repair", "--offline")
    assert len(project.builds) == 2
    shutil.rmtree(small.cache / cache_layout.BUILT_WHEELS)
    assert "cuda-nvcc-impl-13.2.88" in project.create("--repair", "--offline", code=1).err


@pytest.mark.parametrize("builds_here", [True, False])
def test_a_pack_holds_the_wheel_or_else_the_tools(project, tmp_path, builds_here):
    project.ask_for("torch==2.16.0", "kernels")
    if not builds_here:
        project.log.mkdir()  # the build fails, since it cannot write its record
    pack = tmp_path / "gpu.tar"
    project.small("pack", "--target", "gpu", "--allow-unbuilt", "--output", pack)
    with tarfile.open(pack) as archive:
        assert any("nvcc" in name for name in archive.getnames()) != builds_here
    if not builds_here:
        project.log.rmdir()
    remote = Envkit(tmp_path / "remote", tmp_path / "remote-cache")
    remote("create", "--from-pack", pack, "--no-verify", "--offline")
    assert len(project.builds) == 1
    exported = project.small("export", "--target", "gpu", "--format", "conda-lock")
    assert "nvcc" not in exported.out
    assert "the compilers that build kernels" in exported.err


def test_triton_gets_a_gcc_only_where_the_node_has_none(project, tmp_path):
    project.ask_for("torch==2.14.1")
    project.create()
    programs = tmp_path / "programs"
    programs.mkdir()
    node = {"PATH": str(programs)}
    assert project.small("run", "gcc", env=node).out == "conda gcc\n"
    (programs / "gcc").write_text("#!/bin/sh\necho its own\n")
    (programs / "gcc").chmod(0o755)
    assert project.small("run", "gcc", env=node).out == "its own\n"


def test_a_package_that_compiles_as_it_runs_has_a_toolkit(project):
    project.ask_for("torch==2.14.1", "deepspeed")
    project.create()
    script = '"$CUDA_HOME/bin/nvcc"; "$CXX"; ls "$CUDA_HOME/include"'
    printed = project.small("run", "sh", "-c", script, env={"CUDA_HOME": os.devnull}).out
    assert printed.splitlines() == ["nvcc 13.0", "conda g++", "cublas.h", "cuda.h"]
