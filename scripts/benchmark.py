"""Time envkit beside uv, pixi and conda-lock, taking turns, and print medians and their ratios. Linux only.

    python scripts/benchmark.py [--rounds N] [--cuda] [uv] [lock] [train] [add] [start] [scale]

Run it with a Python that has envkit and conda-lock installed. pixi and micromamba must be on PATH.
`uv` and `add` need 20 GB of disk.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

BIN = Path(sys.executable).parent
JOB = str(Path(__file__).with_name("benchmark_job.py").resolve())
OWN_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
TEAM = ["torch", "torchvision", "tqdm", "transformers", "datasets", "wandb"]
TARGETS = {"linux-cuda": "linux-64", "m1": "osx-arm64", "win-cpu": "win-64"}
# conda-lock cannot lock a current torch for macOS or CUDA.
TEAM_FOR_CONDA_LOCK = ["torch==2.6.0", "torchvision==0.21.0", *TEAM[2:]]
SMALL_WHEELS = ["einops", "humanize", "termcolor", "toolz", "addict", "natsort", "cachetools"]


class Tool:
    """A project folder, with a cache and a home of its own."""

    def __init__(self, folder, program, files):
        self.folder, self.program, self.cache = folder / "project", program, folder / "cache"
        self.folder.mkdir(parents=True)
        for name, text in files.items():
            (self.folder / name).write_text(text)
        (folder / "pixi").mkdir()
        (folder / "pixi" / "config.toml").write_text('tls-root-certs = "system"\n')
        caches = (
            "ENVKIT_CACHE_DIR",
            "PIXI_CACHE_DIR",
            "XDG_CACHE_HOME",
            "MAMBA_ROOT_PREFIX",
            "UV_CACHE_DIR",
            "HOME",
        )
        self.environ = (
            os.environ
            | dict.fromkeys(caches, str(self.cache))
            | {"PIXI_HOME": str(folder / "pixi"), "UV_SYSTEM_CERTS": "1"}
            | {"RES_OPTIONS": "timeout:1 attempts:5"}  # a lost DNS packet would cost any tool 5 s
        )
        self.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        self.peak_bytes = 0

    def __call__(self, *words):
        """Run the tool and return the seconds it took. Note the peak memory of its own process too."""
        with tempfile.TemporaryFile("w+") as log:
            started = time.perf_counter()
            process = subprocess.Popen(
                [self.program, *words], cwd=self.folder, env=self.environ, stdout=log, stderr=log
            )
            while words[0] in ("create", "lock") and "--check" not in words and process.poll() is None:
                self._note_memory(process.pid)
                time.sleep(0.005)
            process.wait()
            seconds = time.perf_counter() - started
            log.seek(0)
            if process.returncode not in (0, 4):
                sys.exit(f"{self.program} {' '.join(words)} failed:\n{log.read()}")
        return seconds

    def _note_memory(self, pid):
        with suppress(OSError, IndexError):
            kilobytes = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
            self.peak_bytes = max(self.peak_bytes, int(kilobytes) * 1024)

    def forget(self, *paths):
        for path in (self.folder / path for path in paths):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self.cache.mkdir(exist_ok=True)
        os.sync()  # or the next run pays for these deletions
        return self


def manifest(conda, pip, more):
    return f"channels: [conda-forge]\ndependencies: {json.dumps([*conda, {'pip': pip}])}\n{more}\n"


def envkit_in(folder, conda, pip, targets):
    text = manifest(conda, pip, f"envkit: {json.dumps({'targets': targets})}")
    return Tool(folder, BIN / "envkit", {"environment.yml": text})


def pixi_in(folder, conda, pip, platforms):
    lines = [
        *("[workspace]", 'channels = ["conda-forge"]', f"platforms = {json.dumps(platforms)}"),
        'conda-pypi-map = {conda-forge = "names.json"}',
        *("[system-requirements]", 'macos = "15.0"', "[dependencies]", *conda),
        *("[pypi-dependencies]", *(f'{name} = "*"' for name in pip)),
    ]
    return Tool(folder, "pixi", {"pixi.toml": "\n".join(lines), "names.json": '{"pytorch": "torch"}'})


def uv_in(folder, pip):
    """Return a uv project for x86-64 Linux, on the Python that runs this script."""
    lines = [
        *("[project]", 'name = "team"', 'version = "0"', f'requires-python = "=={OWN_PYTHON}.*"'),
        f"dependencies = {json.dumps(pip)}",
        *("[tool.uv]", """environments = ["sys_platform == 'linux' and platform_machine == 'x86_64'"]"""),
    ]
    tool = Tool(folder, BIN / "uv", {"pyproject.toml": "\n".join(lines)})
    tool.environ["UV_PYTHON"] = str(Path(sys.executable).resolve())
    return tool


def medians(rounds, works):
    """Time each work once a round, starting each round one further along, and return the medians."""
    names, times = list(works), {name: [] for name in works}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            times[name].append(works[name]())
    for name, seconds in times.items():
        print(f"  {name:44} {statistics.median(seconds):7.3f} s  ({min(seconds):.3f} to {max(seconds):.3f})")
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def show(what, figure):
    print(f"  {what:44} {figure:7.2f}", flush=True)


def team_projects(scratch):
    envkit = envkit_in(scratch / "envkit", ["python=3.12"], TEAM, list(TARGETS))
    envkit.environ["ENVKIT_TARGET"] = "linux-cuda"
    return envkit, pixi_in(scratch / "pixi", ['python = "3.12.*"'], TEAM, list(TARGETS.values()))


def uv(scratch, arguments):
    """Time the team project with CUDA wheels, for one target, beside uv."""
    envkit = envkit_in(scratch / "envkit", [f"python={OWN_PYTHON}"], TEAM, ["linux-cuda"])
    envkit.environ["ENVKIT_TARGET"] = "linux-cuda"
    peer = uv_in(scratch / "uv", TEAM)

    def beside_uv(title, theirs, rounds=arguments.rounds, **ours):
        print(title)
        found = medians(rounds, {"uv": theirs, **ours})
        for name in ours:
            show(f"{name} / uv", found[name] / found["uv"])

    beside_uv(
        "Lock, empty cache",
        lambda: peer.forget(peer.cache, "uv.lock")("lock"),
        rounds=arguments.rounds + 2,
        envkit=lambda: envkit.forget(envkit.cache, "lockfiles")("lock"),
    )

    def ours(cold, *flags):
        envkit.forget(".envkit", *[envkit.cache] * cold)
        return envkit("create", "--locked", *flags) + envkit("run", "python", JOB)

    def theirs(cold):
        return peer.forget(".venv", *[peer.cache] * cold)("sync", "--locked") + peer("run", "python", JOB)

    for cold in (True, False):
        beside_uv(
            f"From a lock to a finished job, {'empty' if cold else 'warm'} cache",
            partial(theirs, cold),
            unproved=partial(ours, cold, "--no-verify"),
            proved=partial(ours, cold),
        )
    show("envkit's peak memory, MB", envkit.peak_bytes / 1e6)
    ours(False)
    # The caches are filled as by the projects' first `lock`.
    envkit("lock", "--update")
    peer("lock", "--upgrade")
    show("envkit's cache / uv's", disk_bytes(envkit.cache) / disk_bytes(peer.cache))

    def changing(tool, verb):
        wheels = iter(SMALL_WHEELS)

        def work():
            seconds = tool(verb, next(wheels))
            alone[tool, verb].append(seconds)
            return seconds + tool("run", "python", "-c", "import torch")

        return work

    alone = defaultdict(list)
    for verb in ("add", "remove"):
        title = f"`{verb}` a small wheel, then import torch"
        beside_uv(title, changing(peer, verb), len(SMALL_WHEELS), envkit=changing(envkit, verb))
        for name, tool in (("uv", peer), ("envkit", envkit)):
            print(f"  {name}'s `{verb}` alone, in order:", *(f"{each:.2f}" for each in alone[tool, verb]))
    beside_uv("Outdated", lambda: peer("tree", "--outdated"), envkit=lambda: envkit("outdated"))

    print("What ten changes add to a new environment, beside two")
    ours(False)
    before, used = disk_use(envkit), []
    for verb, wheel in [
        *(("add", wheel) for wheel in SMALL_WHEELS),
        *(("remove", w) for w in SMALL_WHEELS[:3]),
    ]:
        envkit(verb, wheel)
        envkit("run", "python", "-c", "import torch")
        used.append(disk_use(envkit))
    for place, (unit, scale) in enumerate((("inodes", 1), ("MB", 1e6))):
        first, two, ten = (each[place] / scale for each in (before, used[1], used[9]))
        print(f"  {unit}, with the cache: {first:.0f} at first, {two:.0f} after two, {ten:.0f} after ten")


def disk_use(tool):
    """Return the inodes and the bytes of a tool's project and cache together."""
    words = ["du", "--total", "--summarize", "--inodes", tool.folder, tool.cache]
    return int(subprocess.check_output(words).split()[-2]), disk_bytes(tool.folder, tool.cache)


def lock(scratch, arguments):
    print("Lock the team project for three platforms, empty cache")
    envkit, pixi = team_projects(scratch)
    text = manifest(["python=3.12", "pip"], TEAM_FOR_CONDA_LOCK, f"platforms: {list(TARGETS.values())}")
    other = Tool(scratch / "conda-lock", BIN / "conda-lock", {"environment.yml": text, "names.json": "{}"})
    flags = [
        "--conda",
        shutil.which("micromamba"),
        "--pypi_to_conda_lookup_file",
        (other.folder / "names.json").as_uri(),
    ]
    found = medians(
        arguments.rounds,
        {
            "envkit": lambda: envkit.forget(envkit.cache, "lockfiles")("lock"),
            "pixi": lambda: pixi.forget(pixi.cache, "pixi.lock", ".pixi")("lock"),
            "conda-lock": lambda: other.forget(other.cache, "conda-lock.yml")("lock", *flags),
        },
    )
    show("envkit / pixi", found["envkit"] / found["pixi"])
    show("envkit / conda-lock", found["envkit"] / found["conda-lock"])
    show("envkit's peak memory, MB", envkit.peak_bytes / 1e6)


def trainers(scratch, cuda):
    if cuda:
        envkit = envkit_in(scratch / "envkit", ["python=3.12"], TEAM[:2], ["linux-cuda"])
        pixi = pixi_in(scratch / "pixi", ['python = "3.12.*"'], TEAM[:2], ["linux-64"])
    else:
        targets = {"linux-cpu": {"source": "conda-forge"}}
        envkit = envkit_in(scratch / "envkit", ["python=3.12"], TEAM[:2], targets)
        conda = [
            'python = "3.12.*"',
            'pytorch = {version = "*", build = "cpu*"}',
            'torchvision = "*"',
            'pip = "*"',
        ]
        pixi = pixi_in(scratch / "pixi", conda, [], ["linux-64"])
    envkit.environ["ENVKIT_TARGET"] = "linux-cuda" if cuda else "linux-cpu"
    envkit("lock")
    pixi("lock")
    return envkit, pixi


def train(scratch, arguments):
    envkit, pixi = trainers(scratch, arguments.cuda)

    def works(cold):
        def ours():
            return envkit.forget(".envkit", *[envkit.cache] * cold)

        return {
            "pixi: install, run the job": lambda: (
                pixi.forget(".pixi", *[pixi.cache] * cold)("install", "--locked")
                + pixi("run", "--frozen", "python", JOB)
            ),
            "envkit: create --no-verify, run the job": lambda: (
                ours()("create", "--locked", "--no-verify") + envkit("run", "python", JOB)
            ),
            "envkit: create, whose proof is the job": lambda: ours()("create", "--locked"),
        }

    for cold in (True, False):
        print(f"From a lock to a finished training job, {'empty' if cold else 'warm'} cache")
        if not cold:
            envkit.forget(".envkit")("create", "--locked")
        peer, same_job, own_proof = medians(arguments.rounds, works(cold)).values()
        show("envkit / pixi, the same job", same_job / peer)
        show("envkit / pixi, envkit's proof as its job", own_proof / peer)
    show("envkit's peak memory, MB", envkit.peak_bytes / 1e6)
    first = disk_bytes(envkit.folder / ".envkit")
    before = disk_bytes(envkit.folder, envkit.cache)
    shutil.copytree(
        envkit.folder, envkit.folder / "second", ignore=shutil.ignore_patterns(".envkit", "second")
    )
    envkit("create", "--locked", "--file", "second/environment.yml")
    more = disk_bytes(envkit.folder, envkit.cache) - before
    show(f"second environment, % of the first's {first / 1e9:.1f} GB", 100 * more / first)


def add(scratch, arguments):
    print("Add one small wheel that no cache has to a trained environment, then import it beside torch")
    print("In the team project")
    add_to(*team_projects(scratch / "team"), arguments)
    shutil.rmtree(scratch / "team")
    print("In a project with one target, and only torch and torchvision")
    add_to(*trainers(scratch, arguments.cuda), arguments)


def add_to(envkit, pixi, arguments):
    envkit("lock")
    envkit("create", "--locked")
    pixi("run", "python", JOB)
    os.sync()  # or the first round pays for these installs
    adding = {envkit: [], pixi: []}

    def work(tool, *flags):
        wheel = SMALL_WHEELS[len(adding[tool])]
        adding[tool].append(tool("add", *flags, wheel))
        return adding[tool][-1] + tool("run", "python", "-c", f"import torch, {wheel}")

    rounds = min(arguments.rounds + 2, len(SMALL_WHEELS))
    found = medians(rounds, {"envkit": lambda: work(envkit), "pixi": lambda: work(pixi, "--pypi")})
    show("envkit / pixi", found["envkit"] / found["pixi"])
    for name, (first, *later) in zip(found, adding.values(), strict=True):
        print(f"  {name}'s add alone: the first {first:.2f} s, later ones {statistics.median(later):.2f} s")
    copier = Tool(envkit.folder.with_name("floor"), "cp", {})
    prefix = (envkit.folder / ".envkit" / envkit.environ["ENVKIT_TARGET"]).resolve()
    medians(rounds, {"cp -al of the environment": lambda: copier.forget("copy")("-al", prefix, "copy")})


def disk_bytes(*folders):
    """Return the folders' size on disk, counting a hard-linked file once."""
    return int(subprocess.check_output(["du", "--total", "--summarize", "-B1", *folders]).split()[-2])


def start(scratch, arguments):
    print("Commands with nothing to do, in the team project")
    envkit = envkit_in(scratch / "envkit", ["python=3.12"], TEAM, {"linux-cpu": {"source": "conda-forge"}})
    envkit("create")
    floor = Tool(scratch / "floor", sys.executable, {})
    commands = (["run", "--", "true"], ["shell-hook", "--shell", "bash"], ["--help"], ["create"], ["status"])
    works = {" ".join(words): lambda words=words: envkit(*words) for words in commands}
    found = medians(
        7 * arguments.rounds, works | {"import click, yaml": lambda: floor("-c", "import click, yaml")}
    )
    for name in works:
        show(f"{name} / import", found[name] / found["import click, yaml"])


def scale(scratch, arguments):
    print("Ten times the work, empty cache")
    bases = list(TARGETS) * 4
    # Services of one SDK: as many small wheels as one likes. They import boto3 without declaring it.
    services = (
        "acm amp amplify appconfig appflow appmesh apprunner appstream appsync athena account backup batch "
        "braket budgets ce chime cloud9 cloudfront cloudhsm cloudsearch cloudtrail cloudwatch codebuild "
        "codecommit codedeploy comprehend config connect databrew datasync dax detective dlm dms docdb ds "
        "dynamodb ebs ecr ecs efs eks elb emr es events firehose fis fms"
    )
    wheels = ["boto3", *(f"mypy-boto3-{service}" for service in services.split())][:50]
    tools = {
        "lock 1 target": envkit_in(scratch / "a", ["python=3.12"], TEAM, bases[:1]),
        "lock 10 targets": envkit_in(
            scratch / "b",
            ["python=3.12"],
            TEAM,
            {f"t{n}": {"base": base} for n, base in enumerate(bases[:10])},
        ),
        "create 5 wheels": envkit_in(scratch / "c", ["python=3.12"], wheels[:5], ["linux-cpu"]),
        "create 50 wheels": envkit_in(scratch / "d", ["python=3.12"], wheels, ["linux-cpu"]),
    }
    works = {
        name: lambda name=name, tool=tool: tool.forget(tool.cache, "lockfiles", ".envkit")(name.split()[0])
        for name, tool in tools.items()
    }
    one, ten, few, many = medians(arguments.rounds, works).values()
    show("10 targets / 1", ten / one)
    show("50 wheels / 5", many / few)


def main():
    parts = {part.__name__: part for part in (uv, lock, train, add, start, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cuda", action="store_true", help="train with PyPI's CUDA wheels; needs 25 GB")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"unknown part: {', '.join(unknown)}")
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory(prefix="envkit-benchmark-") as scratch:
            parts[name](Path(scratch), arguments)


if __name__ == "__main__":
    main()
