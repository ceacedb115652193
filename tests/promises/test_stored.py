"""What an earlier release stored opens whole: nothing is rewritten, and nothing is installed again."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.cli import Envkit
from support.small_project import SmallProject
from support.sources import project as source_project
from support.sources import project_of, save
from support.system import ENVKIT_WITHOUT_LINKS, TARGET
from support.torch_forks import write_wrapper
from support.upstream import Upstream
from support.wheels import Wheel

PROOF_FILES = ("conda-meta/envkit/report.json", "conda-meta/envkit/proofs/")
KERNEL = "import os\nprint(*map(os.getenv, ['STAGE', 'HF_TOKEN', 'DATA']))\n"
SETTINGS = """\
  groups: {dev: [pip: [linter]]}
  run-variables: {DATA: $PLACE/data}
variables: {STAGE: test, HF_TOKEN: hf_abcdefghijklmnop}
"""
UV_LOCK = """\
version = 1

[[package]]
name = "numpy"
version = "1.26.4"
source = { registry = "https://index.invalid/simple" }
"""


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(now[key], then[key]) for key in then}
    return now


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
def project(for_released, released):
    """The release made two generations with their reports, a lock, and a pack."""
    old = for_released.with_program(released)
    old.upgrade()
    shutil.copy(old.lock_path, old.folder / "first.yml")
    old.upgrade()
    old("pack", "--output", "old.pack.tar")
    return for_released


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
        upstream.pypi.has_upload_times = True  # the first release cannot lock without them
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
        upstream.envkit.with_program(released)("lock")
        before, asked = files_in(upstream.envkit.folder), upstream.requests()
        upstream.envkit("lock", "--check")
        upstream.envkit("lock")
        assert (files_in(upstream.envkit.folder), upstream.requests()) == (before, asked)


def test_a_bench_run_of_the_release_is_compared_as_it_was(envkit, released, torch_python, tmp_path):
    old = envkit.with_program(released)
    small = ("--model-name", "squeezenet1_1", "--image-size", 32, "--batch-size", 4, "--steps", 1)
    # Behind a script, since the release would refuse the newer lock of the environment itself.
    python = write_wrapper(tmp_path / "bin" / "python", torch_python)
    old("bench", "vision", "--python", python, "--device", "cpu", *small, "--output", "runs")
    before = files_in(envkit.folder)
    (then,), (now,) = (each("bench", "compare", "runs", "--json").json["runs"] for each in (old, envkit))
    assert without_new_fields(now, then) == then
    assert "squeezenet1_1" in envkit("bench", "compare", "runs").out
    assert files_in(envkit.folder) == before


@pytest.fixture
def small(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as today:
        yield today


def test_variables_groups_scripts_proofs_and_a_kernel_of_the_last_release(small, last_release, tmp_path):
    small.pypi.add(Wheel("ipykernel", files={"ipykernel/__init__.py": "", "ipykernel_launcher.py": KERNEL}))
    small.pypi.add(Wheel("linter"))
    wheel = Wheel(
        "lab", "1", files={"lab.py": "def main():\n    print('trained')\n"}, scripts={"train": "lab:main"}
    )
    lab = project_of(wheel)
    lab["pyproject.toml"] += '[project]\nname = "lab"\nversion = "1"\nscripts = {train = "lab:main"}\n'
    save(lab, small.folder / "lab")
    small.ask_for_next("ipykernel, -e ./lab", SETTINGS)
    small.environ |= {"JUPYTER_DATA_DIR": str(tmp_path / "jupyter"), "PLACE": "/first"}
    old = small.with_program(last_release)
    old("create", "--no-group", "dev")
    kernel = Path(old("kernel", "--json").json["path"])
    (then,) = old("status", "--json").json["targets"]
    before = files_in(small.folder)
    small.environ["PLACE"] = "/second"

    (now,) = small("status", "--deep", "--json").json["targets"]
    assert (now["lock"], now["environment"], now["drift"]) == ("fresh", "current", [])
    assert now["proof"]["summary"] == then["proof"]["summary"]
    assert small("run", "--locked", "train").text == "trained\n"
    small("run", "python", "-c", "import linter", code=1)
    assert not small("create", "--no-group", "dev", "--json").json["installed"]
    assert files_in(small.folder, PROOF_FILES).items() <= before.items()

    # After an upgrade in place, the Python that the kernel names holds today's envkit.
    command = json.loads((kernel / "kernel.json").read_bytes())["argv"]
    said = subprocess.check_output([sys.executable, *command[1:]], env=small.environ, text=True)
    assert said == "test hf_abcdefghijklmnop /second/data\n"
    small("kernel", "--remove")
    assert not kernel.exists()


def test_the_files_that_stand_for_links_in_the_last_release(small, last_release, tmp_path):
    small.environ |= {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    old = small.with_program((last_release[0], "-c", ENVKIT_WITHOUT_LINKS))
    old.upgrade()
    old.upgrade()
    assert (small.folder / ".envkit" / TARGET).is_file()

    today = small.with_program((sys.executable, "-c", ENVKIT_WITHOUT_LINKS))
    assert today("run", "--locked", "demo").text == "2\n"
    today("status", "--deep")
    today("rollback")
    assert today.running_version() == 1


def test_pins_that_the_last_release_imported_decide_the_first_lock(upstream, last_release):
    upstream.envkit.write(
        '[project]\nname = "lab"\nversion = "1"\ndependencies = ["numpy"]\n', "pyproject.toml"
    )
    upstream.envkit.write(UV_LOCK, "uv.lock")
    upstream.envkit.with_program(last_release)("init", "--from", ".", "--target", "m1")
    (upstream.envkit.folder / "uv.lock").unlink()
    assert (upstream.envkit.folder / "lockfiles" / "imported.json").exists()

    upstream.envkit("lock")

    assert upstream.versions("m1")["numpy"] == "1.26.4"


def test_the_last_releases_cache_installs_with_no_network(small, last_release, tmp_path):
    small.environ["ENVKIT_CACHE_DIR"] = str(tmp_path / "old-cache")
    small.with_program(last_release).upgrade()
    shutil.rmtree(small.folder / ".envkit")
    small.pypi.stop()
    small.channel.stop()

    small("create", "--locked", "--offline")

    assert small.running_version() == 1
