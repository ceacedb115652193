"""`lock --check` and `create --locked` see a change to anything that a lock depends on."""

import pytest
from support.system import TARGET


def settle(project):
    for _ in range(2):
        assert project("lock", "--check").out == f"{TARGET}: fresh\n"
        assert project("create", "--locked").out == project.up_to_date + "\n"


def test_a_change_to_the_lock_the_manifest_or_the_set_of_locks_is_seen(working):
    settle(working)
    whole = working.lock_path.read_text()
    working.write(whole[:-300], "lockfiles/linux-xpu.conda-lock.yml")
    assert "linux-xpu: damaged" in working("lock", "--check", code=1).out
    (working.lock_path.parent / "linux-xpu.conda-lock.yml").unlink()
    working.lock_path.write_text(whole[:-300])
    working("lock", "--check", code=1)
    working("create", code=2)
    working.lock_path.write_text(whole)
    settle(working)
    working.ask_for_next()
    working("lock", "--check", code=1)
    working("create", "--locked", code=1)


@pytest.mark.parametrize("line", ["-r more.txt", "-c more.txt"])
def test_a_change_to_an_included_file_is_seen(small, line):
    small.write("", "more.txt")
    small.upgrade(more=line)
    settle(small)
    small.write("demo<9", "more.txt")
    small("lock", "--check", code=1)
    small("create", "--locked", code=1)
