"""Turn a job that did not finish into an error with a next step."""

import re

from envkit import advice
from envkit.bench.plan import Plan
from envkit.errors import EnvkitError, InputError
from envkit.install.runtime import Runtime
from envkit.proof.report import DeviceAbsentError
from envkit.proof.runner import Transcript

_OUT_OF_MEMORY = re.compile(
    r"out of memory|OutOfMemory|MemoryError|(can't|cannot|unable to) allocate|not enough memory|bad_alloc"
    r"|ALLOC_FAILED|OUT_OF_(DEVICE|HOST)_MEMORY|Invalid buffer size|killed by signal: Killed",
    re.IGNORECASE,
)
_NO_SHARED_MEMORY = re.compile(r"shared memory|killed by signal: Bus error")
_WRONG_SHAPE = re.compile(
    r"Output size is too small|Kernel size can't be greater|more than 1 value per channel"
    r"|indivisible by patch|not divisible by partition"
)
# What Linux and macOS end a process with when memory runs out, directly or behind a wrapper script.
_KILLED = (-9, 128 + 9)


def training_failure(transcript: Transcript, runtime: Runtime, plan: Plan, has_device: bool) -> EnvkitError:
    """Return the error for a training job. `has_device` says whether the machine has such a device."""
    if missing := transcript.last("missing"):
        return _missing(missing["modules"], runtime)
    if refusal := transcript.last("refusal"):
        kind, what, why = refusal["kind"], refusal["what"], _beginning(refusal["why"])
        if kind != "device":
            error_type = InputError if kind == "input" else EnvkitError
            return error_type(what, why, refusal["hint"])
        if has_device:
            return EnvkitError(what, why, "`envkit doctor` finds the cause. `--device cpu` measures the CPU.")
        return DeviceAbsentError(
            what,
            "This machine has no such device, so nothing was measured.",
            "Run this on the machine with the GPU, or measure this one's CPU with `--device cpu`.",
        )
    raised = transcript.last("exception")
    text: str = raised.get("text", "")
    if raised.get("type") == "UnreadableImage":
        # From a worker, torch puts that process's traceback before the message.
        image = text.rpartition("UnreadableImage: ")[2].strip()
        return InputError("an image cannot be read", image, "Replace it, or move it out of the folder.")
    if plan.num_workers and _NO_SHARED_MEMORY.search(text):
        hint = "Pass --num-workers 0, or enlarge /dev/shm (docker run --shm-size)."
        return EnvkitError("the data loader's workers ran out of shared memory", _beginning(text), hint)
    if _OUT_OF_MEMORY.search(text):
        return _out_of_memory("out of memory", _beginning(text), plan)
    if transcript.exit_code in _KILLED:
        return _out_of_memory("the training was killed", "Most likely the machine ran out of memory.", plan)
    if plan.image_size and _WRONG_SHAPE.search(text):
        return InputError(
            f"{plan.model_name} cannot train on {plan.image_size} pixels in batches of {plan.batch_size}",
            _beginning(text),
            "Try --image-size 224, with a --batch-size of 2 or more.",
        )
    return EnvkitError(
        "the training failed",
        cause(transcript),
        "--verbose shows where. `envkit verify` checks the environment.",
    )


def cause(transcript: Transcript) -> str:
    """Return a few lines on why a job did not finish."""
    if missing := transcript.last("missing"):
        return f"The environment lacks {', '.join(missing['modules'])}."
    if raised := transcript.last("exception"):
        return _beginning(raised["text"])
    ending = transcript.printed().strip().splitlines()[-5:]
    return "\n".join([f"Python ended early, with the exit code {transcript.exit_code}.", *ending])


def _beginning(text: str) -> str:
    """Shorten a message. torch's can list every backend, and transformers' every model."""
    return "\n".join(line[:400] for line in text.strip().splitlines()[:4])


def _out_of_memory(what: str, why: str, plan: Plan) -> EnvkitError:
    hint = f"Try --batch-size {plan.batch_size // 2}."
    if plan.batch_size == 1:
        hint = f"Try a smaller {'--image-size' if plan.image_size else '--seq-length'} or model."
    return EnvkitError(f"{what} at batch size {plan.batch_size}", why, hint)


def _missing(packages: list[str], runtime: Runtime) -> EnvkitError:
    create = f"envkit create --target {runtime.lock.target.name}" if runtime.lock else "envkit create"
    lines = "".join(f"\n  {advice.item(package)}" for package in packages)
    lacking = " and ".join(filter(None, [", ".join(packages[:-1]), packages[-1]]))
    return EnvkitError(
        f"the environment lacks {lacking}",
        f"{runtime.python} cannot import {'them' if packages[1:] else 'it'}.",
        f"Add this to the {advice.list_of('pip')} list in {advice.manifest()}, then run `{create}`:{lines}",
    )
