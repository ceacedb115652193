"""A project on a disk without symbolic links or junctions, such as exFAT or a share."""

import sys

import pytest
from support.system import TARGET

# As on Windows, a junction that fails leaves an empty folder.
ENVKIT_WITHOUT_LINKS = """
import errno, os, sys
from envkit.cli.main import main

def hook(event, arguments):
    if event in ("os.symlink", "_winapi.CreateJunction") and ".envkit" in str(arguments[1]):
        os.mkdir(arguments[1])
        raise OSError(errno.EPERM, "Operation not permitted")

sys.addaudithook(hook)
main()
"""


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_everything_works_and_the_loss_is_said_before_installing(small, tmp_path, is_elsewhere):
    small.program = (sys.executable, "-c", ENVKIT_WITHOUT_LINKS)
    home = tmp_path / "envs" if is_elsewhere else small.folder / ".envkit" / ".g"
    if is_elsewhere:
        small.environ["ENVKIT_ENVS_DIR"] = str(home)
    first = small("create")
    assert first.err.index("this disk has no links") < first.err.index("Installing")
    assert f"is installed in {small.link}" in first.out
    assert (small.link.parent, small("create", "--json").json["link"]) == (home, None)
    assert "no links" not in small.upgrade().err
    assert small("run", "demo").out == "2\n"
    small("status", "--deep")
    small("rollback")
    assert small.running_version() == 1
    items = small("clean", "--all", "--keep-days", "0", "--json").json["items"]
    assert max(item["bytes"] for item in items if item["kind"] == "environment") > 10_000
    assert list(home.iterdir()) == [small.link]
    assert (len(small.generations()), list(small.folder.glob(".envkit/.*.tmp"))) == (1, [])


def test_what_a_failed_junction_left_blocks_nothing(small):
    left = small.folder / ".envkit" / f".{TARGET}.0123abcd.tmp"
    left.mkdir(parents=True)
    small("create")
    assert not left.exists()


def test_a_file_of_the_users_in_the_links_place_is_left_alone(small):
    notes = small.write('{"format": 1}', f".envkit/{TARGET}")
    assert "is not a link" in small("create", code=1).err
    assert notes.read_text() == '{"format": 1}'
