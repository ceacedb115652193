"""Leaving a group out of an environment or a pack."""

import tarfile

import pytest
from support.cli import Envkit
from support.system import NOTHING
from support.wheels import Wheel

GROUPS = "  groups:\n    dev: [{pip: [linter]}]\n"


@pytest.fixture
def grouped(small):
    small.pypi.add(Wheel("linter", "1"))
    small.ask_for_next(tail=GROUPS)
    return small


def has_linter(project):
    return any(project.site_packages.glob("linter-*"))


def test_a_group_stays_out_until_it_is_asked_for(grouped):
    assert "Did you mean 'dev'" in grouped("create", "--no-group", "devs", code=2).err
    assert "without dev" in grouped("create", "--no-group", "dev").out
    whole = grouped.lock_path.read_text()
    assert ("name: linter" in whole, has_linter(grouped)) == (True, False)
    assert grouped("run", "--locked", *NOTHING).err == ""
    assert grouped("status", "--json").json["targets"][0]["left_out"] == ["dev"]
    assert grouped("create").out.endswith(f"{grouped.up_to_date}, without dev\n")
    grouped.upgrade(tail=GROUPS)
    assert not has_linter(grouped)
    grouped("rollback")
    assert grouped.lock_path.read_text() == whole
    grouped("create", "--all-groups")
    assert has_linter(grouped)
    grouped("create", "--no-group", "dev")
    assert not has_linter(grouped)


def test_a_pack_without_a_group_installs_and_is_up_to_date(grouped, tmp_path):
    pack = tmp_path / "small.tar"
    grouped("pack", "--no-group", "dev", "-o", pack)
    with tarfile.open(pack) as archive:
        assert not [name for name in archive.getnames() if "linter" in name]
    elsewhere = Envkit(tmp_path / "elsewhere", grouped.cache)
    elsewhere("create", "--from-pack", pack)
    assert elsewhere("run", "--locked", "demo").text == "2\n"
    assert "lacks the group dev" in elsewhere("create", "--all-groups", code=2).err
