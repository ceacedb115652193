"""Carry out a Plan in an environment, and describe the outcome as a Run."""

import platform
from dataclasses import asdict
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


def measure(runtime: Runtime, plan: Plan, offline: bool, also_needs: tuple[str, ...] = ()) -> Run:
    """`also_needs` names packages that a later step imports, so that their absence costs no training."""
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    check_device(plan.device)
    source = sources.find_data(plan.workload, plan.dataset)
    vision = plan.workload == "vision"
    model, model_location = (plan.model_name.lower(),) * 2 if vision else sources.find_model(plan.model_name)
    host, lock = probe(), runtime.lock
    device = plan.device or own_device(runtime, host)
    kind = device.partition(":")[0]
    chosen = {"model": redact(model), "dataset": redact(source.name), **_settings(plan, kind)}
    needs = ["torch", "torchvision" if vision else "transformers", *also_needs]
    request = {
        "task": "train",
        "needs": needs + (["datasets"] if source.kind == "library" else []),
        "workload": plan.workload,
        "device": device,
        "model": model_location,
        "data": vars(source) | {"offline": offline},
        "settings": chosen,
        "repeats": plan.num_experiments,
    }
    if source.kind == "pets" and not (offline or Path(source.location, _PETS_ANNOTATIONS).is_dir()):
        progress.say(f"Oxford-IIIT Pets (about 800 MB) will be downloaded once, into {source.location}")
    transcript = run_bench_job(runtime, offline, f"Preparing {chosen['model']} on {device}", request)
    if not transcript.last("end"):
        has_device = kind == "cpu" or any(device_of(gpu.accelerator) == kind for gpu in host.gpus)
        failure = training_failure(transcript, runtime, plan, has_device)
        if printed := transcript.printed().strip():
            failure.add_note(f"The job printed:\n{printed[-4000:]}")  # shown by --verbose
        raise failure
    facts, warmup = transcript.last("facts"), transcript.last("warmup")
    return Run(
        workload=plan.workload,
        started=started,
        settings=chosen | {"examples": facts["examples"], "classes": facts["classes"]},
        hardware=_hardware(host, kind, facts, plan.gpu_name),
        software=Software(envkit=__version__, **facts["software"]),
        lock=LockName(lock.target.name, lock.digest) if lock else None,
        warmup=Repeat(**warmup["figures"]) if warmup else None,
        repeats=tuple(Repeat(**event["figures"]) for event in transcript.all("repeat")),
        peak_memory_bytes=transcript.last("memory")["bytes"],
        failure=transcript.last("diverged").get("text"),
        notes=_notes(transcript),
    )


def _settings(plan: Plan, kind: str) -> dict[str, Any]:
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


def _notes(transcript: Transcript) -> tuple[str, ...]:
    notes = [f"{operator} is missing on MPS and ran on the CPU." for operator in transcript.mps_fallbacks]
    if (waiting := transcript.last("waiting").get("share", 0)) > _BUSY:
        notes.append(f"The machine was busy: training waited for a free core {waiting:.0%} of the time.")
    return tuple(notes)
