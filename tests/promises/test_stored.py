"""What the first release stored opens whole: nothing is rewritten, and nothing is installed again."""

import copy
import json
import shlex
import shutil

import pytest
from support.cli import Envkit
from support.small_project import SmallProject
from support.sources import project as source_project
from support.sources import save
from support.upstream import Upstream

PROOF_FILES = ("conda-meta/envkit/report.json", "conda-meta/envkit/proofs/")


def with_program(envkit, program):
    other = copy.copy(envkit)
    other.program = program
    return other


def files_in(folder, except_for=()):
    """A file that was replaced by an equal one differs too."""
    found = {
        path.relative_to(folder).as_posix(): path.lstat() for path in folder.rglob("*") if path.is_file()
    }
    # Python writes bytecode as it runs, and empty .lock files are only held.
    return {
        name: (status.st_ino, status.st_size, status.st_mtime_ns)
        for name, status in found.items()
        if not any(part in name for part in ("__pycache__", *except_for))
        and not (name.endswith(".lock") and status.st_size == 0)
    }


@pytest.fixture
def project(tmp_path, shared_dir, released):
    """The release made two generations with their reports, a lock, and a pack."""
    with SmallProject(tmp_path / "small", shared_dir) as today:
        today.pypi.has_upload_times = True  # the release cannot lock without them
        old = with_program(today, released)
        old.upgrade()
        shutil.copy(old.lock_path, old.folder / "first.yml")
        old.upgrade()
        old("pack", "--output", "old.pack.tar")
        yield today


def test_a_project_of_the_release_opens_and_stays_as_it_is(project, tmp_path):
    before, generations = files_in(project.folder), project.generations()
    stored = files_in(project.folder, PROOF_FILES)
    report = json.loads((project.link / PROOF_FILES[0]).read_bytes())
    lock, second = project.lock_path.read_bytes(), project.link.resolve()
    assert len(generations) == 2
    project.pypi.requests.clear()
    project.channel.requests.clear()

    project("lock", "--check")
    project("lock")
    (status,) = project("status", "--deep", "--json").json["targets"]
    assert (status["lock"], status["environment"], status["drift"]) == ("fresh", "current", [])
    assert status["proof"]["summary"] == report["summary"]
    assert project("run", "demo").out == "2\n"
    changes = project("diff", "first.yml", project.lock_path).out
    assert "demo" in changes
    assert "tool" in changes
    assert files_in(project.folder) == before

    project("create")
    project("create", "--locked")
    assert files_in(project.folder, PROOF_FILES) == stored

    installed = files_in(project.folder / ".envkit" / ".g", PROOF_FILES)
    project("rollback")
    assert project.running_version() == 1
    assert project.lock_path.read_bytes() == (project.folder / "first.yml").read_bytes()
    project("rollback")
    assert (project.link.resolve(), project.lock_path.read_bytes()) == (second, lock)
    assert files_in(project.folder / ".envkit" / ".g", PROOF_FILES) == installed

    elsewhere = Envkit(tmp_path / "small" / "elsewhere", tmp_path / "small" / "empty-cache")
    elsewhere("create", "--from-pack", project.folder / "old.pack.tar", "--offline")
    assert elsewhere("run", "demo").out == "2\n"
    assert (elsewhere.folder / "lockfiles" / project.lock_path.name).read_bytes() == lock
    assert files_in(project.folder)["old.pack.tar"] == before["old.pack.tar"]
    assert project.pypi.requests + project.channel.requests == []


def test_locks_with_torch_and_a_local_project_stay_fresh(tmp_path, released):
    with Upstream(tmp_path) as upstream:
        upstream.pypi.has_upload_times = True  # the release cannot lock without them
        files = source_project("lab", requires=["numpy"])
        files["pyproject.toml"] += '[tool.setuptools.dynamic]\ndependencies = {file = "needs.in"}\n'
        save(files | {"needs.in": "numpy\n"}, upstream.envkit.folder / "lab")
        upstream.conda.add("tool", "1.02")
        upstream.manifest(
            ["torch<2.16", "torchvision", "-e ./lab"],
            ["python>=3.12.*,<3.13", "tool=1.02"],
            targets=["linux-cuda", "m1"],
            portable=True,
        )
        with_program(upstream.envkit, released)("lock")
        before, asked = files_in(upstream.envkit.folder), upstream.requests()
        upstream.envkit("lock", "--check")
        upstream.envkit("lock")
        assert (files_in(upstream.envkit.folder), upstream.requests()) == (before, asked)


def test_a_bench_run_of_the_release_is_compared_as_it_was(envkit, released, torch_python):
    old = with_program(envkit, released)
    small = ("--model-name", "squeezenet1_1", "--image-size", 32, "--batch-size", 4, "--steps", 1)
    # Behind a script, since the release would refuse the newer lock of the environment itself.
    python = envkit.write(f'#!/bin/sh\nexec {shlex.quote(str(torch_python))} "$@"\n', "bin/python")
    python.chmod(0o755)
    old("bench", "vision", "--python", python, "--device", "cpu", *small, "--output", "runs")
    before = files_in(envkit.folder)
    (then,), (now,) = (each("bench", "compare", "runs", "--json").json["runs"] for each in (old, envkit))
    assert {key: now[key] for key in then} == then
    assert "squeezenet1_1" in envkit("bench", "compare", "runs").out
    assert files_in(envkit.folder) == before
