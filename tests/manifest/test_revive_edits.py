"""`revive` changes only the versions of the lines that its target uses."""

import pytest

from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.notes import note
from envkit.revive.changes import LineEdit, NoChannel, applied, in_place_of
from envkit.targets.target import built_in

WHY = note("why")
HASH = f"--hash=sha256:{'a' * 64}"
GROUP = "dependencies: []\nenvkit:\n  groups:\n    dev:\n"


@pytest.mark.parametrize(
    ("before", "plan", "after"),
    [
        (
            "dependencies:\n- a=0  # [win]\n- lab::a=1  # [linux]\n",
            [in_place_of(CondaSpec("a"), "2", WHY)],
            "dependencies:\n- a=0  # [win]\n- lab::a=2  # [linux]  # why\n",
        ),
        (
            "dependencies:\n- a=1\nenvkit:\n  groups:\n    dev:\n    - a\n"
            "  targets: {m1: {dependencies: [a=0]}}\n",
            [in_place_of(CondaSpec("a"), "2", WHY)],
            "dependencies:\n- a=2  # why\nenvkit:\n  groups:\n    dev:\n    - a=2  # why\n"
            "  targets: {m1: {dependencies: [a=0]}}\n",
        ),
        (
            "dependencies:\n- pip:\n  - a==0; os_name == 'nt'\n  - a[x]==1 --no-build-isolation\n",
            [in_place_of(PipRequirement("a"), "2", WHY)],
            "dependencies:\n- pip:\n  - a==0; os_name == 'nt'\n  - a[x]==2 --no-build-isolation  # why\n",
        ),
        (
            f"dependencies:\n- pip:\n  - a==1 {HASH}\n  - b==1 {HASH}\n",
            [LineEdit("a", "a[x]==1", WHY), LineEdit("b", "b==2", WHY)],
            f"dependencies:\n- pip:\n  - a[x]==1 {HASH}  # why\n  - b==2  # why; its --hash no longer fits\n",
        ),
        (
            f"{GROUP}      - ruff\n      - pytables=3  # [unix]\n",
            [in_place_of(CondaSpec("pytables"), None, WHY), in_place_of(PipRequirement("tables"), "3", WHY)],
            f"{GROUP}      - ruff\n      - pip:\n          - tables==3  # [unix] # why\n",
        ),
        (
            "dependencies:\n- python\n- pip:\n  - -r needs.txt  # [linux]\n",
            [LineEdit("a", "a==2", WHY)],
            "dependencies:\n- python\n- pip:\n  - a==2  # [linux]  # why\n  - b  # [linux]\n",
        ),
        (
            "channels: [gone, lab]\ndependencies:\n- gone::a=1\n",
            [NoChannel("gone", "", WHY)],
            "channels: [lab]\ndependencies:\n- a=1\n",
        ),
    ],
    ids=["selectors", "places", "markers", "hashes", "to PyPI", "include", "channel"],
)
def test_a_change_keeps_all_that_it_is_not_about(tmp_path, before, plan, after):
    (tmp_path / "needs.txt").write_text("a==1\nb\n")
    changed = applied(before.encode(), tuple(plan), tmp_path, built_in("linux-cpu"), lambda why: why.code)
    assert changed.decode() == after
