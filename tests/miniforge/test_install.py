import json
import os
import signal
import subprocess
import time

import pytest
from support.server import Response

VERSION = "25.1.1-99"
# The least that passes for an installer. It is called as: -b -f -p PREFIX
SMALL = """\
mkdir -p "$4/bin" "$4/conda-meta"
echo '{"channel": "conda-forge"}' > "$4/conda-meta/conda-25.1.1-0.json"
printf '#!/bin/sh\\necho conda 25.1.1\\n' > "$4/bin/conda"
chmod +x "$4/bin/conda"
"""


def install(envkit, prefix, version=VERSION, **options):
    return envkit("miniforge", "install", "--version", version, "--prefix", prefix, **options)


@pytest.mark.exhaustive
def test_a_real_installer_runs_unattended_and_is_reused(envkit, releases, real_installer, home):
    version, file = real_installer
    releases.publish(version, file)
    for profile in (".bashrc", ".zshrc", ".profile"):
        (home / profile).write_text("# mine\n")

    first = envkit("miniforge", "install", "--version", version, "--json", env={"PYTHONHOME": ""}).json

    assert (first["prefix"], first["reused"]) == (str(home / "miniforge3"), False)
    said = subprocess.run([first["conda"], "--version"], capture_output=True, text=True, check=True).stdout
    assert said == f"conda {version.partition('-')[0]}\n"
    assert {file.read_text() for file in home.iterdir() if file.is_file()} == {"# mine\n"}
    releases.stop()
    assert "Reusing" in envkit("miniforge", "install").out
    assert "another Miniforge" in envkit("miniforge", "install", "--version", "24.3.0-0", code=2).err
    moved = (home / "miniforge3").rename(home / "moved")
    assert "not a working Miniforge" in install(envkit, moved, version, code=2).err
    assert (moved / "bin" / "conda").exists()


def test_the_bundled_hash_outranks_the_mirrors(envkit, releases, tmp_path):
    releases.publish("26.7.2-0", f"touch {tmp_path}/ran\n")
    result = envkit("miniforge", "install", "--prefix", tmp_path / "conda", code=1)
    assert "does not match its sha256" in result.err
    assert "It was not run" in result.err
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "conda").exists()


def test_a_file_unlike_its_published_hash_is_not_run_and_the_next_try_works(envkit, releases, tmp_path):
    releases.publish(VERSION, "the first upload")
    releases.put(releases.path(VERSION), f"touch {tmp_path}/ran\n")
    assert "does not match its sha256" in install(envkit, tmp_path / "conda", code=1).err
    assert not (tmp_path / "ran").exists()
    releases.publish(VERSION, SMALL)
    assert "Installed" in install(envkit, tmp_path / "conda").out


@pytest.mark.parametrize(
    ("published", "cause"),
    [(None, "does not have"), ("<html>Sign in</html>", "did not answer with a sha256")],
)
def test_with_no_hash_nothing_is_downloaded(envkit, releases, published, cause):
    releases.publish(VERSION, SMALL)
    releases.put(f"{releases.path(VERSION)}.sha256", published)
    result = envkit("miniforge", "download", "--version", VERSION, code=1)
    assert cause in result.err
    assert "ENVKIT_MINIFORGE_MIRROR" in result.err
    assert not releases.asked(r"\.sh$")


def test_another_platforms_installer_is_downloaded_once_but_not_run(envkit, releases, tmp_path):
    sha256 = releases.publish(VERSION, b"MZ" * 2_000_000, "Windows-x86_64.exe", ending="\r\n")
    faults = [Response(503), Response(200, b"MZ" * 2_000_000, cut_after=1_500_000)]
    releases.hook = lambda request: faults.pop(0) if faults and request.path.endswith(".exe") else None
    words = ("--target", "win-cpu", "--version", VERSION)

    assert envkit("miniforge", "download", *words, "--json").json["sha256"] == sha256

    assert releases.requests[-1].headers["Range"].startswith("bytes=1")
    releases.stop()
    copy = envkit("miniforge", "download", *words, "--offline", "--output", tmp_path / "out").out.strip()
    assert copy == str(tmp_path / "out" / f"Miniforge3-{VERSION}-Windows-x86_64.exe")
    assert os.path.getsize(copy) == 4_000_000  # noqa: PTH202
    mine = envkit.write("mine", os.path.basename(copy))  # noqa: PTH119
    envkit("miniforge", "download", *words, "--offline", "--output", ".", code=2)
    assert mine.read_text() == "mine"
    assert "cannot run on this machine" in envkit("miniforge", "install", *words, code=3).err


@pytest.mark.parametrize(
    "files",
    [
        {"notes.txt": "mine"},
        {"bin/conda": "", "conda-meta/conda-25.1.1-0.json": json.dumps({"channel": "pkgs/main"})},
        {"bin/conda": "", "conda-meta/conda-25.1.1-0.json": "{"},
    ],
)
def test_anything_else_is_left_as_it_is(envkit, releases, files):
    for name, text in files.items():
        envkit.write(text, f"there/{name}")
    assert "does not overwrite" in install(envkit, "there", code=2).err
    assert {name: (envkit.folder / "there" / name).read_text() for name in files} == files
    assert not releases.requests


def test_a_path_with_a_space_is_refused_before_the_download(envkit, releases):
    assert "refuses a path with ' '" in install(envkit, "my conda", code=2).err
    assert not releases.requests


def test_a_failed_installer_is_quoted_and_leaves_nothing(envkit, releases):
    releases.publish(VERSION, SMALL + "echo 'ERROR: Not enough free disk space' >&2; exit 1\n")
    assert "Not enough free disk space" in install(envkit, "conda", code=1).err
    assert not (envkit.folder / "conda").exists()


def test_a_killed_install_is_not_taken_for_a_good_one(envkit, releases):
    releases.publish(VERSION, SMALL + 'if [ -n "$STALL" ]; then touch "$4/half"; sleep 60; fi\n')
    words = ("miniforge", "install", "--version", VERSION, "--prefix", "conda")
    process = envkit.start(*words, env={"STALL": "1"}, start_new_session=True)
    while not (envkit.folder / "conda" / "half").exists() and process.poll() is None:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    assert "Installed" in envkit(*words).out
    assert sorted(path.name for path in (envkit.folder / "conda").iterdir()) == ["bin", "conda-meta"]


def test_two_at_once_install_once(envkit, releases):
    releases.publish(VERSION, "sleep 1\n" + SMALL)
    words = ("miniforge", "install", "--version", VERSION, "--prefix", "conda", "--json")
    processes = [envkit.start(*words) for _ in range(2)]
    assert sorted(json.loads(process.communicate()[0])["reused"] for process in processes) == [False, True]
