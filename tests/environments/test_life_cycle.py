"""One project from an empty cache to a pack, on any system. scripts/emulate.py runs this under Wine and qemu.

The tests share the project, since an installation takes long there.
"""

import socket
import tarfile
import tempfile
from contextlib import closing

import pytest
from support.small_project import SmallProject
from support.system import IS_WINE, TARGET, windows_only
from support.wheels import Wheel

CHECK = 'print("\\u2713 fine")\n'
# Its child holds a connection to the test for as long as it lives.
PARENT = """
import subprocess, sys
child = "import socket, sys; s = socket.create_connection(('127.0.0.1', sys.argv[1])); print(flush=True)"
child += "; s.sendall(s.recv(1))"
process = subprocess.Popen([sys.executable, "-c", child, sys.argv[1]], stdout=subprocess.PIPE)
process.stdout.readline()
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, shared_dir):
    # Under Wine and on GitHub's Windows, shared_dir and the temporary folder can be on two drives.
    with (
        SmallProject(tmp_path_factory.mktemp("life"), shared_dir, real_python=True, cold=True) as project,
        tempfile.TemporaryDirectory(dir=shared_dir) as elsewhere,
    ):
        project.channel.add("pip", "99", {})  # a third of the files, which nothing here uses
        project.write(CHECK, "check.py")
        local = Wheel("nearby").save(elsewhere).as_posix()
        project.created = project.upgrade("--json", more=f"'{local}'", tail="  verify: check.py\n")
        yield project


def test_create_proves_it_and_says_whether_there_is_a_link(project):
    created = project.created
    checks = {check["name"]: check["status"] for check in created.json["report"]["checks"]}
    assert (checks["script.check.py"], checks["import.nearby"]) == ("passed", "passed")
    assert created.json["link"] == (None if IS_WINE else str(project.folder / ".envkit" / TARGET))
    assert ("this disk has no links" in created.err) == IS_WINE


def test_run_passes_on_words_and_the_exit_code(project):
    code = "import sys; print(ascii(sys.argv[1:])); sys.exit(42)"
    words = ["a b", '"é"', "%PATH% $HOME", "*", ""]
    assert project("run", "python", "-c", code, *words, code=42).out == f"{words!a}\n"
    assert project("run", "demo").out == f"{project.version}\n"
    assert "cannot run 'nosuch'" in project("run", "nosuch", code=127).err


def outlives(project, end):
    """Whether the command's child is still there after `end` has ended `envkit run`."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        with project.start("run", "python", "-c", PARENT, server.getsockname()[1], stderr=None) as job:
            connection = server.accept()[0]
            end(job)
    with closing(connection):
        try:
            # The system ends a job's processes a moment after its owner.
            connection.settimeout(2)
            return connection.recv(1) != b""
        except TimeoutError:
            return True
        except ConnectionError:
            return False


@windows_only
def test_a_killed_run_takes_the_commands_children_with_it(project):
    assert not outlives(project, lambda job: job.kill())


def test_what_a_finished_command_left_running_goes_on(project):
    assert outlives(project, lambda job: job.communicate())


def test_upgrade_rollback_pack_and_clean(project):
    manifest, first = (project.folder / "environment.yml").read_text(), project.version
    project.upgrade()
    assert project.running_version() == first + 1
    project("rollback")
    project.write(manifest)
    project.version = first
    assert project.running_version() == first
    project("status", "--deep")
    with tarfile.open(project("pack", "--json").json["path"]) as pack:
        assert f"packages/demo/demo-{first}-py3-none-any.whl" in pack.getnames()
    assert project("clean", "--all", "--keep-days", "0", "--json").json["bytes"] > 0
    assert [entry.samefile(project.link) for entry in project.generations()] == [True]
