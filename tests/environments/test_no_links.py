"""A project on a disk without symbolic links or junctions, such as exFAT or a share."""

import sys

import pytest
from support.system import ENVKIT_WITHOUT_LINKS, IS_WINDOWS, TARGET, posix_only


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_everything_works_and_the_loss_is_said_before_installing(small, tmp_path, is_elsewhere):
    small.program = (sys.executable, "-c", ENVKIT_WITHOUT_LINKS)
    small.environ |= {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    if is_elsewhere:
        small.environ["ENVKIT_ENVS_DIR"] = str(tmp_path / "envs")
    first = small("create")
    assert first.err.index("this disk has no links") < first.err.index("Installing")
    assert f"is installed in {small.link}" in first.out
    assert small("create", "--json").json["link"] is None
    home = small.link.parent
    if IS_WINDOWS and not is_elsewhere:
        assert home == small.folder / ".envkit" / ".g"
    else:
        assert (home.name, f"environment, in {home}." in first.err) == ("envs", True)
    assert "no links" not in small.upgrade().err
    assert small("run", "demo").out == "2\n"
    small("status", "--deep")
    small("rollback")
    assert small.running_version() == 1
    items = small("clean", "--all", "--keep-days", "0", "--json").json["items"]
    assert max(item["bytes"] for item in items if item["kind"] == "environment") > 10_000
    assert list(home.iterdir()) == [small.link]
    assert (len(small.generations()), list(small.folder.glob(".envkit/.*.tmp"))) == (1, [])


@posix_only
def test_a_prefix_on_such_a_disk_is_refused_before_installing(small):
    small.program = (sys.executable, "-c", ENVKIT_WITHOUT_LINKS)
    err = small("create", "--prefix", "no.envkit/env", code=2).err
    assert ("no symbolic links" in err, "Installing" in err) == (True, False)


def test_what_a_failed_junction_left_blocks_nothing(small):
    left = small.folder / ".envkit" / f".{TARGET}.0123abcd.tmp"
    left.mkdir(parents=True)
    small("create")
    assert not left.exists()


def test_a_file_of_the_users_in_the_links_place_is_left_alone(small):
    notes = small.write('{"format": 1}', f".envkit/{TARGET}")
    assert "is not a link" in small("create", code=1).err
    assert notes.read_text() == '{"format": 1}'
