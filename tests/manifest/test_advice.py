"""Advice names the user's manifest, and its keys mean the same when they are pasted into either syntax."""

import pytest

from envkit import advice
from envkit.manifest.reader import read_manifest

STARTS = {"environment.yml": "dependencies: []\n", "pyproject.toml": "[project]\ndependencies = []\n"}


@pytest.mark.parametrize("name", STARTS)
def test_a_pasted_block_is_read_as_it_was_meant(tmp_path, name):
    path = tmp_path / name
    advice.speak_of(path)

    def pasted(keys, value):
        path.write_text(STARTS[name] + advice.block(keys, value))
        return read_manifest(path)

    target = pasted(["targets", "mac.old"], {"base": "m1", "macos": "14.10"}).target("mac.old")
    assert (target.base, target.macos) == ("m1", "14.10")
    assert list(map(str, pasted(["overrides"], ["numpy<3,>=1", "six"]).overrules.overrides)) == [
        "numpy<3,>=1",
        "six",
    ]
    assert not pasted(["prebuilt"], False).overrules.prebuilt


def test_a_project_with_no_standard_list_is_pointed_to_envkits_own(tmp_path):
    path = tmp_path / "pyproject.toml"
    advice.speak_of(path)
    path.write_text(STARTS[path.name])
    assert advice.list_of("pip") == "`dependencies`"
    path.write_text('[tool.poetry.dependencies]\nsix = "*"\n')
    assert advice.list_of("pip") == "`tool.envkit.pip`"
