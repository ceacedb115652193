"""Real torch trains from both kinds of image, under the programs that clusters and registries use."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import slurm
from support.cli import Envkit
from support.tools import conda_tool

pytestmark = pytest.mark.exhaustive
MANIFEST = """\
channels: [conda-forge]
dependencies: [python={python}, pytorch]
envkit:
  targets:
    linux-cpu: {{source: conda-forge}}
"""
TRAIN = """\
import torch
weight = torch.zeros(1, requires_grad=True)
optimizer = torch.optim.SGD([weight], 0.25)
for _ in range(30):
    optimizer.zero_grad()
    ((weight - 3) ** 2).backward()
    optimizer.step()
print(f"{weight.item():.0f} {torch.__file__.split('/')[1]}\\n", end="")
"""


@pytest.fixture
def project(tmp_path, shared_dir):
    project = Envkit(tmp_path / "project", shared_dir / "cache")
    project.write(TRAIN, "train.py")
    yield project
    shutil.rmtree(tmp_path, ignore_errors=True)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_job_trains_from_one_file_under_slurm_and_torchrun(project):
    if not slurm.IS_INSTALLED:
        pytest.skip("Slurm is not installed")
    project.write(MANIFEST.format(python="3.12"))
    project("image", "--format", "squashfs")
    image = ("--image", "linux-cpu.sqfs")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, slurm.cluster(Path(folder)) as variables:
        job = {"env": project.environ | variables, "cwd": project.folder}
        assert run("srun", "-N2", *project.command("run", *image, "train.py"), **job) == "3 envkit\n" * 2
        verify = project.command("verify", *image, "--distributed", "--json", "--skip-import", "*")
        assert json.loads(run("srun", "-N2", *verify, **job))["proved"]
    torchrun = ("torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", "train.py")
    assert project("run", *image, *torchrun).out.count("3 envkit") == 2


def test_other_tools_take_the_container_and_it_proves_itself(
    project, base, registry, apptainer, shared_dir, tmp_path
):
    project.write(MANIFEST.format(python="3.10"))  # which is too old for envkit itself
    name = f"{registry}/lab/train:v1"
    pushed = project("image", "--format", "oci", "--base", base, "--push", name, "--json").json
    skopeo, pulled = conda_tool(shared_dir, "skopeo"), tmp_path / "pulled"
    run(skopeo, "--insecure-policy", "copy", "--src-tls-verify=false", f"docker://{name}", f"oci:{pulled}:v1")
    assert json.loads(run(skopeo, "inspect", f"oci:{pulled}:v1"))["Digest"] == pushed["digest"]

    environ = os.environ | apptainer | {"APPTAINER_CACHEDIR": str(tmp_path / "apptainer")}
    run("apptainer", "build", "--sandbox", tmp_path / "box", f"oci:{pulled}", env=environ)
    assert (
        run("apptainer", "run", tmp_path / "box", "python", "/project/train.py", env=environ) == "3 envkit\n"
    )

    if not shutil.which("umoci"):
        pytest.skip("umoci is not installed; as root on Debian, scripts/test.sh --all installs it")
    run("umoci", "unpack", "--rootless", "--image", f"{pulled}:v1", tmp_path / "bundle")
    process = json.loads((tmp_path / "bundle" / "config.json").read_bytes())["process"]
    container = [conda_tool(shared_dir, "bubblewrap", "bwrap"), "--unshare-user", "--uid", "1000"]
    container += ["--ro-bind", tmp_path / "bundle" / "rootfs", "/", "--dev", "/dev", "--proc", "/proc"]
    container += ["--chdir", process["cwd"]]
    variables = dict(line.split("=", 1) for line in process["env"])
    assert run(*container, process["args"][0], "python", "train.py", env=variables) == "3 envkit\n"
    assert json.loads(run(*container, "envkit-verify", "--json", env=variables))["proved"]
