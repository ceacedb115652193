"""Carry out a Plan in an environment, and describe the outcome as a Run."""

import platform
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from envkit import __version__, progress
from envkit.bench import hardware, sources
from envkit.bench.failures import training_failure
from envkit.bench.job import run_bench_job
from envkit.bench.model import Hardware, LockName, Repeat, Run, Software
from envkit.bench.plan import Plan
from envkit.install.runtime import Runtime
from envkit.proof.devices import check_device, own_device
from envkit.proof.runner import Transcript
from envkit.secrets import redact
from envkit.targets.host import Host, System, probe
from envkit.targets.target import device_of

_PETS_ANNOTATIONS = "oxford-iiit-pet/annotations"  # what torchvision unpacks last
_BUSY = 0.1
"""The share of the time spent waiting for a core above which the run gets a note."""
_STEADY_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}
"""These make glibc keep freed memory, as torch's GPU allocators do.

By default it may return a step's tensors to the system and fault them in again at the next step. Whether it
does depends on the chance layout of the heap, and changes a CPU's speed by 15% or more between processes.
"""


def measure(runtime: Runtime, plan: Plan, offline: bool, also_needs: tuple[str, ...] = ()) -> Run:
    """Train as planned, each repeat in a new process, and return the run.

    `also_needs` names packages that a later step imports, so that their absence is found before training.
    """
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    check_device(plan.device)
    source = sources.find_data(plan.workload, plan.dataset)
    is_vision = plan.workload == "vision"
    if is_vision:
        model = model_location = plan.model_name.lower()
    else:
        model, model_location = sources.find_model(plan.model_name)
    host, lock = probe(), runtime.lock
    device = plan.device or own_device(runtime, host)
    kind = device.partition(":")[0]
    chosen = {"model": redact(model), "dataset": redact(source.name), **_settings(plan, kind)}
    needs = ["torch", "torchvision" if is_vision else "transformers", *also_needs]
    request = {
        "task": "train",
        "needs": needs + (["datasets"] if source.kind == "library" else []),
        "workload": plan.workload,
        "device": device,
        "model": model_location,
        "data": vars(source) | {"offline": offline},
        "settings": chosen,
    }
    if source.kind == "pets" and not (offline or Path(source.location, _PETS_ANNOTATIONS).is_dir()):
        progress.say(f"Oxford-IIIT Pets (about 800 MB) will be downloaded once, into {source.location}")
    allocator = _allocator_variables(runtime, host, kind)
    runtime = replace(runtime, environ=runtime.environ | allocator)
    has_device = kind == "cpu" or any(device_of(gpu.accelerator) == kind for gpu in host.gpus)
    transcripts = _run_repeats(runtime, plan, request, offline, has_device)

    facts, warmup = transcripts[0].last("facts"), transcripts[0].last("warmup")
    peaks = [transcript.last("memory")["bytes"] for transcript in transcripts]
    return Run(
        workload=plan.workload,
        started=started,
        settings=chosen | {"examples": facts["examples"], "classes": facts["classes"]},
        hardware=_hardware(host, kind, facts, plan.gpu_name),
        software=Software(envkit=__version__, allocator=allocator or None, **facts["software"]),
        lock=LockName(lock.target.name, lock.digest) if lock else None,
        warmup=Repeat(**warmup["figures"]) if warmup else None,
        repeats=tuple(Repeat(**event["figures"]) for each in transcripts for event in each.all("repeat")),
        peak_memory_bytes=max(filter(None, peaks), default=None),
        failure=transcripts[-1].last("diverged").get("text"),
        notes=_notes(transcripts),
        processes=len(transcripts),
    )


def _allocator_variables(runtime: Runtime, host: Host, kind: str) -> dict[str, str]:
    """Return the settings of glibc's allocator for a run on a Linux CPU. The user's own values win."""
    if kind != "cpu" or not host.platform.startswith("linux"):
        return {}
    return {name: runtime.environ.get(name, value) for name, value in _STEADY_ALLOCATOR.items()}


def _run_repeats(
    runtime: Runtime, plan: Plan, request: dict[str, Any], offline: bool, has_device: bool
) -> list[Transcript]:
    """Run each repeat in its own process, and stop after one whose loss is not finite.

    Speed varies more between processes than within one, so only this way does the spread show it. The first
    process chooses the number of steps, and the others do as many.
    """
    transcripts: list[Transcript] = []
    steps = None
    for number in range(1, plan.num_experiments + 1):
        title = f"Preparing {request['settings']['model']} on {request['device']}"
        repeat = {"steps": steps, "phase": f"Timing repeat {number} of {plan.num_experiments}"}
        transcript = run_bench_job(runtime, offline, title, request | repeat)
        if not transcript.last("end"):
            failure = training_failure(transcript, runtime, plan, has_device)
            if printed := transcript.printed().strip():
                failure.add_note(f"The job printed:\n{printed[-4000:]}")  # shown by --verbose
            raise failure
        transcripts.append(transcript)
        if transcript.last("diverged"):
            break
        steps = transcript.last("repeat")["figures"]["steps"]
    return transcripts


def _settings(plan: Plan, kind: str) -> dict[str, Any]:
    """Return the plan's settings that decide the work of a step, for the saved run."""
    shape = ("image_size", "channels_last") if plan.workload == "vision" else ("seq_length",)
    names = ("batch_size", *shape, "optimizer", "learning_rate", "num_workers", "epochs", "steps")
    asked = asdict(plan)
    return {"precision": plan.precision_on(kind)} | {name: asked[name] for name in names}


def _hardware(host: Host, kind: str, facts: dict[str, Any], given_name: str | None) -> Hardware:
    system = System()
    cpu = hardware.cpu_name(host, system)
    detected = hardware.apple_gpu_name(host, system) if kind == "mps" else facts["device_name"] or cpu
    return Hardware(
        name=given_name or detected,
        detected=detected,
        device=kind,
        cpu=cpu,
        threads=facts["threads"],
        platform=host.platform,
        system=f"macOS {host.macos}" if host.macos else f"{platform.system()} {platform.release()}",
        driver=host.driver,
    )


def _notes(transcripts: list[Transcript]) -> tuple[str, ...]:
    """Return a sentence for each thing that slowed a repeat and is not the device's own speed."""
    fallbacks = dict.fromkeys(operator for each in transcripts for operator in each.mps_fallbacks)
    notes = [f"{operator} is missing on MPS and ran on the CPU." for operator in fallbacks]
    waiting = max(transcript.last("waiting").get("share", 0) for transcript in transcripts)
    if waiting > _BUSY:
        notes.append(f"The machine was busy: training waited for a free core {waiting:.0%} of the time.")
    return tuple(notes)
