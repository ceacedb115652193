import re
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from support.sources import project, sdist
from support.torch_index import MAC, SimpleIndex, tag_of
from support.wheels import Wheel

from envkit.manifest.cooldown import duration_in

WEEK = {"exclude-newer": "7d"}


def ago(**length):
    return (datetime.now(UTC) - timedelta(**length)).strftime("%Y-%m-%dT%H:%M:%SZ")


@pytest.fixture
def upstream(upstream):
    """Stand-ins on which demo and tool have an old release, one of a week and an hour, and two young ones."""
    for version, time in {
        "1": ago(days=90),
        "2": ago(hours=169),
        "3": ago(hours=167),
        "4": ago(hours=1),
    }.items():
        upstream.pypi.add(Wheel("demo", version), uploaded=time)
        upstream.conda.add("tool", version, published=time)
    return upstream


def locked(upstream, *words, target="m1"):
    upstream.envkit("lock", *words)
    return upstream.versions(target) | upstream.versions(target, "conda")


@pytest.mark.parametrize(
    ("text", "duration"),
    [
        *[(text, "7d") for text in ("7d", "1 week", "7 days", "P7D", "PT168H", "1w")],
        *[("1d 12h", "36h"), ("30 minutes", "30m"), ("0d", "0d")],
        *[
            (text, None)
            for text in ("7", "P", "P1M", "1M", "1 month", "-7d", "1.5d", "99999w", "2026-01-01", "")
        ],
    ],
)
def test_spellings_of_a_duration(text, duration):
    assert duration_in(text) == duration


def test_young_releases_wait_and_lock_and_outdated_say_until_when(upstream):
    upstream.manifest(["demo"], ["python=3.12", "tool"], targets=["m1"], **WEEK)
    said = upstream.envkit("lock").err
    assert (upstream.versions("m1")["demo"], upstream.versions("m1", "conda")["tool"]) == ("2", "2")
    (report,) = upstream.envkit("outdated", "--json").json["targets"]
    until = {each["name"]: each["waiting_until"] for each in report["newer"]}
    assert until["python"] is None
    for name in ("demo", "tool"):
        assert timedelta(days=6) < datetime.fromisoformat(until[name]) - datetime.now(UTC) < timedelta(days=7)
        assert f"{name} 4 is out, but the cooldown holds it until {until[name][:10]}" in said


def test_a_locked_version_stays_through_additions_updates_and_new_targets(upstream):
    upstream.manifest(["demo<4"], ["python=3.12", "tool<4"], targets=["m1"])
    upstream.envkit("lock")
    upstream.manifest(["demo<4"], ["python=3.12", "tool<4"], targets=["m1"], **WEEK)
    upstream.envkit("lock", "--check")
    upstream.conda.add("other", "1")
    upstream.manifest(
        ["demo", "numpy"], ["python=3.12", "tool", "other"], targets=["m1", "linux-cpu"], **WEEK
    )
    for words, target in (([], "m1"), ([], "linux-cpu"), (["--update", "demo"], "m1"), (["--update"], "m1")):
        found = locked(upstream, *words, target=target)
        assert (found["demo"], found["tool"]) == ("3", "3")


def test_a_locked_young_build_does_not_let_in_a_younger_one(upstream):
    upstream.manifest([], ["python=3.12", "tool"], targets=["m1"])
    upstream.envkit("lock")
    upstream.conda.add("tool", "4", build="1", published=ago(minutes=1))
    upstream.manifest([], ["python=3.12", "tool"], targets=["m1"], **WEEK)
    upstream.envkit("lock", "--update")
    assert upstream.packages("m1", "conda")["tool"]["url"].endswith("tool-4-0.conda")


def test_a_wheel_that_came_after_its_sdist_is_said_to_wait(upstream):
    tag = tag_of("3.12", MAC)
    upstream.pypi.add(Wheel("fast", "1", tag=tag))
    upstream.pypi.add_file("fast", "fast-2.tar.gz", sdist("fast", "2", project("fast", "2")), ago(days=8))
    upstream.pypi.add(Wheel("fast", "2", tag=tag), uploaded=ago(days=5))
    upstream.manifest(["fast"], targets=["m1"], **WEEK)
    said = upstream.envkit("lock").err
    assert "fast 2 is out, but the cooldown holds it" in said and "has no wheel" not in said


def test_an_exact_pin_passes_with_what_it_pins_and_nothing_else(upstream):
    upstream.pypi.add(Wheel("app", "1", ["demo==3", "numpy"]), uploaded=ago(days=1))
    upstream.pypi.add(Wheel("numpy", "2.6.0"), uploaded=ago(days=1))
    upstream.conda.add("suite", "1.0.0", ["tool 3 0"], published=ago(days=1))
    upstream.manifest(["app==1"], ["python=3.12", "suite=1.0.0"], targets=["m1"], **WEEK)
    found = locked(upstream)
    assert (found["demo"], found["tool"], found["numpy"]) == ("3", "3", "2.5.0")


def test_an_exempt_package_moves_with_what_it_pins(upstream):
    upstream.pypi.add(Wheel("app", "1", ["demo==1"]))
    upstream.pypi.add(Wheel("app", "2", ["demo==3"]), uploaded=ago(days=1))
    exempt = {"exclude-newer-exempt": ["app", "tool"]}
    upstream.manifest(["app"], ["python=3.12", "tool"], targets=["m1"], **WEEK, **exempt)
    found = locked(upstream)
    assert (found["app"], found["demo"], found["tool"]) == ("2", "3", "4")


def test_a_hotfix_that_needs_a_young_release_says_so_and_a_misspelt_name_too(upstream):
    upstream.pypi.add(Wheel("app", "1"))
    upstream.pypi.add(Wheel("app", "2", ["demo>2"]), uploaded=ago(days=1))
    settings = {"targets": ["m1"], "exclude-newer-exempt": ["app", "typo"], **WEEK}
    upstream.manifest(["app"], **settings)
    said = upstream.envkit("lock").err
    assert "ask for app>=2" in said and "lists typo, which no lock has" in said and "lists app" not in said
    upstream.manifest(["app>=2"], **settings)
    assert "exclude-newer-exempt: [app, demo, typo]" in upstream.envkit("lock", code=1).err


@pytest.mark.parametrize(("pip", "conda"), [(["demo>2"], []), ([], ["tool>2"]), (["torch>2.16.0"], [])])
def test_the_exemption_that_a_conflict_offers_locks(upstream, pip, conda):
    upstream.pypi.add_torch("2.17.0", pythons=["3.12"], uploaded=ago(days=1))
    upstream.manifest(pip, ["python=3.12", *conda], targets=["m1"], **WEEK)
    offer = re.search(r"exclude-newer-exempt: .*", upstream.envkit("lock", code=1).err)[0]
    upstream.manifest(pip, ["python=3.12", *conda], targets=["m1"], **WEEK, **yaml.safe_load(offer))
    upstream.envkit("lock")


@pytest.mark.parametrize("target", ["m1", "linux-cpu"])
def test_torch_waits_by_its_day_on_pypi_unless_it_is_pinned(upstream, target):
    upstream.pypi.add_torch("2.17.0", pythons=["3.12"], uploaded=ago(days=1))
    upstream.torch.add_release("2.17.0", ["cpu"], pythons=["3.12"])
    upstream.manifest(targets=[target], **WEEK)
    assert "torch 2.17.0 is out, but the cooldown" in upstream.envkit("lock").err
    assert upstream.versions(target)["torch"].startswith("2.16.0")
    upstream.manifest(["torch==2.17.0", "torchvision"], targets=[target], **WEEK)
    assert locked(upstream, target=target)["torchvision"].startswith("0.32.0")


def test_a_nightly_does_not_wait(upstream):
    day = ago(days=1)[:10]
    upstream.torch.add_nightly(day)
    upstream.manifest(targets=["m1-nightly"], **WEEK)
    assert day.replace("-", "") in locked(upstream, target="m1-nightly")["torch"]


@pytest.mark.parametrize("option", ["--extra-index-url", "--index-url"])
def test_an_index_without_upload_times_is_used_and_named(upstream, option):
    with SimpleIndex() as own:
        own.add(Wheel("lab", "1", ["inner", "demo"]))
        own.add(Wheel("inner"))
        if option == "--index-url":
            own.add(Wheel("pip"))
            own.add(Wheel("demo", "2"))
        upstream.manifest([f"{option} {own.url}", "lab"], targets=["m1"], **WEEK)
        said = upstream.envkit("lock").err
    assert upstream.versions("m1") == {"lab": "1", "inner": "1.0", "demo": "2"}
    assert said.count("gives no upload times") == 1
    assert f"{own.origin.removeprefix('http://')} gives no upload times" in said


def test_the_flag_takes_a_duration_and_a_last_day_has_no_exceptions(upstream):
    upstream.manifest(["demo"], ["python=3.12", "tool"], targets=["m1"])
    found = locked(upstream, "--exclude-newer", "30d")
    assert (found["demo"], found["tool"]) == ("1", "1")
    exempt = {"exclude-newer-exempt": ["demo", "tool"]}
    upstream.manifest(["demo"], ["python=3.12", "tool"], targets=["m1"], **WEEK, **exempt)
    found = locked(upstream, "--update", "--exclude-newer", ago(days=3)[:10])
    assert (found["demo"], found["tool"]) == ("3", "3")


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        (None, "", WEEK),
        (
            "pyproject.toml",
            '[project]\nname = "a"\ndependencies = ["demo"]\n'
            '[tool.uv]\nexclude-newer = "2 weeks"\nexclude-newer-package = { demo = false }\n',
            {"exclude-newer": "14d", "exclude-newer-exempt": ["demo"]},
        ),
        (
            "pixi.toml",
            '[workspace]\nplatforms = ["osx-arm64"]\nexclude-newer = "14d"\n'
            '[dependencies]\ntool = "*"\n[exclude-newer]\ntool = "0d"\n',
            {"exclude-newer": "14d", "exclude-newer-exempt": ["tool"]},
        ),
    ],
)
def test_a_written_manifest_has_a_cooldown(envkit, name, text, settings):
    envkit("init", "--target", "m1", *(["--from", envkit.write(text, f"old/{name}")] if name else []))
    written = yaml.safe_load((envkit.folder / "environment.yml").read_text())["envkit"]
    assert {key: value for key, value in written.items() if key != "targets"} == settings


def test_lock_and_outdated_give_the_reason_for_a_yanked_release(upstream):
    upstream.pypi.add(Wheel("demo", "1"), yanked='It is "broken"\nsorry')
    upstream.manifest(["demo==1", "requests"], targets=["m1"])
    assert 'warning: demo 1 is yanked: It is "broken" sorry' in upstream.envkit("lock").err
    upstream.pypi.add(Wheel("requests", "2.33.0"), yanked=True)
    said = upstream.envkit("outdated").out
    assert 'demo 1 is yanked: It is "broken" sorry' in said
    assert "requests 2.33.0 is yanked: its index gives no reason" in said
