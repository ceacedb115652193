import os
import re
import signal
import time

import pytest
import yaml
from support.wheels import Wheel

TARGET = "linux-cuda-nightly"
# It logs what it ran in, then judges by the day.
CHECK = """\
import importlib.metadata as m, os, sys, time, torch
with open("log", "a") as log:
    print(torch.day, m.version("torch").partition("+")[2], m.version("tqdm"), file=log)
print("the command's own output")
if torch.day == os.environ.get("STALL"):
    time.sleep(60)
if torch.day in os.environ.get("UNTESTABLE", ""):
    sys.exit(125)
if torch.day >= sys.argv[1]:
    os.kill(os.getpid(), 11) if os.environ.get("CRASH") else sys.exit(1)
"""


def words(good, bad, broken_from, *flags):
    dates = ("--good", f"2026-{good}", "--bad", f"2026-{bad}")
    return ("bisect", "-t", TARGET, *dates, *flags, "--", "python", "check.py", f"2026-{broken_from}")


@pytest.fixture(autouse=True)
def tested(envkit):
    envkit.write(CHECK, "check.py")
    log = envkit.write("", "log")
    return lambda: [line.split() for line in log.read_text().splitlines()]


def test_sixty_days_with_gaps_take_at_most_eight_installs(envkit, nightlies, pypi, tested):
    envkit("create", "-t", TARGET, "--nightly", "2026-10-26", "--exclude-newer", "2026-11-01", "--no-verify")
    pypi.add(Wheel("tqdm", "2.0"))
    lock, link = envkit.folder / "lockfiles" / f"{TARGET}.conda-lock.yml", envkit.folder / ".envkit" / TARGET
    before = lock.read_bytes(), link.readlink()

    found = envkit(*words("10-25", "12-23", "11-24", "--json")).json

    assert found["last_good"] == {
        "date": "2026-11-22",
        "versions": {"torch": "2.17.0.dev20261122+cu132", "torchvision": "0.32.0.dev20261122+cu132"},
        "commits": {"torch": nightlies.commit("2026-11-22")},
    }
    assert (found["first_bad"]["date"], found["untested"]) == ("2026-11-25", [])
    assert found["pin"] == ["nightly: 2026-11-22"]
    assert found["installs"] == len(tested()) <= 8
    assert [day for day, _, _ in tested()[:2]] == ["2026-12-23", "2026-10-25"]
    assert {(variant, tqdm) for _, variant, tqdm in tested()} == {("cu132", "1.0")}
    assert (lock.read_bytes(), link.readlink()) == before
    assert envkit("run", "--", "python", "-c", "import torch; print(torch.day)").out == "2026-10-26\n"
    assert not list(envkit.folder.glob(".envkit/.bisect/*/"))


def test_the_printed_pin_locks_the_last_good_one(envkit, nightlies):
    result = envkit(*words("11-28", "11-30", "11-30"), env={"CRASH": "1"})

    assert "The first bad nightly is 2026-11-30: killed by signal 11" in result.out
    assert f"{nightlies.commit('2026-11-29')}...{nightlies.commit('2026-11-30')}" in result.out
    assert "the command's own output" in result.err
    assert not (envkit.folder / "lockfiles").exists()
    manifest = envkit.folder / "environment.yml"
    pin = yaml.safe_load(result.out.partition("environment.yml:\n")[2])
    manifest.write_text(manifest.read_text() + yaml.safe_dump(pin))
    assert "2.17.0.dev20261129" in envkit("lock").text


def test_a_pyproject_is_bisected_and_the_pin_is_in_its_syntax(envkit):
    (envkit.folder / "environment.yml").unlink()
    project = '[project]\nname = "lab"\nrequires-python = "==3.12.*"\ndependencies = ["torch", "tqdm"]\n'
    manifest = envkit.write(project, "pyproject.toml")
    pin = envkit(*words("11-28", "11-30", "11-30"), env={"CRASH": "1"}).out.partition("pyproject.toml:\n")[2]
    manifest.write_text(project + pin)
    assert "2.17.0.dev20261129" in envkit("lock").text


def test_exact_pins_are_set_aside_and_a_forced_move_is_named(envkit):
    envkit.write("dependencies:\n  - python=3.12\n  - pip: [torch==2.17.0.dev20261101, tqdm]\n")
    envkit("lock", "-t", "linux-cuda", "--exclude-newer", "2026-11-01")
    command = [word.replace(TARGET, "linux-cuda") for word in words("11-30", "12-01", "12-01")]
    result = envkit(*command)
    assert "Also changed: sympy 1.0 -> 2.0" in result.out
    assert result.out.endswith("  - torch==2.17.0.dev20261130\n")


def test_days_that_cannot_be_tested_widen_the_answer(envkit, tested):
    command = words("11-02", "11-05", "11-04", "--skip", "2026-11-03", "--json")
    found = envkit(*command, env={"UNTESTABLE": "2026-11-04"}, code=1).json
    assert (found["first_bad"]["date"], found["untested"]) == ("2026-11-05", ["2026-11-03", "2026-11-04"])
    assert len(tested()) == 3


def test_ends_that_were_not_built_move_outwards_and_a_hang_is_bad(envkit):
    result = envkit(*words("11-08", "11-09", "12-31", "--timeout", "5"), env={"STALL": "2026-11-10"})
    assert "so 2026-11-07 is the good end" in result.err
    assert "The first bad nightly is 2026-11-10: no end within 5 s" in result.out


def test_a_bad_end_that_passes_stops_it_at_once(envkit, tested):
    assert (
        "2026-11-05 was given as bad, but it passes" in envkit(*words("11-01", "11-05", "12-31"), code=1).err
    )
    assert len(tested()) == 1


def test_it_resumes_after_ctrl_c_and_after_a_kill(envkit, tested):
    command = words("11-01", "11-05", "11-03", "--json")
    for stalled, how in (("2026-11-01", signal.SIGINT), ("2026-11-02", signal.SIGKILL)):
        process = envkit.start(*command, env={"STALL": stalled}, start_new_session=True)
        while [stalled, "cu132", "1.0"] not in tested():
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        os.killpg(process.pid, how)
        process.communicate()

    result = envkit(*command)

    assert "Resuming" in result.err
    assert result.json["first_bad"]["date"] == "2026-11-03"
    assert [day[-2:] for day, _, _ in tested()] == ["05", "01", "01", "03", "02", "02"]


def test_verdicts_of_a_script_that_was_then_edited_are_forgotten(envkit, tested):
    envkit.write(CHECK.replace("time.sleep(60)", "sys.exit(130)"), "check.py")
    envkit(*words("11-01", "11-02", "11-02"), env={"STALL": "2026-11-01"}, code=130)
    envkit.write("", "check.py")
    assert "was given as bad, but it passes" in envkit(*words("11-01", "11-02", "11-02"), code=1).err


def test_with_no_command_verify_is_the_judge(envkit, nightlies):
    """No stand-in can train, so the good end is found out too."""
    nightlies.add_day("2026-11-01", ["cpu"], {"torch/__init__.py": "raise ImportError('first symbol')\n"})
    nightlies.add_day("2026-11-02", ["cpu"], {"torch/__init__.py": "raise ImportError('second symbol')\n"})

    dates = ("--good", "2026-11-01", "--bad", "2026-11-02")
    result = envkit("bisect", "-t", "linux-cpu-nightly", *dates, code=1)

    assert re.search("2026-11-02 is bad: .*second symbol", result.err)
    assert re.search("given as good, but it fails\n.*first symbol", result.err)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (f"-t {TARGET} --good 2026-11-05 --bad 2026-11-01", 2, "is not before"),
        (f"-t {TARGET} --good 11/01/2026 --bad 2026-11-05", 2, "Write it as 2026-12-20"),
        ("-t linux-cuda --good 2026-11-01 --bad 2026-11-05", 2, "Pass --target linux-cuda-nightly"),
        ("-t m1-nightly --good 2026-11-01 --bad 2026-11-05", 3, "Apple silicon"),
        (f"-t {TARGET} --good 2024-05-20 --bad 2026-11-05 -- true", 1, "lists 2026-10-25 to 2026-12-23"),
        (f"-t {TARGET} --good 2026-11-01 --bad 2026-11-05 -- check.py", 2, "python train.py"),
    ],
)
def test_bad_input_is_explained(envkit, arguments, code, message):
    assert message in envkit("bisect", *arguments.split(), code=code).err
