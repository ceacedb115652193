import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from packaging_.distribution import run
from support.cli import REPOSITORY
from support.tools import conda_tool

SPEC = "git+https://git.example/envkit@" + "a" * 40
MANIFEST = "dependencies: [python=3.12]\nenvkit:\n  targets: [linux-cpu, m1]\n"


@pytest.fixture
def workflows(envkit):
    (envkit.folder / ".git").mkdir()
    envkit.write(MANIFEST)
    return envkit.folder / ".github" / "workflows"


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in sorted(folder.iterdir())}


def test_this_repository_uses_the_workflows_that_envkit_writes(envkit, workflows):
    shutil.copy(REPOSITORY / "environment.yml", envkit.folder)
    assert "ENVKIT_TOKEN" in envkit("ci", "github", "--envkit", ".").out
    assert list(contents(workflows)) == ["envkit-check.yml", "envkit-update.yml"]
    committed = contents(REPOSITORY / ".github" / "workflows")
    assert contents(workflows).items() <= committed.items(), "run `envkit ci github`"


def test_the_workflows_pass_actionlint_and_zizmor(envkit, workflows, shared_dir):
    envkit("ci", "github", "--envkit", SPEC)
    envkit("ci", "github", "--envkit", SPEC, "--file", envkit.write(MANIFEST, "it's $(odd) #é/env.yml"))
    shutil.copy(REPOSITORY / ".github" / "workflows" / "tests.yml", workflows)
    files = sorted(workflows.iterdir())
    assert len(files) == 5
    run(conda_tool(shared_dir, "actionlint"), "-shellcheck", conda_tool(shared_dir, "shellcheck"), *files)
    run(conda_tool(shared_dir, "zizmor"), "--offline", "--strict-collection", "--persona=auditor", *files)


def test_only_the_last_job_may_write_and_no_shell_line_holds_an_expression(envkit, workflows):
    envkit("ci", "github", "--envkit", SPEC)
    for document in map(yaml.safe_load, contents(workflows).values()):
        assert document["permissions"] == {}
        for name, job in document["jobs"].items():
            scripts = "".join(step.get("run", "") for step in job["steps"])
            assert "${{" not in scripts
            assert SPEC not in scripts
            if name == "propose":
                assert "envkit " not in scripts
            else:
                assert job["permissions"] == {"contents": "read"}
                assert "secrets." not in str(job)


def test_writing_again_keeps_the_pin_and_accepts_windows_line_ends(envkit, workflows):
    envkit("ci", "github", "--envkit", SPEC)
    for path in workflows.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert envkit("ci", "github").out.count(": unchanged") == 2
    moved = envkit("ci", "github", "--envkit", "git+https://git.example/envkit@main")
    assert "names no commit" in moved.err
    assert all("envkit@main" in text for text in contents(workflows).values())


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda text: text.replace("23 4", "0 9"), "has been edited"),
        (lambda text: "name: mine\n", "did not write it"),
        (lambda text: text.replace("Format 1", "Format 2"), "newer envkit"),
    ],
)
def test_a_users_workflow_is_replaced_only_by_force(envkit, workflows, change, why):
    envkit("ci", "github", "--envkit", SPEC)
    path = workflows / "envkit-update.yml"
    path.write_text(change(path.read_text()))
    before = contents(workflows)
    assert why in envkit("ci", "github", "--envkit", ".", code=1).err
    assert contents(workflows) == before
    envkit("ci", "github", "--envkit", ".", "--force")
    assert "23 4" in path.read_text()


def test_one_manifest_does_not_take_over_the_workflows_of_another(envkit, workflows):
    envkit("ci", "github", "--envkit", SPEC)
    other = envkit.write(MANIFEST, "other.yml")
    assert "belongs to environment.yml" in envkit("ci", "github", "--file", other, code=1).err


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ("envkit", "unrelated project"),
        ("git+https://me:hunter22@git.example/envkit", "credentials"),
        ("/opt/envkit", "this machine's files"),
        ("git+file:///opt/envkit", "this machine's files"),
        ("./absent", "no such thing"),
        ("..", "no such thing"),
        ("https://git.example/${{ github.token }}.whl", "as an expression"),
        ("https://git.example/a.whl\njobs: {}", "line break"),
    ],
)
def test_a_source_that_a_runner_cannot_or_should_not_use_is_refused(envkit, workflows, spec, why):
    error = envkit("ci", "github", "--envkit", spec, code=2).err
    assert why in error
    assert "hunter22" not in error
    assert not workflows.exists()


def test_the_default_source_is_the_commit_that_envkit_came_from(envkit, workflows, tmp_path):
    record = tmp_path / "site" / "envkit_torch-1.dist-info"
    record.mkdir(parents=True)
    env = {"PYTHONPATH": os.pathsep.join([str(record.parent), str(REPOSITORY)])}
    Path(record, "direct_url.json").write_text(json.dumps({"url": REPOSITORY.as_uri(), "dir_info": {}}))
    assert "--envkit" in envkit("ci", "github", env=env, code=2).err
    origin = {"url": "https://git.example/envkit", "vcs_info": {"vcs": "git", "commit_id": "a" * 40}}
    Path(record, "direct_url.json").write_text(json.dumps(origin))
    envkit("ci", "github", env=env)
    assert yaml.safe_load(contents(workflows)["envkit-check.yml"])["env"]["ENVKIT_SPEC"] == SPEC


def test_a_private_channels_variable_is_pointed_out(envkit, workflows):
    envkit.write("channels: ['https://conda.example/t/${LAB_TOKEN}/lab']\n" + MANIFEST)
    assert "need LAB_TOKEN" in envkit("ci", "github", "--envkit", SPEC).err


def test_outside_a_repository_there_is_nowhere_to_write(envkit):
    envkit.write(MANIFEST)
    assert "git init" in envkit("ci", "github", "--envkit", SPEC, code=2).err


def test_a_short_commit_is_a_commit(envkit, workflows):
    assert "no commit" not in envkit("ci", "github", "--envkit", SPEC[:-33]).err


def test_the_task_is_checked_and_kept_until_it_is_cleared(envkit, workflows):
    envkit.write(MANIFEST + "  tasks: {test: pytest -q}\n")
    assert "Did you mean 'test'" in envkit("ci", "github", "--envkit", SPEC, "--task", "tset", code=2).err
    for words, task in ((["--envkit", SPEC, "--task", "test"], "test"), ([], "test"), (["--task", ""], "")):
        envkit("ci", "github", *words)
        assert [yaml.safe_load(text)["env"]["TASK"] for text in contents(workflows).values()] == [task] * 2


def test_the_image_is_built_on_a_runner_that_can_install_its_target(envkit, workflows):
    envkit.write('dependencies: [python]\nenvkit:\n  targets: {new: {base: linux-arm-cpu, glibc: "2.41"}}\n')
    envkit("ci", "github", "--envkit", SPEC, "--image", "ghcr.io/lab/train")
    workflow = yaml.safe_load(contents(workflows)["envkit-image.yml"])
    assert workflow["jobs"]["image"]["runs-on"] == "ubuntu-26.04-arm"


def test_a_workflow_builds_and_pushes_the_image(envkit, workflows, shared_dir):
    envkit("ci", "github", "--envkit", SPEC, "--image", "ghcr.io/lab/train:v1", code=2)
    envkit("ci", "github", "--envkit", SPEC, "--image", "ghcr.io/lab/train")
    before, path = contents(workflows), workflows / "envkit-image.yml"
    variables = yaml.safe_load(before[path.name])["env"]
    assert (variables["IMAGE"], variables["IMAGE_TARGET"]) == ("ghcr.io/lab/train", "linux-cpu")
    envkit("ci", "github")
    assert contents(workflows) == before
    run(conda_tool(shared_dir, "actionlint"), "-shellcheck", conda_tool(shared_dir, "shellcheck"), path)
    run(conda_tool(shared_dir, "zizmor"), "--offline", "--strict-collection", path)
