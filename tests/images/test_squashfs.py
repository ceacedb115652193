"""An environment as one file, with the real mksquashfs and squashfuse."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import sources
from support.cli import Envkit

from envkit.image.squashfs import format as layout
from envkit.image.squashfs import namespace

SETTINGS = """\
  run-variables: {DATA: '${PLACE:-/scratch}/data'}
variables: {STAGE: test, HF_TOKEN: hf_abcdefghijklmnop}
"""
IMAGE = ("--image", "linux-cpu.sqfs")
can_mount = pytest.mark.skipif(bool(namespace.obstacle()), reason="This user cannot mount FUSE here.")


@pytest.fixture(scope="module")
def built(new_project):
    """A project with an editable package and an image, whose tests leave it as it is."""
    with new_project() as project:
        files = sources.project_with_code("lab", "VALUE = 1\n")
        sources.save(files, project.folder / "lab")
        project.ask_for_next("-e ./lab", SETTINGS)
        project("image", "--format", "squashfs")
        yield project


def servers_of(image):
    """Return the processes of squashfuse that serve the image."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = path.read_bytes().split(b"\0")
        except OSError:
            continue
        if words[0] == b"squashfuse_ll" and bytes(image) in words:
            found.append(path.parent)
    return found


@can_mount
def test_it_runs_with_no_environment_or_cache_and_follows_edits(built, tmp_path):
    node = Envkit(built.folder, tmp_path / "cache")
    script = 'demo; echo $STAGE $DATA $HF_TOKEN; python -B -c "import lab; print(lab.VALUE)"; exit 7'
    done = node("run", *IMAGE, "sh", "-c", script, code=7)
    assert (done.out, done.err) == ("2\ntest /scratch/data hf_abcdefghijklmnop\n1\n", "")
    (built.folder / "lab" / "lab" / "__init__.py").write_text("VALUE = 2\n")
    assert node("run", *IMAGE, "--locked", "sh", "-c", script, code=7).out.endswith("\n2\n")
    assert node("verify", *IMAGE, "--json").json["exit_code"] == 0
    assert not (built.folder / ".envkit" / ".g").exists()
    assert len(list((tmp_path / "cache").rglob("*"))) < 6


@can_mount
def test_it_has_bytecode_and_no_secret_or_path_of_the_build(built, tmp_path):
    script = (
        f'grep -rlF -e hf_abcdefghijklmnop -e "{built.cache}" /envkit; ls /envkit/lib/*/*/demo/__pycache__'
    )
    listed = built("run", *IMAGE, "sh", "-c", script).out
    assert listed.split() == ["__init__.cpython-312.pyc", "late.cpython-312.pyc"]


@can_mount
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("way", [None, pytest.param("apptainer", marks=pytest.mark.exhaustive)])
def test_a_signal_is_the_commands_and_no_mount_outlives_it(built, number, way, request):
    variables = request.getfixturevalue(way) | {"ENVKIT_IMAGE_MOUNT": way} if way else {}
    image = built.folder / "linux-cpu.sqfs"
    script = (
        'trap "cat /envkit/share/tool.txt | head -c 1; exit 5" TERM; echo ready; while read x; do :; done'
    )
    process = built.start("run", *IMAGE, "sh", "-c", script, env=variables)
    assert process.stdout.readline() == "ready\n"
    servers = servers_of(image)
    assert servers
    if number == signal.SIGTERM:  # as Slurm does, to every process of the step
        for server in servers:
            os.kill(int(server.name), number)
    process.send_signal(number)
    process.wait()
    assert (process.returncode, process.communicate()[0]) == (
        (5, "2") if number == signal.SIGTERM else (-9, "")
    )
    deadline = time.monotonic() + 120
    while servers_of(image) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not servers_of(image)
    assert "envkit" not in Path("/proc/self/mounts").read_text().split()


@can_mount
def test_an_image_older_than_the_lock_is_said(small):
    small("image", "--format", "squashfs", "--no-verify")
    small.ask_for_next()
    assert "the manifest has changed" in small("run", *IMAGE, "demo").err
    small("lock")
    done = small("run", *IMAGE, "demo")
    assert (done.out, "the lock has changed" in done.err) == ("1\n", True)
    advice = small("run", *IMAGE, "--locked", "demo", code=1).err.split("`")[1]
    small(*advice.split()[1:])
    assert small("run", *IMAGE, "--locked", "demo").out == "2\n"


@pytest.mark.parametrize(
    ("harm", "command"),
    [
        (lambda content: content[:-5000], ("run", "demo")),
        (lambda content: content[:5000] + content[6000:], ("run", "demo")),
        pytest.param(
            lambda content: content[:4] + bytes(90) + content[94:], ("run", "demo"), marks=can_mount
        ),
        (lambda content: content[:5000] + b"flipped" + content[5007:], ("verify",)),
    ],
)
def test_a_damaged_image_is_refused(built, tmp_path, harm, command):
    (tmp_path / "a.sqfs").write_bytes(harm((built.folder / "linux-cpu.sqfs").read_bytes()))
    assert "is damaged" in built(command[0], "--image", tmp_path / "a.sqfs", *command[1:], code=1).err


@can_mount
def test_a_file_that_cannot_be_read_names_the_image(built, tmp_path):
    content = bytearray((built.folder / "linux-cpu.sqfs").read_bytes())
    inodes = int.from_bytes(content[64:72], "little")  # all before that table is the files' data
    content[96:inodes] = bytes(inodes - 96)
    (tmp_path / "a.sqfs").write_bytes(content)
    assert "a.sqfs is damaged" in built("run", "--image", tmp_path / "a.sqfs", "demo", code=1).err


@can_mount
def test_another_checkout_is_not_told_to_replace_the_image(built, tmp_path):
    copy = shutil.copytree(built.folder, tmp_path / "copy")
    said = built("run", "--locked", "--image", built.folder / "linux-cpu.sqfs", "demo", cwd=copy, code=1).err
    assert ("editable packages from" in said, "--output" in said) == (True, False)


def test_an_image_of_a_later_format_is_refused(built, tmp_path, monkeypatch):
    (tmp_path / "a.sqfs").write_bytes(b"hsqs")
    monkeypatch.setattr(layout, "FORMAT", layout.FORMAT + 1)
    layout.append_index(tmp_path / "a.sqfs", {}, {})
    assert "newer envkit" in built("run", "--image", tmp_path / "a.sqfs", "demo", code=2).err


def test_a_node_that_cannot_mount_says_what_to_ask_for(built, tmp_path):
    if namespace.obstacle() or not shutil.which("unshare"):
        pytest.skip("This test turns user namespaces off inside one.")
    command = built.command("run", *IMAGE, "demo")
    script = 'echo 0 > /proc/sys/user/max_user_namespaces; PATH=/nonexistent exec "$@"'
    done = subprocess.run(
        ["unshare", "-Ur", "sh", "-c", script, "sh", *command],
        cwd=built.folder,
        env=built.environ,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3
    assert "User namespaces are turned off, and Apptainer is not on PATH" in done.stderr


def test_a_failure_leaves_the_earlier_image_and_no_other_file(small, tmp_path):
    output = tmp_path / "out" / "a.sqfs"
    small("image", "--format", "squashfs", "-o", output)
    before = output.read_bytes()
    small.write("raise SystemExit(1)", "check.py")
    small.ask_for_next(tail="  verify: [check.py]\n")
    assert "failed its proof" in small("image", "--format", "squashfs", "-o", output, code=1).err
    assert (list(output.parent.iterdir()), output.read_bytes()) == ([output], before)
    output.with_name(".a.sqfs.2350226b.tmp").touch()
    assert "2350226b.tmp is a part" in small("image", "--format", "squashfs", "-o", output, code=1).err
    assert "will not replace" in small("image", "--format", "squashfs", "-o", "check.py", code=2).err
    assert "not a Linux target" in small("image", "--format", "squashfs", "-t", "m1", code=2).err


@can_mount
@pytest.mark.parametrize("kind", ["squashfs", "oci"])
def test_a_full_disk_is_said_and_left_empty(small, tmp_path, base, kind):
    words = ["--base", base] if kind == "oci" else []
    command = small.command("image", "--format", kind, "--no-verify", "-o", tmp_path / "image", *words)
    script = f'mount -t tmpfs -o size=16k none {tmp_path}; "$@"; code=$?; ls -A {tmp_path}; exit $code'
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script, "sh", *command],
        cwd=small.folder,
        env=small.environ,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "No space left" in done.stderr
    assert "give --output a place on another disk" in done.stderr


@pytest.mark.exhaustive
@can_mount
def test_through_apptainer(built, apptainer):
    variables = apptainer | {"ENVKIT_IMAGE_MOUNT": "apptainer"}
    done = built(
        "run", *IMAGE, "sh", "-c", "demo; echo $APPTAINER_COMMAND $STAGE; exit 7", env=variables, code=7
    )
    assert (done.out, done.err) == ("2\nexec test\n", "")
