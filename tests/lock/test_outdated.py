import shlex

import pytest
from support.torch_index import WINDOWS, tag_of
from support.wheels import Wheel


def test_only_what_the_target_could_take_is_newer_and_pins_are_named(upstream):
    upstream.conda.add("tool", "1.0")
    upstream.pypi.add(Wheel("tqdm", "4.0"))
    targets = {"old": {"base": "linux-cuda", "gpu": "sm_61"}}
    upstream.manifest(
        ["torch==2.14.0", "torchvision", "tqdm", "numpy"], ["python>=3.12", "tool"], targets=targets
    )
    upstream.envkit("lock")
    before = upstream.path("old").read_bytes()
    upstream.conda.add("tool", "1.10")
    upstream.conda.add("tool", "2.0rc1")
    upstream.pypi.add(Wheel("tqdm", "4.1"))
    upstream.pypi.add(Wheel("tqdm", "5.0"), yanked=True)
    upstream.pypi.add(Wheel("tqdm", "6.0b1"))
    upstream.pypi.add(Wheel("tqdm", "7.0", tag=tag_of("3.12", WINDOWS)))
    upstream.pypi.add(Wheel("tqdm", "8.0", requires_python=">=3.14"))

    (found,) = upstream.envkit("outdated", "--json").json["targets"]
    assert {newer["name"]: (newer["newest"], newer["pin"]) for newer in found["newer"]} == {
        "python": ("3.13.5", None),
        "tool": ("1.10", None),
        "torch": ("2.14.1+cu126", "environment.yml:5: torch==2.14.0"),
        "torchvision": ("0.29.1+cu126", None),
        "tqdm": ("4.1", None),
    }
    assert found["stable_release"] is None
    assert upstream.path("old").read_bytes() == before


@pytest.mark.parametrize(
    ("targets", "words", "moved"),
    [
        ({"m1-nightly": {"nightly": "2026-12-18"}}, [], "m1"),
        (["m1"], ["-t", "m1", "--nightly", "2026-12-18"], "m1"),
    ],
    ids=["nightly target", "option"],
)
def test_the_awaited_release_is_announced_with_a_command_that_moves_to_it(upstream, targets, words, moved):
    for day in ("2026-12-18", "2026-12-20"):
        upstream.torch.add_nightly(day, pythons=["3.12"])
    upstream.manifest(targets=targets)
    upstream.envkit("lock", *words)
    result = upstream.envkit("outdated")
    assert "2.17.0.dev20261220" in result.out
    assert "stable release" not in result.out

    upstream.pypi.add_torch("2.17.0", pythons=["3.12"])
    result = upstream.envkit("outdated")
    assert "torch 2.17.0, the stable release that this lock was waiting for, is out" in result.out

    _, *lock = shlex.split(result.out.splitlines()[-1].partition("&&")[0])
    upstream.envkit(*lock)
    assert upstream.versions(moved)["torch"] == "2.17.0"


@pytest.mark.parametrize(
    ("target", "pin"), [("linux-cpu", "torch==2.16.0.dev20261101"), ("linux-cpu-nightly", "torch<2.15")]
)
def test_a_pin_in_the_way_is_named_as_the_line_to_change(upstream, target, pin):
    upstream.torch.add_nightly("2026-11-01", release="2.16.0", pythons=["3.12"])
    upstream.manifest([pin], targets=[target])
    upstream.envkit("lock")

    release = upstream.envkit("outdated", "--json").json["targets"][0]["stable_release"]
    assert release["edits"] == [f"environment.yml:4: change {pin} to torch==2.16.0"]


def test_without_a_lock_it_says_to_make_one(envkit):
    envkit.write("dependencies: [python]")

    assert "Run `envkit lock`" in envkit("outdated", code=1).err
    assert "m1 is not locked" in envkit("outdated", "-t", "m1", code=1).err


def test_a_release_for_another_python_names_the_python_pin(upstream):
    upstream.conda.add("tool", "1", depends=["python >=3.12"])
    upstream.manifest(["torch"], ["python=3.12", "tool"], targets=["linux-cpu"])
    upstream.envkit("lock")
    upstream.conda.add("tool", "2", depends=["python >=3.13,<3.14.0a0"])
    upstream.torch.add_release("2.17.0", ["cpu"], pythons=("3.13",))
    (found,) = upstream.envkit("outdated", "--json").json["targets"]
    pin = "environment.yml:2: python 3.12.*"
    assert {newer["name"]: newer["pin"] for newer in found["newer"]} == {"python": pin, "tool": pin}
