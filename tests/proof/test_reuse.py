"""A new generation keeps only that part of the last proof which its changes cannot touch."""

import re
from dataclasses import replace
from importlib.metadata import PathDistribution

import pytest
from support.loading import Loaded, install
from support.sources import save

from envkit.install.layout import STATE_FOLDER, site_packages
from envkit.install.runtime import runtime_of_python
from envkit.lock.model import Lock, Package
from envkit.proof import history
from envkit.proof.clashes import may_clash
from envkit.proof.imports import Imports
from envkit.proof.plan import Kept
from envkit.proof.proof import prove
from envkit.proof.report import Check, Report
from envkit.proof.reuse import Environment, kept_from
from envkit.targets.host import Gpu, Host
from envkit.targets.target import built_in


def wheel(name, version="1", **more):
    return Package("pip", name, version, f"https://x.test/{name}-{version}.whl", name + version, **more)


TORCH, SYMPY, RICH = wheel("torch", depends=(("sympy", ""),)), wheel("sympy"), wheel("rich")
OLD = Lock(built_in("linux-cpu"), (TORCH, SYMPY, RICH))
TRAINING, NOTHING = ["cnn.loss"], None
TORCH_ALONE = [*TRAINING, "torch.import"]
EVERYTHING = [*TORCH_ALONE, "import.rich", "use.rich"]


def kept_checks(
    folder, lock, files=(), device="cpu", wanted="cpu", host=None, old=OLD, tasks=(), sought="by-name"
):
    checks = tuple(Check(name, "passed") for name in (*EVERYTHING, "script.mine"))
    checks += (Check("import.rich.rich-cli", "skipped", "script does not load"),) if tasks else ()
    report = Report("python", wanted, "cpu", checks, "then", 1, target_device=device)
    key = history.ProofKey.here(old.digest)
    looked_for = {"(training)": ["torch", "tqdm"], "rich": ["torch", "tqdm", "rich", "pygments", sought]}
    facts = {
        "device": {},
        "looked_for": looked_for,
        "passed_statements": [],
        "pythonpath": history.pythonpath_digest(),
    }
    history.keep(folder / "old" / STATE_FOLDER, key._replace(host=host or key.host), report.to_json(), facts)
    for side, each, more in (("old", old, ()), ("new", lock, files)):
        texts = dict(more)
        for name in (package.name for package in each.packages):
            module = name.replace("-", "_")
            texts = {f"{module}-1.dist-info/RECORD": f"{module}.py,,", f"{module}.py": ""} | texts
        save(texts, site_packages(folder / side))
    imports = Imports(root=folder, tasks=dict(tasks))
    kept = kept_from(Environment(folder / "old", old), Environment(folder / "new", lock), imports)
    return kept and [check.name for check in kept.checks]


def with_more(package):
    return replace(OLD, packages=(*OLD.packages, package))


@pytest.mark.parametrize(
    ("lock", "files", "expected"),
    [
        (with_more(wheel("new")), {}, EVERYTHING),
        (with_more(wheel("pygments")), {}, TORCH_ALONE),
        (with_more(wheel("tqdm")), {}, NOTHING),
        (with_more(wheel("new")), {"new-1.dist-info/entry_points.txt": "[torch.backends]\na=b:c"}, NOTHING),
        (with_more(wheel("new")), {"new-1.dist-info/entry_points.txt": "[pytest11]\na=b:c"}, EVERYTHING),
        (with_more(wheel("by-name")), {}, TORCH_ALONE),
        (with_more(wheel("new")), {"new-1.dist-info/METADATA": "Requires-Dist: torch"}, TRAINING),
        (replace(OLD, packages=(TORCH, SYMPY)), {}, TORCH_ALONE),
        (replace(OLD, packages=(TORCH, SYMPY, wheel("rich", "2"))), {}, TORCH_ALONE),
        (with_more(wheel("new")), {"new.pth": "import new"}, NOTHING),
        (with_more(wheel("numpy")), {}, NOTHING),
        (with_more(replace(wheel("mkl"), manager="conda")), {}, NOTHING),
        (replace(OLD, packages=(TORCH, wheel("sympy", "2"), RICH)), {}, NOTHING),
        (replace(OLD, variables={"OMP_NUM_THREADS": "1"}), {}, NOTHING),
    ],
)
def test_what_a_change_leaves_standing(tmp_path, lock, files, expected):
    assert kept_checks(tmp_path, lock, files) == expected


@pytest.mark.parametrize(
    ("source", "needs", "expected"),
    [
        ("int PyInit_new;", None, False),
        ("int PyInit_new;", "libssl.so.3", True),
        ('int PyInit_new; char *opened_later = "libmpi.so";', None, True),
        ("int PyInit_new, omp_get_max_threads;", None, True),
        ("int of_a_plain_library;", None, True),
    ],
)
def test_only_a_self_contained_extension_cannot_clash(sketch, compiled, source, needs, expected):
    install(sketch, "new", files={"new/new.so": compiled(source, needs)})
    assert may_clash(PathDistribution(next(sketch.site.glob("new-*.dist-info")))) == expected


ASKER = """\
from importlib import metadata, util
metadata.version("By_Version")
util.find_spec("probed")
__name__ = "torch._dynamo.trace_rules"
def add(name): util.find_spec(name)
add("listed")
"""


def test_what_counts_as_looked_for(sketch):
    install(sketch, "by-version")
    install(sketch, "asker", ASKER, requires=["by-version"])
    looked_for = set(Loaded(sketch).looked_for["asker"])
    assert looked_for & {"by-version", "probed", "listed"} == {"by-version", "probed"}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import pkgutil; list(pkgutil.iter_modules())", "*"),
        ("from importlib import metadata; list(metadata.distributions())", "*"),
        ("import subprocess, sys; subprocess.run([sys.executable, '-c', ''])", "*"),
        ("import shutil; shutil.which('helper')", "/helper"),
        ("import subprocess\ntry: subprocess.run(['helper', 'secret'])\nexcept OSError: pass", "/helper"),
        ("import pathlib; (pathlib.Path(__file__).parents[1] / 'other/data.txt').read_text()", "other"),
        ("from importlib import metadata; metadata.entry_points(); metadata.packages_distributions()", None),
    ],
)
def test_a_package_can_look_for_another_without_importing_it(sketch, code, name):
    install(sketch, "asker", files={"asker/__init__.py": code})
    save({"other/data.txt": ""}, sketch.site)
    looked_for = set(Loaded(sketch).looked_for["asker"])
    assert looked_for & {"*", "/helper", "/secret", name} == ({name} if name else set())


@pytest.mark.parametrize(
    ("sought", "expected"), [("*", TORCH_ALONE), ("/tool", TORCH_ALONE), ("/other", EVERYTHING)]
)
def test_a_new_program_touches_the_packages_that_sought_it(tmp_path, sought, expected):
    files = {"new-1.dist-info/RECORD": "../../../bin/tool,,", "../../../bin/tool": ""}
    assert kept_checks(tmp_path, with_more(wheel("new")), files, sought=sought) == expected


@pytest.mark.parametrize(("command", "is_kept"), [("pytest", True), ("rich-cli a.txt", False)])
def test_a_script_that_did_not_load_is_tried_again_once_a_task_runs_it(tmp_path, command, is_kept):
    assert ("import.rich" in kept_checks(tmp_path, with_more(wheel("new")), tasks={"go": command})) == is_kept


def test_a_package_that_is_newly_asked_for_is_checked_in_full(tmp_path):
    assert kept_checks(tmp_path, replace(OLD, named=("pip:rich",))) == TORCH_ALONE


@pytest.mark.parametrize("origin", [{"host": "another"}, {"device": "cuda"}])
def test_nothing_is_kept_from_another_host_or_device(tmp_path, origin):
    assert kept_checks(tmp_path, with_more(wheel("new")), **origin) is None


@pytest.mark.parametrize(("gpus", "expected"), [((), EVERYTHING), ((Gpu("cuda", "A10"),), NOTHING)])
def test_what_passed_without_the_gpu_stands_until_there_is_one(tmp_path, monkeypatch, gpus, expected):
    monkeypatch.setattr("envkit.targets.host.probe", lambda: Host("linux-64", gpus=gpus))
    old = replace(OLD, target=built_in("linux-cuda"))
    new = replace(with_more(wheel("new")), target=old.target)
    assert kept_checks(tmp_path, new, device="cuda", wanted="cuda", old=old) == expected


@pytest.mark.parametrize(
    ("pretended", "outcome", "is_kept"),
    [((), "device-absent", True), (("pretend.two_cuda_cards",), "proved", False)],
)
def test_training_is_kept_only_for_the_device_that_torch_finds(
    planted, monkeypatch, pretended, outcome, is_kept
):
    monkeypatch.setattr("envkit.targets.host.probe", lambda: Host("linux-64"))
    on_cpu = Kept("then", (Check("cnn.loss", "passed", kept=True),), {"id": "cpu"}, True)
    report = prove(runtime_of_python(str(planted(*pretended))), "cuda", skip_once=["*"], kept=on_cpu)
    (loss,) = (check for check in report.checks if check.name == "cnn.loss")
    assert (report.outcome, loss.kept) == (outcome, is_kept)
    assert ("1 kept from the earlier proof" in report.summary) == is_kept


def test_real_torch_trains_once_and_a_new_wheel_must_still_load(envkit):
    def create(more, code=0):
        settings = "envkit: {targets: {linux-cpu: {source: conda-forge}}}"
        envkit.write(f"dependencies: [python=3.12, pip: [torch, {more}]]\n{settings}\n")
        return envkit("create", "--json", code=code)

    def passed_now(report):
        return {c["name"] for c in report["checks"] if c["status"] == "passed" and not c["kept"]}

    first = create("").json["report"]
    second = create("iniconfig").json["report"]
    assert (second["proved"], second["kept_from"]) == (True, first["when"])
    assert "trained on cpu earlier" in second["summary"]
    assert passed_now(second) == {"python", "lock", "import.iniconfig"}
    assert {c["name"] for c in second["checks"]} == {c["name"] for c in first["checks"]} | passed_now(second)
    assert passed_now(create("").json["report"]) == {"python", "lock"}
    # The environment's own C++ runtime is loaded before any wheel can load the system's.
    maps = envkit("run", "--", "python", "-c", "print(open('/proc/self/maps').read())").out
    assert re.search(r"/\.envkit/\S+/lib/libstdc\+\+", maps)
    assert "import.pyreadline" in create("iniconfig, pyreadline", code=1).err
