"""`verify --distributed` under a real Slurm and a real torchrun, over gloo."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import slurm
from support.cli import REPOSITORY

PLANTED = REPOSITORY / "tests" / "proof" / "planted"


@pytest.fixture(scope="module")
def allocation():
    if not slurm.IS_INSTALLED:
        pytest.skip("Slurm is not installed; as root on Debian, scripts/test.sh --all installs it")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, slurm.cluster(Path(folder)) as variables:
        yield variables


@pytest.fixture
def srun(allocation, envkit, torch_python):
    """`on` holds shell lines that nodes run first. It gives the output, and each task's exit code."""

    def run(*words, tasks=3, **on):
        # Loading the other packages takes most of a task's time. The test under torchrun does load them.
        words = ("--python", torch_python, "--skip-import", "*", *words)
        verify = shlex.join(envkit.command("verify", "--distributed", *words))
        cases = "".join(f"{node}) {line};; " for node, line in on.items())
        script = f'case $SLURMD_NODENAME in {cases}esac; {verify}; echo "exit=$?" >&2'
        command = ["srun", "--nodes=3", f"--ntasks={tasks}", "sh", "-c", script]
        done = subprocess.run(
            command,
            env=envkit.environ | allocation,
            cwd=envkit.folder,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "failed unexpectedly" not in done.stderr
        return done, [int(code) for code in re.findall(r"exit=(\d+)", done.stderr)]

    return run


def planted(fault):
    return f"export PLANTED={fault} PYTHONPATH={shlex.quote(str(PLANTED))}"


def faults(done):
    return {node["name"]: node["fault"] for node in json.loads(done.stdout)["nodes"] if node["fault"]}


@pytest.mark.exhaustive
def test_a_sound_allocation_gives_one_report(srun, envkit):
    done, codes = srun("--json", "--junit", "nodes.xml", tasks=4)
    report = json.loads(done.stdout)
    assert (codes, report["proved"], report["exclude"], report["backend"]) == ([0] * 4, True, "", "gloo")
    assert [(node["name"], len(node["tasks"])) for node in report["nodes"]] == [
        *zip(slurm.NODES, (2, 1, 1), strict=True)
    ]
    assert report["bandwidth"] > 0
    assert all(node["gflops"] > 0 for node in report["nodes"])
    suite = ElementTree.parse(envkit.folder / "nodes.xml").find("testsuite")
    assert ([case.get("name") for case in suite.iter("testcase")], suite.get("failures")) == (
        [*slurm.NODES, "links"],
        "0",
    )


@pytest.mark.exhaustive
def test_a_wrong_node_and_an_absent_one_are_named(srun):
    done, codes = srun("--timeout", 45, node2=planted("linear_drops_its_bias"), node3="exit")
    assert codes == [1, 1]
    assert re.search(r"FAIL +node2 .*Failed on cpu", done.stdout)
    assert re.search(r"FAIL +node3 .*1 of 1 tasks never arrived", done.stdout)
    assert "--exclude=node[2-3]" in done.stdout


@pytest.mark.exhaustive
def test_a_crash_and_another_environment_are_named(srun, tmp_path):
    (tmp_path / "torchaudio").mkdir()
    (tmp_path / "torchaudio" / "__init__.py").touch()
    (tmp_path / "torchaudio" / "version.py").write_text("__version__ = '2.13.0'\n")
    done, codes = srun(
        "--json", node1=planted("links.crashes"), node3=f"export PYTHONPATH={shlex.quote(str(tmp_path))}"
    )
    found = faults(done)
    assert (codes, list(found)) == ([1, 1, 1], ["node1", "node3"])
    assert "SIGSEGV" in found["node1"]["detail"]
    assert found["node3"]["kind"] == "other-environment"
    assert found["node3"]["detail"] == "has torchaudio 2.13.0, not absent"


@pytest.mark.exhaustive
def test_a_wrong_sum_is_traced_to_its_node(srun):
    done, codes = srun("--json", node2=planted("links.flips_a_number"), node3=planted("links.aborts_at_exit"))
    assert (codes, list(faults(done))) == ([1, 1, 1], ["node2"]), faults(done)
    assert "all-reduce" in faults(done)["node2"]["detail"]
    assert json.loads(done.stdout)["bandwidth"] > 0


@pytest.mark.exhaustive
def test_without_rank_0_one_other_task_names_its_node(srun):
    done, codes = srun("--timeout", 8, node1="exit")
    assert codes == [1, 1]
    assert done.stderr.count("--exclude=node1") == 1


def test_under_torchrun(envkit, torch_python):
    torchrun = [torch_python, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    verify = envkit.command("verify", "--distributed", "--python", torch_python)
    command = [*torchrun, "--nproc-per-node=2", "--no-python", *verify]
    environ = envkit.environ | {"GLOO_SOCKET_IFNAME": "lo" if os.uname().sysname == "Linux" else "lo0"}
    done = subprocess.run(command, env=environ, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Proved on cpu: 2 tasks on 1 node") == 1


def test_it_needs_a_launcher(envkit):
    batch_script = {"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}
    assert "needs a launcher" in envkit("verify", "--distributed", env=batch_script, code=2).err
