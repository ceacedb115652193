"""constraints, overrides, exclude, exclude-newer and pypi-names."""

import yaml
from support.wheels import Wheel

M1 = {"targets": ["m1"]}


def test_a_constraint_bounds_either_managers_package_and_asks_for_none(upstream):
    for version in ("1", "2"):
        upstream.conda.add("lib_core", version)
    upstream.conda.add("tool", "1", ["lib_core"])
    upstream.pypi.add(Wheel("app", requires=["numpy"]))
    constraints = ["lib_core<2", "numpy<2", "requests<3", "torch<2.15"]
    upstream.manifest(["app", "torch"], ["python=3.12", "tool"], constraints=constraints, **M1)
    upstream.envkit("lock")
    assert upstream.versions("m1") == {"app": "1.0", "numpy": "1.26.4", "torch": "2.14.1"}
    assert upstream.versions("m1", "conda")["lib_core"] == "1"
    upstream.manifest(["app", "torch"], ["python=3.12", "tool"], **M1)
    assert "constraints: numpy<2 was removed" in upstream.envkit("lock", "--check", code=1).out


def test_a_conflict_offers_overrides_that_lock_and_keep_the_family_paired(upstream):
    upstream.pypi.add(Wheel("faces", requires=["torch<2.3", "torchvision<0.18"]))
    upstream.manifest(["torch>=2.14", "faces"], **M1)
    offered = yaml.safe_load(upstream.envkit("lock", "--json", code=1).json["error"]["next"].splitlines()[-1])
    upstream.manifest(["torch>=2.14", "faces"], **offered, **M1)
    upstream.envkit("lock")
    assert upstream.versions("m1") == {"faces": "1.0", "torch": "2.16.0", "torchvision": "0.31.0"}


def test_an_override_does_not_replace_the_users_own_range(upstream):
    upstream.pypi.add(Wheel("app", requires=["numpy>=3"]))
    upstream.manifest(["app", "numpy<2"], overrides=["numpy"], **M1)
    upstream.envkit("lock")
    assert upstream.versions("m1")["numpy"] == "1.26.4"


def test_an_excluded_package_goes_with_what_only_it_needs(upstream):
    upstream.conda.add("tool", "1", ["gui"])
    upstream.conda.add("gui", "1", ["fonts"])
    upstream.conda.add("fonts", "1")
    upstream.pypi.add(Wheel("app", requires=["unpublished", "requests"]))
    upstream.manifest(
        ["app", "numpy"], ["python=3.12", "tool"], exclude=["gui", "unpublished", "numpy"], **M1
    )
    assert "numpy is left out: it is under exclude" in upstream.envkit("lock").err
    assert upstream.versions("m1").keys() == {"app", "requests"}
    assert upstream.versions("m1", "conda").keys() == {"python", "pip", "tool"}


def test_exclude_newer_in_the_manifest_holds_through_an_update(upstream):
    for version, day in (("1", "2026-03-01"), ("2", "2026-07-01")):
        upstream.pypi.add(Wheel("app", version), day)
        upstream.conda.add("tool", version, published=day)
    upstream.manifest(["app"], ["python=3.12", "tool"], **{"exclude-newer": "2026-06-01"}, **M1)
    upstream.envkit("lock", "--update")
    assert (upstream.versions("m1")["app"], upstream.versions("m1", "conda")["tool"]) == ("1", "1")
    assert upstream.envkit("lock", "--json").json["targets"][0]["status"] == "unchanged"


def test_the_users_own_name_map_keeps_a_package_from_being_installed_twice(upstream):
    upstream.conda.add("lab-requests", "2.33.0", ["python"])
    upstream.pypi.add(Wheel("app", requires=["requests"]))
    upstream.manifest(
        ["app"], ["python=3.12", "lab-requests"], **{"pypi-names": {"lab-requests": "requests"}}, **M1
    )
    upstream.envkit("lock")
    assert upstream.versions("m1") == {"app": "1.0"}
