"""`envkit compare` on real environments of a small project."""

import os
import shlex
import subprocess

import pytest
from support.small_project import SmallProject

JOB = """\
import os, pathlib, sys, time, demo
scratch = pathlib.Path(os.environ["ENVKIT_SCRATCH"])
assert not any(scratch.iterdir())
assert os.environ["HUB_TOKEN"] == "s3cret"
scale = 1.01 if demo.__version__ in sys.argv else 1
lines = [f"step {n} loss={scale * 0.9**n:.5f} elapsed {time.time() % 1}" for n in range(10)]
(scratch / "out.log").write_text("\\n".join(lines))
print(*lines, sep="\\n")
"""
CACHING = """\
import pathlib, demo
cache = pathlib.Path("cached.txt")
cache.exists() or cache.write_text(demo.__version__)
print("loss", cache.read_text())
"""
WORKERS = """\
import multiprocessing, random, subprocess, sys
def draw(queue):
    queue.put(random.random())
if __name__ == "__main__":
    drawn = [random.random()]
    for method in multiprocessing.get_all_start_methods() * 2:
        context = multiprocessing.get_context(method)
        queue = context.Queue()
        context.Process(target=draw, args=(queue,)).start()
        drawn.append(queue.get())
        code = "import random; print(random.random())"
        drawn.append(float(subprocess.check_output(["python", "-c", code])))
    assert len(set(drawn)) == len(drawn)
    print("score", *drawn)
"""
# No lock holds it, so each side must find it in the manifest.
SECRET = "  tasks: {train: python job.py}\nvariables: {HUB_TOKEN: s3cret}\n"


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, shared_dir):
    """Version 1 is committed and installed, and version 2 is the current environment."""
    with SmallProject(tmp_path_factory.mktemp("compare"), shared_dir, real_python=True) as project:
        project.write(JOB, "job.py")
        program = project.write(f'#!/bin/sh\nexec {shlex.join(project.command())} "$@"\n', "bin/envkit")
        program.chmod(0o755)
        project.environ["PATH"] = f"{program.parent}{os.pathsep}{project.environ['PATH']}"
        project.upgrade("--no-verify", tail=SECRET)
        assert "no previous environment" in project("compare", "--", "python", "job.py", code=1).err
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for words in (["init"], ["add", "lockfiles"], ["commit", "-m", "one"]):
            subprocess.run(["git", *who, *words], cwd=project.folder, check=True, capture_output=True)
        project.upgrade("--no-verify", tail=SECRET)
        yield project


def test_agreement_shows_the_packages_and_changes_nothing(upgraded):
    before = upgraded.lock_path.read_bytes(), upgraded.link.resolve(), upgraded.generations()
    result = upgraded("compare", "--", "python", "job.py")
    for text in ("runs 2 to 5 times", "demo 1 -> 2", "2 of each", "The numbers agree: 10 values", "* both"):
        assert text in result.text
    assert (upgraded.lock_path.read_bytes(), upgraded.link.resolve(), upgraded.generations()) == before


def test_a_fault_in_a_metrics_file_is_a_difference(upgraded):
    found = upgraded("compare", "--json", "--metrics", "out.log", "--", "python", "job.py", "2", code=1).json
    assert (found["verdict"], found["first"]["label"], found["first"]["new"]) == ("differ", "loss", 1.01)
    assert found["error"]["what"] == "The numbers differ: loss."
    upgraded("compare", "--against", "linux-cpu", "--", "python", "job.py", "2")


@pytest.mark.parametrize(
    ("words", "code", "expected"),
    [
        (["--", "python", "-c", "print('done')"], 1, "No numbers were found"),
        (["--", "python", "-c", "import demo; assert demo.__version__ == '1'"], 1, "failed in current"),
        (["--keep", "lsos", "--", "python", "job.py"], 2, "--keep lsos matches no label"),
        (["--metrics", "job.py", "--", "python", "job.py"], 1, "did not write job.py"),
        (["--against", "nowhere", "--", "python", "job.py"], 2, "git knows no ref"),
        (["--", "python", "-c", "import os; os.mkdir('once')"], 1, "failed in previous"),
        (["--", "python", "-c", CACHING], 1, "current read cached.txt, which previous had just written"),
        (
            ["--", "sh", "-c", "PYTHONPATH=$(echo .envkit/linux-cpu/lib/*3.12/site-packages) python job.py"],
            1,
            "PYTHONPATH",
        ),
        (["--", "absent"], 2, "no program absent"),
        (["--", "sh", "-c", ".envkit/linux-cpu/bin/python job.py"], 1, "did not stay in previous"),
        (["--", "sh", "-c", "echo loss=1"], 1, "did not start the Python of previous"),
        (["--no-seed", "python", "-c", "import random; print('loss', random.random())"], 1, "none, as asked"),
    ],
)
def test_what_is_never_agreement(upgraded, words, code, expected):
    assert expected in upgraded("compare", *words, code=code).text


@pytest.mark.parametrize(
    "words",
    [
        ["train", "2"],
        ["--", "envkit", "run", "--locked", "train", "2"],
        ["--", "sh", "-c", 'eval "$(envkit shell-hook)"; PYTHONPATH=. python job.py 2'],
        ["--", ".envkit/linux-cpu/bin/python", "job.py", "2"],
    ],
    ids=["task", "nested run", "hook", "path"],
)
def test_each_run_stays_on_its_side(upgraded, words):
    assert "The numbers differ: loss." in upgraded("compare", *words, code=1).out


def test_an_unseeded_job_is_seeded_alike(upgraded):
    code = "import random; print('score', random.random(), hash('text') % 1000)"
    assert upgraded("compare", "--json", "python", "-c", code).json["seeding"] == "alike"


def test_each_child_process_draws_its_own_numbers_and_the_same_in_every_run(upgraded):
    upgraded.write(WORKERS, "workers.py")
    assert "2 of each" in upgraded("compare", "python", "workers.py").text


def test_another_targets_new_lock_is_said_not_to_be_covered(upgraded):
    other = upgraded.lock_path.with_name("linux-xpu.conda-lock.yml")
    other.write_bytes(upgraded.lock_path.read_bytes())
    try:
        assert "The lock of linux-xpu has changed too" in upgraded("compare", "train").err
        assert upgraded("rollback", "--json").json["not_covered"] == ["linux-xpu"]
        upgraded("rollback")
    finally:
        other.unlink()


def test_a_refs_lock_is_installed_for_the_while_when_its_environment_is_gone(upgraded):
    upgraded("clean", "--all", "--keep-days", "0")
    assert (
        "demo 1 -> 2" in upgraded("compare", "--against", "HEAD", "envkit", "run", "train", "1", code=1).out
    )
    assert len(upgraded.generations()) == 1
    assert not list(upgraded.cache.glob(".scratch-*"))
