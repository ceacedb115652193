"""The workflows' shell steps, run as written."""

import json
import shutil
from dataclasses import replace

from ci.runner import Runner
from packaging_.distribution import commit_all, git, release, uv_variables
from support.small_project import SmallProject
from support.wheels import Wheel

from envkit.lock.reader import read_lock
from envkit.lock.writer import write_lock
from envkit.workspace.project import Project

ODD_FOLDER = "a $(touch odd) [1]"
TORCH = "dependencies: [python=3.12, {pip: [torch]}]\nenvkit:\n  targets:\n"


def publish(envkit, tmp_path, shared_dir, *words):
    """Commit the project with its workflows and envkit's wheel, and return a runner for its remote."""
    wheel = release(shared_dir)[1]
    shutil.copy(wheel, envkit.folder)
    git(envkit.folder, "init", "--initial-branch=main")
    envkit("ci", "github", "--envkit", f"./{wheel.name}", *words)
    commit_all(envkit.folder)
    origin = tmp_path / "origin.git"
    git(tmp_path, "clone", "--bare", envkit.folder, origin)
    git(envkit.folder, "remote", "add", "origin", origin)
    return Runner(tmp_path / "runner", origin, envkit.environ | uv_variables(shared_dir))


def passed(job):
    assert job.failed_step is None, job.log
    return job


def matrix_of(plan):
    return json.loads(passed(plan).outputs["matrix"])["include"]


def test_a_pull_request_trains_each_lock_and_never_passes_a_gpu_on_the_cpu(envkit, tmp_path, shared_dir):
    envkit.write(TORCH + "    linux-cpu: {source: conda-forge}\n")
    envkit("lock")
    lock = read_lock(envkit.folder / "lockfiles" / "linux-cpu.conda-lock.yml")
    shutil.rmtree(envkit.folder / "lockfiles")
    targets = "    linux-cuda:\n    own: {base: linux-cuda, runner: [self-hosted]}\n"
    project = Project(envkit.write(TORCH + targets))
    # CUDA's real packages take 6 GB, so these CUDA targets hold the CPU's.
    for target in project.targets():
        write_lock(project.lock_path(target.name), replace(lock, target=target))
    runner = publish(envkit, tmp_path, shared_dir)

    hosted, own = matrix_of(runner.job("envkit-check.yml", "plan"))
    job = passed(runner.job("envkit-check.yml", "prove", hosted))
    assert job.name == "linux-cuda on cpu only (cuda not proved)"
    assert job.summary.startswith(f"## `{job.name}`")
    assert "| pass | cnn.gradients |" in job.summary
    assert "Proved only the CPU, not cuda" in job.summary
    assert job.cache_key.endswith(lock.digest)

    job = runner.job("envkit-check.yml", "prove", own)
    assert (job.name, job.failed_step, job.cache_key) == ("own on cuda", "Train", None)
    assert "| Result |" in job.summary

    envkit.write(TORCH.replace("[torch]", "[torch, tqdm]") + targets)
    commit_all(envkit.folder)
    git(envkit.folder, "push", "origin", "main")
    job = runner.job("envkit-check.yml", "plan")
    assert job.failed_step == "Check the locks"
    assert "tqdm was added" in job.log


def test_the_schedule_proposes_only_the_locks_that_changed_and_passed(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as envkit:
        envkit.pypi.add(Wheel("demo", "1"))
        envkit.write("import os\nassert not os.getenv('BAD')\n", f"{ODD_FOLDER}/ok.py")
        manifest = envkit.write(
            """\
dependencies: [python=3.12]
envkit:
  verify: [ok.py]
  tasks: {test: python -c "import os; assert not os.getenv('FAILS')"}
  targets:
    good: {base: linux-cpu, dependencies: [pip: [demo]]}
    broken: {base: linux-cpu, dependencies: [pip: [demo]], variables: {BAD: "1"}}
    same: {base: linux-cpu}
    failing: {base: linux-cpu, dependencies: [pip: [demo]], variables: {FAILS: "1"}}
""",
            f"{ODD_FOLDER}/environment.yml",
        )
        envkit("lock", "--file", manifest)
        envkit.environ["ENVKIT_ENVS_DIR"] = str(tmp_path / "envs")  # conda's packages cannot live under a $
        runner = publish(envkit, tmp_path, shared_dir, "--file", manifest, "--task", "test")
        workflow, branch = "envkit-a-touch-odd-1-update.yml", "envkit-a-touch-odd-1/update-locks"

        def propose(rebuild):
            return runner.job(workflow, "propose", needs={"rebuild": {"result": rebuild}})

        assert "No lock both changed and passed" in passed(propose("success")).summary
        assert runner.pull_request is None

        envkit.pypi.add(Wheel("demo", "2"))
        jobs = [runner.job(workflow, "rebuild", entry) for entry in matrix_of(runner.job(workflow, "plan"))]
        assert [job.failed_step for job in jobs] == [None, "Train", None, "Run the task"], "".join(
            job.log for job in jobs
        )

    passed(propose("failure"))
    changed = git(runner.origin, "diff", "--name-only", "main", branch)
    assert changed == f"{ODD_FOLDER}/lockfiles/good.conda-lock.yml"
    opened = runner.pull_request
    assert opened["words"][:6] == ["pr", "create", "--base", "main", "--head", branch]
    assert opened["token"] == "default-token"
    for text in (
        "- `good on cpu`",
        "| demo | pip | changed | 1 | 2 |",
        "Other targets failed",
        "do not start",
    ):
        assert text in opened["body"]
    assert not list(runner.folder.rglob("odd"))

    runner.secrets["ENVKIT_TOKEN"] = "own-token"
    with (runner.artifacts / "passed-good" / "good.md").open("a") as diff:
        diff.write("| a | long | list | of | changes |\n" * 3000)
    passed(propose("success"))
    edited = runner.pull_request
    assert (edited["words"][:3], edited["token"]) == (["pr", "edit", "7"], "own-token")
    assert "do not start" not in edited["body"]
    assert "failed" not in edited["body"]
    assert len(edited["body"]) < 65_536

    git(tmp_path, "clone", "--branch", branch, runner.origin, "clone")
    git(tmp_path / "clone", "commit", "--allow-empty", "--message=A person's work")
    git(tmp_path / "clone", "push")
    assert "Merge or close it" in propose("success").log
    assert git(runner.origin, "log", "-1", "--format=%s", branch) == "A person's work"
