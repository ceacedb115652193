"""`verify --distributed` on the terms of NCCL, Slurm and torchrun, with no GPU."""

import ast
import json
import os
import signal
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.cli import REPOSITORY

from envkit.backends import ranges
from envkit.backends.defaults import open_session
from envkit.backends.indexes import Indexes
from envkit.cli.render.cluster import failure_of, suite_of, summary
from envkit.install.runtime import Runtime
from envkit.proof import runner
from envkit.proof.cluster import coordination, task
from envkit.proof.cluster.model import LinkResult, TaskProof
from envkit.proof.cluster.placement import find_placement
from envkit.proof.runner import Transcript

NCCL_ERROR = """\
DistBackendError: NCCL error in: /pytorch/torch/csrc/distributed/c10d/NCCLUtils.cpp:94, unhandled cuda error
ncclUnhandledCudaError: Call to CUDA function failed.
Last error:
{}"""
CHOOSE_DEVICES = """
import __future__, functools, json, os, sys, types, torch
from torch import distributed
from envkit.jobs.verify.training import links

source, tasks = json.load(sys.stdin)
names = {"torch": torch, "os": os, "get_node_local_rank": distributed.get_node_local_rank}
exec(compile(source, "distributed_c10d.py", "exec", __future__.annotations.compiler_flag), names)
torch.cuda.device_count = lambda: 4

@functools.wraps(distributed.init_process_group)
def init_process_group(backend, rank, device_id=None):
    group = types.SimpleNamespace(bound_device_id=device_id)
    options = types.SimpleNamespace(
        enable_reconfigure=False, process_group=group, global_ranks_in_group=[], group_rank=rank
    )
    print(names["_nccl2_device"](options))

distributed.init_process_group = init_process_group
for rank, device in tasks:
    init_process_group("nccl", rank)
    links.join_group("nccl", device, rank=rank)
"""


def srun(nodes, **more):
    """Return each task's variables, given its node's number."""
    sizes = [nodes.count(node) for node in sorted(set(nodes))]
    return [
        {
            "SLURM_PROCID": str(rank),
            "SLURM_LOCALID": str(nodes[:rank].count(node)),
            "SLURM_JOB_ID": "7",
            "SLURM_STEP_ID": "0",
            "SLURMD_NODENAME": f"n{node}",
            "SLURM_STEP_NUM_TASKS": str(len(nodes)),
            "SLURM_STEP_NODELIST": f"n[1-{len(sizes)}]",
            "SLURM_STEP_TASKS_PER_NODE": ",".join(map(str, sizes)),
            "MASTER_ADDR": "127.0.0.1",
            **more,
        }
        for rank, node in enumerate(nodes)
    ]


@pytest.fixture
def nccl_device_choice(monkeypatch, shared_dir):
    """The source of the function with which PyPI's newest torch gives NCCL a device."""
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(shared_dir / "cache"))
    monkeypatch.setattr(ranges, "_with_short_directory", lambda tail, start: tail)
    session = open_session()
    wheels = [each for each in Indexes(session, [], Path()).releases("torch") if "macosx" in each.link.url]
    newest = max(wheels, key=lambda release: release.version)
    with zipfile.ZipFile(ranges.RemoteWheel(session, newest.link.url, None)) as wheel:
        module = ast.parse(wheel.read("torch/distributed/distributed_c10d.py"))
    (function,) = [node for node in module.body if getattr(node, "name", "") == "_nccl2_device"]
    return ast.unparse(function)


def test_nccl_binds_the_gpu_that_the_task_proved(nccl_device_choice, torch_python):
    fewer_than_gpus, cyclic, uneven = [1, 1, 2, 2], [1, 2] * 4, [1, 1, 1, 2, 2, 2, 2]
    placements = [
        find_placement(each) for layout in (fewer_than_gpus, cyclic, uneven) for each in srun(layout)
    ]
    tasks = [(placement.rank, placement.device("cuda", {})) for placement in placements]
    done = subprocess.run(
        [torch_python, "-c", CHOOSE_DEVICES],
        input=json.dumps([nccl_device_choice, tasks]),
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    guessed, bound = done.stdout.split()[::2], done.stdout.split()[1::2]
    assert bound == [device for _, device in tasks]
    assert guessed != bound


@pytest.mark.parametrize(("card", "names"), [("uuid=f'GPU-{index}'", "GPU-0 GPU-1"), ("", "5 7")])
def test_a_gpu_is_known_by_its_uuid_or_else_by_its_number(torch_python, card, names):
    script = f"""
import types, torch
from envkit.jobs.verify.training import links
torch.cuda.device_count = lambda: 2
torch.cuda.get_device_properties = lambda index: types.SimpleNamespace({card})
print(*links._visible_gpus("cuda"))
"""
    environ = os.environ | {"CUDA_VISIBLE_DEVICES": "5,7"}
    printed = subprocess.check_output([torch_python, "-c", script], cwd=REPOSITORY, env=environ, text=True)
    assert printed.strip() == names


def test_a_rank_that_the_batch_script_exports_is_not_the_tasks():
    step = srun([1, 1, 2, 2], RANK="0", WORLD_SIZE="4", LOCAL_RANK="0", MASTER_PORT="29500")
    assert [find_placement(each).rank for each in step] == [0, 1, 2, 3]
    of_torchrun = step[1] | {"RANK": "9", "WORLD_SIZE": "16", "TORCHELASTIC_RUN_ID": "none"}
    assert find_placement(of_torchrun).rank == 9


def test_no_job_sees_the_launchers_variables(monkeypatch):
    monkeypatch.setattr(runner, "_supervise", lambda python, environ, *_: environ)
    launchers = ("RANK", "GROUP_RANK", "MASTER_PORT", "TORCHELASTIC_USE_AGENT_STORE", "PET_NNODES")
    kept = {"NCCL_SOCKET_IFNAME": "ib0", "PETSC_DIR": "/opt", "LORA_RANK": "8"}
    assert runner.run_job(Path(), dict.fromkeys(launchers, "1") | kept, {"job": "verify"}, None) == kept


class Cluster:
    """Runs the real coordination in threads, with a store in memory and the given results of the links."""

    def __init__(self, monkeypatch):
        keys_by_prefix = {}

        class Store:
            def __init__(self, runtime, placement, seconds):
                self.keys = keys_by_prefix.setdefault(placement.prefix, {})

            def post(self, key, value):
                self.keys[key] = json.loads(json.dumps(value))

            def collect(self, keys, deadline):
                while True:
                    found = {key: self.keys[key] for key in keys if key in self.keys}
                    if len(found) == len(keys) or time.monotonic() >= deadline:
                        return found
                    threading.Event().wait(0.005)

            def flush(self):
                pass

            close = flush

        monkeypatch.setattr(coordination, "MessageStore", Store)
        monkeypatch.setattr(coordination, "_SECONDS_BETWEEN_WELCOMES", 0.01)
        monkeypatch.setattr(coordination, "backend_for", lambda device: "nccl")

    def run(self, launched, links):
        """Return the report. `links` gives a task's result from its placement and its group's ranks."""

        class Task(task.Task):
            def prove(self, prove):
                rank, node = self.placement.rank, self.placement.node
                return TaskProof(rank, node, "proved", "", {"torch": "2.16.0"}, self.device, "H100")

            def try_links(self, device, group, name, seconds):
                return links(self.placement, group)

        reports = []

        def take_part(variables):
            placement = find_placement(variables)
            own = Task(placement, None, placement.device("cuda", variables))
            return coordination.prove_together(own, None, coordination.Timeouts(60), reports.append)

        with ThreadPoolExecutor(len(launched)) as pool:
            codes = set(pool.map(take_part, launched))
        (report,) = reports
        assert codes == {report.exit_code}
        return report


@pytest.fixture
def cluster(monkeypatch):
    return Cluster(monkeypatch)


def raised(detail):
    """Return the result of a test of the links that raised this error."""
    events = [
        {"event": "enter", "name": "links", "printed": 0},
        {"event": "error", "name": "links", "detail": detail, "traceback": detail, "printed": 0},
        {"event": "leave"},
        {"event": "end"},
    ]
    return task.link_result(Transcript(events, b"", 0, 0), "cuda:0")


def killed(number, last_words=""):
    """Return the result of a test of the links that this signal ended."""
    events = [{"event": "enter", "name": "links", "printed": 0}]
    return task.link_result(Transcript(events, last_words.encode(), 0, -number), "cuda:0")


@pytest.mark.parametrize(
    ("layout", "seen", "claim"),
    [
        ([1, 2, 3, 4], lambda own: range(8), "Proved only on 4 of 32 cuda GPUs: 4 tasks"),
        ([1, 1, 2, 2], lambda own: range(2), "Proved on 4 cuda GPUs: 4 tasks"),
        ([1, 1, 2, 2], lambda own: [own], "Proved on 4 cuda GPUs: 4 tasks"),
        ([1, 1], lambda own: [own, own + 2], "Proved only on 2 of 4 cuda GPUs: 2 tasks"),
    ],
)
def test_only_the_gpus_that_were_used_are_proved(cluster, layout, seen, claim):
    def links(placement, group):
        own = placement.local_rank
        return LinkResult(gpu=f"GPU-{own}", visible_gpus=[f"GPU-{number}" for number in seen(own)])

    report = cluster.run(srun(layout), links)
    assert summary(report).startswith(claim)
    assert (report.to_json()["gpus_used"], report.to_json()["proved"]) == (len(layout), "only" not in claim)
    assert ("skipped" in [check.status for check in suite_of(report).checks]) == ("only" in claim)


@pytest.mark.parametrize(
    ("cause", "cure"),
    [
        ("Cuda failure 101 'invalid device ordinal'", "--gres-flags=allow-task-sharing"),
        ("Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1000", "no more tasks on a node"),
    ],
)
def test_a_fault_of_the_launch_excludes_no_node(cluster, cause, cure):
    def links(placement, group):
        return raised(NCCL_ERROR.format(cause)) if placement.node == "n1" else killed(signal.SIGABRT)

    report = cluster.run(srun([1, 1, 2]), links)
    assert (report.exit_code, report.exclude, report.link_problem) == (1, "", f"links: NCCL: {cause}")
    assert cure in failure_of(report).hint
    assert "ncclUnhandledCudaError" in report.to_json()["link_output"]


@pytest.mark.parametrize(("fails_alone", "exclude"), [(True, "n2"), (False, "")])
def test_the_node_that_the_watchdog_aborts_is_not_blamed(cluster, fails_alone, exclude):
    def links(placement, group):
        if placement.node == "n2" and (fails_alone or len(group) > 1):
            return raised(NCCL_ERROR.format("Cuda failure 'uncorrectable ECC error encountered'"))
        if len(group) > 1:
            return killed(signal.SIGABRT, "Watchdog caught collective operation timeout")
        return LinkResult()

    report = cluster.run(srun([1, 2]), links)
    assert (report.exit_code, report.exclude) == (1, exclude)
    assert "ECC error" in (report.faulty[0].fault.detail if exclude else report.link_problem)


def test_a_node_that_crashes_is_blamed_and_not_the_one_that_is_aborted(cluster):
    def links(placement, group):
        if len(group) == 1:
            return LinkResult()
        return killed(signal.SIGSEGV if placement.node == "n2" else signal.SIGABRT)

    assert cluster.run(srun([1, 2]), links).exclude == "n2"


def test_tasks_meet_after_a_restart_that_each_node_counts_differently(cluster):
    def torchrun(*restarts):
        shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "n0", "MASTER_PORT": "1", "TORCHELASTIC_RUN_ID": "7"}
        return [
            shared | {"RANK": str(n), "SLURMD_NODENAME": f"n{n}", "TORCHELASTIC_RESTART_COUNT": str(count)}
            for n, count in enumerate(restarts)
        ]

    assert cluster.run(torchrun(0, 0), lambda *_: LinkResult("timed out")).outcome == "failed"
    assert cluster.run(torchrun(1, 0), lambda *_: LinkResult()).outcome == "proved"


def test_the_links_of_a_mac_are_tested_on_the_cpu(monkeypatch):
    requests = []

    def run_job(python, environ, request, on_step):
        requests.append(request)
        return Transcript([{"event": "end"}], b"", 0, 0)

    monkeypatch.setattr(task, "run_job", run_job)
    own = task.Task(find_placement(srun([1])[0]), Runtime(Path(sys.executable), {}), "mps")
    assert own.try_links("mps", [0], "group", 1).problem is None
    assert (requests[0]["device"], requests[0]["group"]["backend"]) == ("cpu", "gloo")
