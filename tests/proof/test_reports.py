"""What verify prints and writes, and what it refuses."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from envkit.proof.evidence import same_release

DOCS = Path(__file__).parents[2] / "docs"
MISMATCH = "torch-2.13.0-cpu-with-pypi-torchvision"


@pytest.mark.parametrize("command", ["verify", "doctor"])
def test_every_json_field_is_documented(envkit, replayed, command):
    printed = envkit(command, "--python", replayed(MISMATCH), "--json", code=1).json
    assert (printed["format"], printed["exit_code"]) == (1, 1)
    parts = [printed["findings"][0], printed["checks"][0]] if command == "verify" else [printed["host"]]
    fields = set(printed).union(*parts)
    section = (
        (DOCS / "reference.md")
        .read_text("utf-8")
        .partition(f"\n## JSON of {command}\n")[2]
        .partition("\n## ")[0]
    )
    assert fields - set(re.findall(r"`(\w+)`", section)) == set()


@pytest.mark.parametrize(
    ("locked", "stated", "is_same"),
    [
        ("0.8.2", "0.8.0a0", True),
        ("0.9.1", "0.8.0a0", False),
        ("0.8.2", "0.8.0", False),
        ("2.5.1", "2.5.0a0+git1f2e", False),
        ("0.15.1", "0.15.2a0", False),
    ],
)
def test_a_conda_build_may_call_itself_the_first_of_its_series(locked, stated, is_same):
    assert same_release(locked, stated) == is_same


def test_junit_keeps_passed_failed_and_skipped_apart(envkit, replayed):
    words = ("--json", "--junit", "out/verify.xml")
    report = envkit("verify", "--python", replayed(MISMATCH), *words, code=1).json
    (suite,) = ElementTree.parse(envkit.folder / "out" / "verify.xml").getroot()
    tags = {"passed": "system-out", "failed": "failure", "skipped": "skipped"}
    assert [(case.get("name"), case[0].tag) for case in suite.iter("testcase")] == [
        (check["name"], tags[check["status"]]) for check in report["checks"]
    ]
    assert (suite.get("failures"), suite.get("skipped")) == ("2", "4")
    assert "mismatch between torch and torchvision" in suite.find("system-out").text


def test_a_librarys_words_stay_text_in_every_format(envkit, sketch):
    sketch.add("torch", "2.6.0", "raise ImportError('<a> & \\x01 | [b](c) https://me:pw@host.example/')")
    out = envkit("verify", "--python", sketch.python, "--markdown", "--junit", "verify.xml", code=1).out
    assert "| ImportError: \\<a\\> \\&  \\| \\[b\\](c) https://host.example/ |" in out
    message = ElementTree.parse(envkit.folder / "verify.xml").find(".//failure").get("message")
    assert message == "ImportError: <a> &  | [b](c) https://host.example/"


def test_the_users_own_scripts(envkit, planted):
    envkit.write("kept", "data.txt")
    envkit.write(
        "import os\nassert open('data.txt').read() + os.environ['ENVKIT_DEVICE'] == 'keptcpu'", "a.py"
    )
    envkit.write("raise SystemExit('accuracy is 0.3')", "my checks/b.py")
    out = envkit(
        "verify",
        "--python",
        planted(),
        "--skip-import",
        "*",
        "--script",
        "my checks/b.py",
        "--script",
        "a.py",
        code=1,
    ).out
    assert re.search(r"pass +script\.a\.py", out)
    assert re.search(r"FAIL +script\.b\.py +exited with code 1: accuracy is 0\.3", out)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("exit 0", "exited before it had finished"),
        ("echo no stdlib; exit 1", "exited with code 1: no stdlib"),
    ],
)
def test_a_program_that_runs_no_checks_never_passes(envkit, program, line, cause):
    report = envkit("verify", "--python", program(line), "--json", code=1).json
    assert (report["checks"][0]["name"], report["checks"][0]["detail"]) == ("python", cause)
    assert {check["status"] for check in report["checks"][1:]} == {"skipped"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--device", "cdua"), "Did you mean 'cuda'?"),
        (("--device", "rocm"), "ROCm's device is cuda."),
        (("--script", "absent.py"), "no script at"),
        (("--all",), "Leave out --target and --python."),
        (("--json", "--markdown"), "Pass one of them."),
        (("--python", "absent/python"), "no Python at absent/python"),
    ],
)
def test_bad_usage(envkit, program, words, message):
    python = () if "--python" in words else ("--python", program("exit 0"))
    assert message in envkit("verify", *python, *words, code=2).err


def test_with_nothing_installed_it_says_what_to_run(envkit):
    envkit.write("dependencies: [python]\n")
    assert "envkit create" in envkit("verify", "--all", code=1).err
