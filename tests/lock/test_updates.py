"""Pins stay where they are until they are moved."""

import pytest
from support.wheels import Wheel


@pytest.fixture
def aged(upstream):
    """Locked in March; in June everything got a newer version."""
    conda, pypi = upstream.conda, upstream.pypi
    for version, day in (("1.0", "2026-03-01"), ("2.0", "2026-06-01")):
        conda.add("libcore", version, published=day)
        conda.add("tool", version, [f"libcore >={version}"], published=day)
        conda.add("bystander", version, published=day)
        pypi.add(Wheel("base", version), day)
        pypi.add(Wheel("app", version, [f"base>={version}"]), day)
        pypi.add(Wheel("other-thing", version), day)
        if version == "1.0":
            upstream.manifest(["app", "other-thing"], ["python=3.12", "tool", "bystander"], targets=["m1"])
            upstream.envkit("lock")
    return upstream


def moved(upstream):
    versions = upstream.versions("m1") | upstream.versions("m1", "conda")
    return {name for name, version in versions.items() if version == "2.0"}


EVERYTHING = {"libcore", "tool", "bystander", "base", "app", "other-thing"}


def test_a_fresh_lock_is_left_alone_with_no_network(aged):
    before, requests = aged.path("m1").stat().st_mtime_ns, aged.requests()
    result = aged.envkit("lock", "--json")

    assert result.json["targets"][0]["status"] == "unchanged"
    assert (aged.path("m1").stat().st_mtime_ns, aged.requests()) == (before, requests)


def test_a_new_line_keeps_every_other_pin(aged):
    aged.manifest(["app", "other-thing", "numpy"], ["python=3.12", "tool", "bystander"], targets=["m1"])
    result = aged.envkit("lock", "--json")

    assert result.json["targets"][0]["changes"] == [
        {"manager": "pip", "name": "numpy", "change": "added", "old": None, "new": "2.5.0"}
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--update", "app"], {"app", "base"}),
        (["--update", "base", "--update", "Other_Thing"], {"base", "other-thing"}),
        (["--update", "tool"], {"tool", "libcore"}),
        (["--update"], EVERYTHING),
    ],
)
def test_update_moves_a_package_and_only_what_it_forces(aged, words, expected):
    result = aged.envkit("lock", *words)

    assert moved(aged) == expected
    shown = {line.split()[0] for line in result.err.splitlines() if line.split()[-2:] == ["1.0", "2.0"]}
    assert shown == expected


def test_updating_a_package_that_nothing_needs_any_more_removes_it(aged):
    aged.manifest(["app"], ["python=3.12", "tool"], targets=["m1"])
    aged.envkit("lock", "--update", "other-thing", "--update", "bystander")

    assert aged.versions("m1") == {"app": "1.0", "base": "1.0"}
    assert "bystander" not in aged.versions("m1", "conda")


def test_a_mistyped_name_gets_the_nearest(aged):
    assert "Did you mean 'bystander'?" in aged.envkit("lock", "--update", "bistander", code=2).err


def test_exclude_newer_holds_both_managers_moves_pins_back_and_persists(aged):
    aged.envkit("lock", "--update")
    aged.envkit("lock", "--exclude-newer", "2026-05-31")
    assert moved(aged) == set()

    aged.envkit("lock", "--check")
    aged.envkit("lock", "--update", "app", "--update", "tool")
    assert moved(aged) == set()

    aged.envkit("lock", "--update")
    assert moved(aged) == EVERYTHING


def test_exclude_newer_dates_a_release_on_the_torch_index_by_pypi(upstream):
    upstream.pypi.add_torch("2.16.0", pythons=["3.12"], uploaded="2026-12-10")
    upstream.manifest()
    result = upstream.envkit("lock", "-t", "linux-cpu", "--exclude-newer", "2026-12-01")

    assert upstream.versions("linux-cpu") == {"torch": "2.15.0+cpu", "torchvision": "0.30.0+cpu"}
    assert "nothing published after 2026-12-01" in result.err


@pytest.mark.parametrize("target", ["m1", "win-cuda"])
def test_torch_stays_when_its_pin_is_lifted_until_it_is_updated(upstream, target):
    upstream.manifest(["torch==2.14.0", "torchvision"])
    upstream.envkit("lock", "-t", target)
    before = upstream.packages(target)

    upstream.manifest(["torch", "torchvision"])
    assert "kept until `envkit lock --update torch`" in upstream.envkit("lock").err
    assert upstream.packages(target) == before

    upstream.envkit("lock", "--update", "torch")
    assert upstream.versions(target)["torchvision"].startswith("0.31.0")


def test_update_takes_a_file_that_its_publisher_replaced(upstream):
    version = upstream.torch.add_nightly("2026-12-20", pythons=["3.12"])
    upstream.manifest(["torch"])
    upstream.envkit("lock", "-t", "m1-nightly")
    upstream.torch.add_torch(version, ["cpu"], "nightly", pythons=["3.12"], files={"rebuilt.py": ""})

    (change,) = upstream.envkit("lock", "--update", "torch", "--json").json["targets"][0]["changes"]
    assert (change["name"], change["change"]) == ("torch", "rebuilt")


def test_the_same_request_gives_the_same_bytes_in_any_order_and_company(upstream):
    upstream.manifest(["torch==2.4.1+cu118", "torchvision", "numpy"], ["python=3.12", "pip"])
    upstream.envkit("lock", "-t", "linux-cpu")
    alone = upstream.path("linux-cpu").read_bytes()
    upstream.path("linux-cpu").unlink()

    upstream.manifest(["numpy", "torchvision", "torch==2.4.1+cu118"], ["pip", "python=3.12"])
    upstream.envkit("lock", "-t", "m1", "-t", "linux-cpu", "-t", "win-cuda")
    assert upstream.path("linux-cpu").read_bytes() == alone


def test_an_old_pin_that_is_merely_kept_is_not_said_to_be_ruled_out(upstream):
    upstream.pypi.add(Wheel("kept", "1.0"), "2019-01-01")
    upstream.pypi.add(Wheel("kept", "5.0"), "2026-01-01")
    upstream.pypi.add(Wheel("held", "1.0"), "2019-01-01")
    upstream.pypi.add(Wheel("held", "5.0"), "2026-01-01")
    upstream.pypi.add(Wheel("holder", "1.0", ["held<2"]), "2026-01-01")
    upstream.manifest(["kept==1.0", "held", "holder"], targets=["m1"])
    upstream.envkit("lock")
    upstream.manifest(["kept", "held", "holder"], targets=["m1"])
    said = upstream.envkit("lock", "--verbose").err
    assert upstream.versions("m1")["kept"] == "1.0"
    assert "kept 1.0 is years older" not in said
    assert "held 1.0 is years older than 5.0" in said
