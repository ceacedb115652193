import json
import re
import statistics
from pathlib import Path

import pytest
import yaml

from envkit.lock.model import Lock, Package
from envkit.lock.writer import write_lock
from envkit.targets.host import probe
from envkit.targets.target import built_in

# Stands in for a GPU on the CPU. A backward pass queues 1,000 s of work, which reaches the clock only when
# the device is synchronised, and the first one 50,000 s more. Loading a batch takes 100,000 s.
QUEUEING_GPU = """
import sys, time, torch
kind, real_clock, real_ones, real_backward = KIND, time.perf_counter, torch.ones, torch.Tensor.backward
waited, queued, first = [0], [], [50_000]

def backward(loss):
    queued.append(1000 + (first.pop() if first else 0))
    real_backward(loss)

def synchronize():
    waited[0] += sum(queued)
    queued.clear()

def collate(batch, real=torch.utils.data._utils.collate.default_collate):
    waited[0] += 100_000
    return real(batch)

time.perf_counter = lambda: real_clock() + waited[0]
torch.ones = lambda *size, device=None, **rest: real_ones(*size, **rest)
torch.Tensor.backward = backward
torch.utils.data._utils.collate.default_collate = collate
backend = getattr(torch, kind)
backend.synchronize = synchronize
backend.set_device = lambda device: None
backend.get_device_name = lambda device: "Stand-in 9000"
backend.max_memory_allocated = backend.driver_allocated_memory = lambda *device: 123_000_000
print("UserWarning: The operator 'aten::odd' is not currently supported on the MPS backend", file=sys.stderr)
"""
# The kernel's count of nanoseconds spent waiting for a core, growing at 40% of the clock's rate.
BUSY_MACHINE = """
import pathlib, time
def read_text(path, *words, real=pathlib.Path.read_text, **options):
    if path.name == "schedstat":
        return f"1 {int(time.perf_counter() * 4e8)} 1"
    return real(path, *words, **options)
pathlib.Path.read_text = read_text
"""
READ_WANDB_LOG = """
import json, sys
from wandb.proto.wandb_internal_pb2 import Record
from google.protobuf.json_format import MessageToDict
data, at, piece, records = open(sys.argv[1], "rb").read(), 7, b"", []
while at + 7 <= len(data):  # a LevelDB log: blocks of 32 KiB, and a 7-byte header before each piece
    if -at % 32768 < 7:
        at += -at % 32768
    size, part = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
    piece, at = piece + data[at + 7 : at + 7 + size], at + 7 + size
    if part in (1, 4):
        records.append(MessageToDict(Record.FromString(piece)))
        piece = b""
print(json.dumps(records))
"""

NOTE_THE_JOB = """
import atexit, json, os, sys

@atexit.register
def note():
    if job := sys.modules.get("envkit_jobs.bench.train"):
        allocator = [os.environ.get(name) for name in ("MALLOC_MMAP_MAX_", "MALLOC_TRIM_THRESHOLD_")]
        with open({!r}, "a") as log:
            print(json.dumps([job.__file__, os.getpid(), allocator]), file=log)
"""


def installed_for(prefix, target):
    lock = Lock(
        built_in(target), (Package("pip", "torch", "2.0", "https://example.org/torch.whl", "ab" * 32),)
    )
    write_lock(prefix / "conda-meta" / "envkit" / "lock.yml", lock)
    return lock


def test_a_run_is_saved_in_the_project_with_all_that_describes_it(bench, envkit, python_after, tmp_path):
    envkit.write("dependencies: [python]\n")
    below = envkit.write("", "src/train.py").parent
    lock = installed_for(tmp_path / "prefix", "linux-cpu")
    imports = tmp_path / "imports"
    shown = bench(
        "vision",
        *("--batch_size", 3, "--num_experiments", 3, "--steps", 2, "--epochs", 3, "--learning_rate", 0.0002),
        *("--gpu_name", "My laptop", "--channels_last", "--mixed_precision", "--optimizer", "SGD", "--json"),
        *("--entity", "nobody"),
        python=python_after(NOTE_THE_JOB.format(str(imports)), tmp_path / "prefix"),
        device=None,
        cwd=below,
        env={"PYTHONDONTWRITEBYTECODE": "", "MALLOC_TRIM_THRESHOLD_": "999999999"},
    )

    run = shown.json
    (saved,) = (envkit.folder / "bench-runs").iterdir()  # and so no wandb folder
    assert json.loads(saved.read_bytes()) == run
    assert "without --wandb" in shown.err
    assert run["format"] == 1
    assert run["settings"] == {
        "model": "squeezenet1_1",
        "dataset": "synthetic",
        "precision": "bf16",
        "batch_size": 3,
        "image_size": 32,
        "channels_last": True,
        "optimizer": "sgd",
        "learning_rate": 0.0002,
        "num_workers": 0,
        "epochs": 3,
        "steps": 2,
        "examples": 3680,
        "classes": 37,
    }
    assert run["lock"] == {"target": "linux-cpu", "digest": lock.digest}
    assert (run["hardware"]["name"], run["hardware"]["device"]) == ("My laptop", "cpu")
    assert run["hardware"]["detected"] == run["hardware"]["cpu"] != "My laptop"
    assert run["software"]["torch"].startswith("2.")
    assert [(repeat["steps"], repeat["samples"]) for repeat in run["repeats"]] == [(6, 18)] * 3
    speeds = [18 / repeat["compute_seconds"] for repeat in run["repeats"]]
    assert [run["score"][key] for key in ("slowest", "median", "fastest")] == [
        min(speeds),
        statistics.median(speeds),
        max(speeds),
    ]
    assert 1e8 < run["peak_memory_bytes"] < 1e10
    # Each repeat had a process of its own, with an allocator that keeps freed memory unless the user says.
    files, pids, allocators = zip(*map(json.loads, imports.read_text().splitlines()), strict=True)
    assert len(set(pids)) == run["processes"] == 3
    assert allocators == (["0", "999999999"],) * 3
    assert run["software"]["allocator"] == {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "999999999"}
    # The job ran from a copy that is gone, so it wrote no bytecode into envkit.
    job_file = Path(files[0])
    assert job_file.name == "train.py"
    assert not job_file.parent.exists()
    compared = envkit("bench", "compare", cwd=below).out
    assert "My laptop" in compared
    assert "shared one process" not in compared


def test_a_target_is_measured_and_tied_to_its_lock(training_project, tmp_path):
    small = ("--model-name", "squeezenet1_1", "--image-size", 32, "--steps", 1, "--output", tmp_path)
    run = training_project(
        "bench", "vision", "--target", "linux-cpu", *small, "--num-experiments", 1, "--json"
    ).json

    locked = yaml.safe_load((training_project.folder / "lockfiles" / "linux-cpu.conda-lock.yml").read_bytes())
    digest = locked["metadata"]["custom_metadata"]["envkit_digest"]
    versions = {package["name"]: package["version"] for package in locked["package"]}
    assert run["lock"] == {"target": "linux-cpu", "digest": digest}
    assert (run["software"]["torch"], run["software"]["python"]) == (versions["pytorch"], versions["python"])
    assert f"linux-cpu {digest[:8]}" in training_project("bench", "compare", tmp_path).out
    absent = training_project("bench", "vision", "--target", "linux-cpu-nightly", *small, code=1)
    assert "envkit create --target linux-cpu-nightly" in absent.err


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_queued_work_counts_as_compute_and_loading_and_warm_up_do_not(bench, python_after, kind):
    python = python_after(QUEUEING_GPU.replace("KIND", repr(kind)))
    run = bench("vision", "--num-experiments", 2, "--json", python=python, device=kind).json

    assert run["warmup"]["steps"] == 10
    assert run["warmup"]["compute_seconds"] == pytest.approx(60_000, abs=500)
    # With no --steps, a step this slow is timed once in each repeat.
    assert [repeat["steps"] for repeat in run["repeats"]] == [1, 1]
    assert run["software"]["allocator"] is None
    for repeat in run["repeats"]:
        assert repeat["compute_seconds"] == pytest.approx(1000, abs=100)
        assert repeat["data_seconds"] == pytest.approx(100_000, abs=100)
    assert run["peak_memory_bytes"] == 123_000_000
    assert run["hardware"]["name"].endswith("Stand-in 9000" if kind == "cuda" else ("GPU", "GPU cores"))
    assert run["notes"] == ["aten::odd is missing on MPS and ran on the CPU."]


def test_the_default_bert_needs_no_network_and_none_of_the_installers(bench, envkit, tmp_path, python_after):
    for name in ("rattler", "uv", "platformdirs", "truststore", "filelock"):
        envkit.write("raise ImportError('not installed')", f"absent/{name}.py")
    shown = bench(
        "bert",
        *("--steps", 1, "--num-experiments", 1, "--optimizer", "sgd"),
        python=python_after(""),  # sets its own PYTHONPATH
        env={"PYTHONPATH": str(envkit.folder / "absent")},
    )

    assert shown.out.startswith("google-bert/bert-base-cased on ")
    assert "sequences/s (median; one repeat)" in shown.out
    assert "ms data loading" in shown.out
    assert not list((tmp_path / "hub").rglob("*.json"))
    assert len(list(envkit.folder.glob("bench-runs/*-bert-*.json"))) == 1


def test_a_busy_machine_is_noted_beside_the_figure(bench, envkit, python_after):
    shown = bench("vision", "--steps", 5, python=python_after(BUSY_MACHINE))

    assert int(re.search(r"waited for a free core (\d+)%", shown.out)[1]) == pytest.approx(40, abs=15)
    assert "Run 1: The machine was busy" in envkit("bench", "compare").out


def test_a_loss_that_is_not_finite_gives_no_score(bench, envkit):
    shown = bench("vision", "--steps", 5, "--learning-rate", "1e30", "--num-experiments", 3, "--json", code=1)

    assert (shown.json["score"], shown.json["processes"]) == (None, 1)
    assert shown.json["failure"].startswith("the loss was nan")
    assert "--learning-rate 1e+29" in shown.err
    assert "no score" in envkit("bench", "compare").out


def test_wandb_gets_the_run_grouped_by_name(bench, envkit, in_environment):
    words = (
        "--steps",
        1,
        "--wandb",
        "--entity",
        "lab",
        "--project",
        "speed",
        "--gpu-name",
        "Rig <1>",
        "--json",
    )
    # As `wandb offline` leaves it, in the folder where it was run.
    envkit.write("[default]\nmode = offline\n", "wandb/settings")
    shown = bench("vision", *words)

    (log,) = envkit.folder.glob("bench-runs/wandb/offline-run-*/*.wandb")
    assert str(log.parent) in shown.err
    records = json.loads(in_environment(READ_WANDB_LOG, log))
    opening = next(record["run"] for record in records if "run" in record)
    assert (opening["entity"], opening["project"], opening["runGroup"]) == ("lab", "speed", "Rig <1>")
    items = [item for record in records for item in record.get("history", {}).get("item", [])]
    logged = [float(item["valueJson"]) for item in items if "samples_per_second" in json.dumps(item)]
    assert logged == pytest.approx([4 / repeat["compute_seconds"] for repeat in shown.json["repeats"]])


@pytest.mark.skipif(bool(probe().gpus_for("cuda")), reason="needs a machine without an NVIDIA GPU")
def test_a_gpu_target_is_never_measured_on_the_cpu_unasked(bench, envkit, python_after, tmp_path):
    installed_for(tmp_path / "prefix", "linux-cuda")
    shown = bench("vision", python=python_after("", tmp_path / "prefix"), device=None, code=4)

    assert "cannot use cuda" in shown.err
    assert "--device cpu" in shown.err
    assert not shown.out
    assert not (envkit.folder / "bench-runs").exists()
