"""`.envkit/` as format 1 wrote it. Later releases must keep reading this, so never edit the records here."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support.cli import REPOSITORY
from support.system import needs_links, python_in

from envkit.files import set_link

SAMPLE = REPOSITORY / "tests" / "lock" / "data" / "format-1"


@pytest.fixture(params=[pytest.param("link", marks=needs_links), "file"])
def state(envkit, request):
    shutil.copytree(SAMPLE, envkit.folder, dirs_exist_ok=True)
    lock = (SAMPLE / "lockfiles" / "m1.conda-lock.yml").read_text()
    digest = lock.split("envkit_digest: ")[1].split()[0]
    home = envkit.folder.resolve() / ".envkit"
    records = {
        "generation.json": {
            "target": "m1",
            "digest": digest,
            "prefix": str(home / ".g" / "0a1b2c"),
            "project": str(home.parent),
            "created": 1798200000.0,
        },
        "inventory.json": {"packages": {"conda": {"tool": ["1.0", "0"]}, "pip": {}}, "unlike": []},
        "report.json": {
            "lock_digest": digest,
            "proved": True,
            "outcome": "proved",
            "summary": "Proved.",
            "when": "2026-12-25T12:00:00+00:00",
        },
    }
    for name, record in records.items():
        envkit.write(json.dumps({"format": 1, **record}), f".envkit/.g/0a1b2c/conda-meta/envkit/{name}")
    envkit.write(lock, ".envkit/.g/0a1b2c/conda-meta/envkit/lock.yml")
    envkit.write("{}", ".envkit/.g/0a1b2c/conda-meta/tool-1.0-0.json")
    envkit.write('{"format": 1, "last": "m1", "retired": {}}', ".envkit/.history.json")
    if request.param == "link":
        set_link(home / "m1", Path(".g/0a1b2c"))
    else:
        envkit.write('{"format": 1, "folder": ".g/0a1b2c"}', ".envkit/m1")
    python = python_in(home / ".g" / "0a1b2c")
    python.parent.mkdir(exist_ok=True)
    python.touch(0o755)
    return home / ".g" / "0a1b2c" / "conda-meta" / "envkit"


def test_format_1_opens_whole(envkit, state):
    (target,) = envkit("status", "--json").json["targets"]
    assert (target["lock"], target["environment"], target["drift"]) == ("fresh", "current", [])
    assert target["proof"]["summary"] == "Proved."
    assert (
        envkit("run", sys.executable, "-c", "import os; print(os.environ['CONDA_PREFIX'])").out.strip()
        == target["prefix"]
    )


def test_a_newer_format_is_refused_and_never_cleaned_away(envkit, state):
    (state / "generation.json").write_text('{"format": 2}')
    for words in (["status"], ["clean", "--all", "--keep-days", "0"]):
        assert "newer envkit" in envkit(*words, code=1).err
    assert (state / "lock.yml").exists()
