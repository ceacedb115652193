"""Locks from before format 3 install as they did, and the release refuses only a lock with build tools."""

import pytest
from support.compiling import CompilingProject, linux_only
from support.small_project import SmallProject

pytestmark = linux_only


@pytest.fixture
def project(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as small:
        yield CompilingProject(small)


def test_a_lock_of_the_release_builds_with_the_machines_tools(project, last_release, tmp_path):
    project.ask_for("torch==2.16.0", "kernels")
    project.small.with_program(last_release)("lock")
    before = project.lock_path.read_bytes()
    machine = {"CUDA_HOME": str(tmp_path / "cuda"), "CXX": "echo"}
    hint = project.create(env=machine, code=1).err
    nvcc = tmp_path / "cuda" / "bin" / "nvcc"
    nvcc.parent.mkdir(parents=True)
    nvcc.write_text("#!/bin/sh\necho its own, release 13.1\n")
    nvcc.chmod(0o755)
    project.create(env=machine)
    assert project.builds[0]["nvcc"].startswith("its own")
    assert project.lock_path.read_bytes() == before

    project.small(*hint.split("`")[1].split()[1:])
    assert "cuda-nvcc-impl" in project.lock_path.read_text()


def test_the_release_reads_every_lock_that_has_no_build_tools(project, last_release):
    release = project.small.with_program(last_release)
    project.ask_for("torch==2.14.1")
    project.small("lock")
    release("lock", "--check")
    project.ask_for("torch==2.14.1", "kernels")
    project.small("lock")
    assert "newer envkit" in release("list", "--target", "gpu", code=2).err
