"""The commands, flags and JSON fields of an envkit, as sorted lines.

released.json holds those of every release. After a release, name it in conftest.py, and run
`pytest tests/promises/test_surface.py --refresh`, which adds what that release has and takes nothing away.
"""

from support.torch_index import LINUX, TorchIndex
from support.wheels import Wheel


def fields_of(value, path):
    if isinstance(value, list):
        return set().union(*(fields_of(item, f"{path}[]") for item in value))
    fields = {f"{path}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {}
    return set(fields).union(*(fields_of(item, field) for field, item in fields.items()))


def _fields(envkit, *commands):
    found = set()
    for name, *words in commands:
        flag = () if name == "ci matrix" else ("--json",)
        found |= fields_of(envkit(*name.split(), *flag, *words, code=None).json, f"{name}: ")
    return found


def package_fields(upstream):
    upstream.pypi.has_upload_times = True
    upstream.torch.add_nightly("2026-12-20", pythons=["3.12"])
    targets = ["linux-cuda", "m1", "linux-cpu-nightly"]
    upstream.manifest(["torch", "torchvision", "numpy<2", "requests"], targets=targets)
    found = _fields(upstream.envkit, ["lock", "--check"], ["lock"], ["lock", "--check"])
    upstream.pypi.add(Wheel("requests", "3.0"))
    return found | _fields(
        upstream.envkit,
        ["outdated"],
        ["diff", "m1", "linux-cuda"],
        ["lock", "--update", "requests", "-t", "m1"],
        ["targets"],
        ["list", "-t", "m1"],
        ["tree", "-t", "m1"],
        ["tree", "-t", "m1", "--invert", "torch"],
        ["add", "--no-install", "triton"],
        ["remove", "--no-install", "triton"],
        ["lock", "-t", "nowhere"],
        ["create", "--dry-run", "-t", "linux-cuda"],
        ["ci matrix"],
        ["miniforge url", "-t", "m1"],
    )


def environment_fields(project):
    project.pypi.has_upload_times = True
    project.ask_for_next()
    found = _fields(project, ["create"], ["create"])
    project.ask_for_next()
    found |= _fields(project, ["status"], ["create"], ["verify"], ["verify", "--all"], ["pack"], ["rollback"])
    return found | _fields(project, ["clean", "--all", "--keep-days", 0, "--dry-run"])


def upkeep_fields(project):
    project.environ["JUPYTER_DATA_DIR"] = str(project.folder / "jupyter")
    project.pypi.add(Wheel("ipykernel"))
    project.pypi.add(Wheel("pyyaml", files={"yaml.py": ""}))
    project.upgrade()
    project.write("import demo\nprint('loss =', demo.__version__)\n", "job.py")
    project.upgrade()
    found = _fields(project, ["compare", "--", "python", "job.py"], ["add", "ipykernel"], ["kernel"])
    project.write("import yaml\n", "job.py")
    return found | _fields(project, ["remove", "ipykernel"], ["revive", "--dry-run"])


def bisect_fields(project):
    project.write("dependencies: [python=3.12, {pip: [torch]}]\n")
    check = "import torch; assert '20261220' in torch.__version__"
    with TorchIndex() as nightlies:
        for day in ("2026-12-20", "2026-12-21"):
            nightlies.add_nightly(day, platforms=[LINUX], pythons=["3.12"])
        project.environ |= nightlies.environ
        days = ("--good", "2026-12-20", "--bad", "2026-12-21")
        return _fields(project, ["bisect", "-t", "linux-cpu-nightly", *days, "--", "python", "-c", check])


def training_fields(envkit, python):
    where = ("--python", python, "--device", "cpu")
    small = ("--model-name", "squeezenet1_1", "--image-size", 32, "--batch-size", 4, "--steps", 1)
    faster = ("--skip-import", "*")
    return _fields(
        envkit,
        ["verify", *where, *faster],
        ["doctor", *where, *faster],
        ["bench vision", *where, *small, "--output", "runs"],
        ["bench compare", "runs"],
    )
