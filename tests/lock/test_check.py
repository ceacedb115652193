"""`lock --check`, and locks that are cut, merged, foreign or from the future."""

import shutil
from pathlib import Path

import pytest
import yaml
from support.cli import CLOSED_PORT, REPOSITORY
from support.wheels import Wheel

SAMPLE = Path(__file__).parent / "data" / "format-1"
LOCK = "lockfiles/m1.conda-lock.yml"


@pytest.fixture
def sample(envkit):
    """A project as the first release of envkit locked it. It can reach no registry."""
    shutil.copytree(SAMPLE, envkit.folder, dirs_exist_ok=True)
    envkit.environ |= {"ENVKIT_CONDA_MIRROR": CLOSED_PORT, "ENVKIT_PYPI_INDEX": CLOSED_PORT}
    return envkit


def edit(envkit, name, old, new):
    text = (envkit.folder / name).read_text()
    assert old in text
    envkit.write(text.replace(old, new), name)


def test_a_format_1_lock_is_still_read_in_full(sample):
    (found,) = sample("lock", "--json").json["targets"]

    assert (found["status"], found["python"]) == ("unchanged", "3.10.20")
    assert found["torch"]["version"] == "1.13.1"
    assert found["torch"]["held_back"].endswith("the manifest asks for torch==1.13.1")
    assert found["needs"]["macos"] == "12.3"
    assert found["notes"] == ["numpy is held below 2: this torch was built for NumPy 1"]
    assert found["packages"] == len(yaml.safe_load((SAMPLE / LOCK).read_bytes())["package"])


def test_this_repositorys_locks_are_fresh_and_portable(envkit):
    result = envkit("lock", "--check", "--json", cwd=REPOSITORY)

    assert {"linux-cpu", "linux-cuda", "m1", "win-cpu"} <= {
        found["target"] for found in result.json["targets"]
    }
    for found in result.json["targets"]:
        packages = yaml.safe_load((REPOSITORY / found["path"]).read_bytes())["package"]
        assert [entry["url"] for entry in packages if not entry["url"].startswith("envkit-")] == []


def test_check_imports_no_solver_and_no_network_library(sample):
    result = sample("lock", "--check", env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "envkit.lock.reader" in imported
    assert not imported & {"rattler", "requests", "uv", "rich", "envkit.resolve"}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("torchvision", "torchaudio", "pip: torchaudio was added\n  pip: torchvision was removed"),
        ("python<3.11", "python=3.9", "conda: python 3.9.* was added"),
        ("m1:", 'm1: {macos: "14.0"}', "target: macos is 14.0, but was 15.0"),
        ("portable: true", "portable: false", "settings: portable was removed"),
        ("channels:", "variables: {A: b}\nchannels:", "variables: A=b was added"),
    ],
)
def test_check_says_why_a_lock_is_stale(sample, old, new, reason):
    edit(sample, "environment.yml", old, new)
    result = sample("lock", "--check", code=1)

    assert reason in result.out
    assert "Run `envkit lock --target m1`" in result.err
    assert (sample.folder / LOCK).read_bytes() == (SAMPLE / LOCK).read_bytes()


def test_comments_order_other_targets_and_line_endings_leave_a_lock_fresh(sample):
    edit(sample, "environment.yml", "[torch==1.13.1, torchvision]", "[TorchVision, torch == 1.13.1]  # why")
    edit(sample, "environment.yml", "    m1:", "    win-cpu:\n    m1:")
    edit(sample, LOCK, "\n", "\r\n")

    statuses = {t["target"]: t["status"] for t in sample("lock", "--check", "--json", code=1).json["targets"]}
    assert statuses == {"win-cpu": "missing", "m1": "fresh"}


DAMAGE = {
    "empty": lambda text: "",
    "cut in half": lambda text: text[: len(text) // 2],
    "cut between entries": lambda text: text[: text.rindex("- name:")],
    "cut in the last line": lambda text: text[:-4],
    "conflict": lambda text: text.replace("- name: torch\n", "<<<<<<< HEAD\n- name: torch\n=======\n"),
    "entry twice": lambda text: text + text[text.rindex("- name:") :],
    "other version": lambda text: text.replace("version: 0.14.1", "version: 0.14.0"),
    "wrong shape": lambda text: text.replace(
        """envkit_asked: '{"channels": ["conda-forge"]""", """envkit_asked: '{"channels": 1"""
    ),
    "binary": lambda text: text[:900] + "\0" * 900,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_lock_is_refused_and_left_as_it_is(sample, damage):
    damaged = damage((SAMPLE / LOCK).read_text())
    sample.write(damaged, LOCK)

    assert sample("lock", "--check", "--json", code=1).json["targets"][0]["status"] == "damaged"
    result = sample("lock", code=2)
    assert LOCK in result.err
    assert "envkit lock --repair" in result.err
    assert (sample.folder / LOCK).read_text() == damaged


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("envkit_format: '1'", "envkit_format: '4'", "newer envkit"),
        ("envkit_", "other_", "not written by envkit"),
    ],
)
def test_a_lock_of_a_newer_envkit_or_another_tool_is_never_replaced(sample, old, new, expected):
    edit(sample, LOCK, old, new)

    assert expected in sample("lock", "--repair", code=2).err
    assert new in (sample.folder / LOCK).read_text()


def test_repair_locks_afresh_where_nothing_is_installed(upstream):
    upstream.pypi.add(Wheel("tqdm"))
    upstream.manifest(["tqdm"], targets=["m1"])
    upstream.envkit("lock")
    whole = upstream.path("m1").read_bytes()
    upstream.path("m1").write_bytes(whole[:-200])

    assert "afresh" in upstream.envkit("lock", "--repair").err
    assert upstream.path("m1").read_bytes() == whole
