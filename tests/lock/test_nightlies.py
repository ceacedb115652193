from datetime import date, timedelta

import pytest
from support.server import Response
from support.torch_index import LINUX, MAC, WINDOWS
from support.wheels import Wheel

ONE_PYTHON = {"pythons": ["3.12"]}


@pytest.fixture
def nightlies(upstream):
    """The 19th is missing, the 21st has no Mac build, and on the 22nd torch is ahead of torchvision."""
    for day in ("2026-12-17", "2026-12-18", "2026-12-20"):
        upstream.torch.add_nightly(day, ["cpu", "cu132"], **ONE_PYTHON)
    upstream.torch.add_nightly("2026-12-21", ["cpu", "cu132"], platforms=[LINUX, WINDOWS], **ONE_PYTHON)
    upstream.torch.add_nightly("2026-12-22", ["cpu", "cu132"], companions=False, **ONE_PYTHON)
    upstream.manifest()
    return upstream


def test_each_platform_gets_its_newest_coherent_set(nightlies):
    result = nightlies.envkit(
        "lock", "-t", "m1-nightly", "-t", "linux-cuda-nightly", "-t", "win-cuda-nightly"
    )

    assert nightlies.versions("m1-nightly") == {
        "torch": "2.17.0.dev20261220",
        "torchvision": "0.32.0.dev20261220",
    }
    assert nightlies.versions("linux-cuda-nightly") == {
        "torch": "2.17.0.dev20261221+cu132",
        "torchvision": "0.32.0.dev20261221+cu132",
        "triton": "3.9.0+git1a2b3c4d",
    }
    assert nightlies.versions("win-cuda-nightly")["torch"] == "2.17.0.dev20261221+cu132"
    assert "2.17.0.dev20261222 is out, but no later torch has all its companions" in result.err
    assert "different torch releases" not in result.err


def test_companions_are_paired_by_their_metadata_and_not_by_date(nightlies):
    vision = ("torchvision", "0.32.0.dev20261223", "2.17.0.dev20261222")
    nightlies.torch.add_companion(*vision, ["cpu"], "nightly", **ONE_PYTHON)
    nightlies.envkit("lock", "-t", "m1-nightly")

    assert nightlies.versions("m1-nightly") == {"torch": vision[2], "torchvision": vision[1]}


def test_a_hashless_link_is_locked_with_the_files_true_hash_and_fetched_once(nightlies):
    nightlies.envkit("lock", "-t", "linux-cuda-nightly")

    by_name = {wheel.filename: wheel.sha256 for wheel in nightlies.torch.wheels.values()}
    for entry in nightlies.packages("linux-cuda-nightly").values():
        assert entry["hash"]["sha256"] == by_name[entry["url"].rpartition("/")[2].replace("%2B", "+")]
    assert len(nightlies.torch.asked(r"\.whl$")) == 3

    nightlies.manifest(["torch", "torchvision", "numpy"])
    nightlies.envkit("lock")
    assert len(nightlies.torch.asked(r"\.whl$")) == 3


def test_a_mirror_without_metadata_files_or_ranges_gives_the_same_lock(nightlies):
    nightlies.envkit("lock", "-t", "m1-nightly")
    first = nightlies.path("m1-nightly").read_bytes()
    nightlies.path("m1-nightly").unlink()
    torch = nightlies.torch
    torch.has_metadata = False
    torch.hook = lambda request: (
        Response(body=torch.content(request.path)) if request.path.endswith(".whl") else None
    )

    nightlies.envkit(
        "lock", "-t", "m1-nightly", env={"ENVKIT_CACHE_DIR": str(nightlies.envkit.folder / "cache")}
    )
    assert nightlies.path("m1-nightly").read_bytes() == first


def test_a_date_pins_torch_and_persists_until_a_bare_update(nightlies):
    for day in ("20261219", "20261220"):
        nightlies.torch.add_companion(
            "torchvision", f"0.32.1.dev{day}", "2.17.0.dev20261218", ["cpu"], "nightly"
        )
    nightlies.envkit("lock", "-t", "m1-nightly", "--nightly", "2026-12-18")
    pinned = {"torch": "2.17.0.dev20261218", "torchvision": "0.32.1.dev20261219"}
    assert nightlies.versions("m1-nightly") == pinned

    nightlies.envkit("lock", "--check")
    nightlies.manifest(["torch", "torchvision", "numpy"])
    nightlies.envkit("lock")
    assert nightlies.versions("m1-nightly") == pinned | {"numpy": "2.5.0"}

    nightlies.envkit("lock", "--update")
    assert nightlies.versions("m1-nightly")["torch"] == "2.17.0.dev20261220"


def test_the_manifests_date_replaces_the_one_on_an_earlier_command_line(nightlies):
    nightlies.manifest(targets=["m1", "m1-nightly"])
    nightlies.envkit("lock", "--nightly", "2026-12-20")
    assert not nightlies.path("m1").exists()

    nightlies.manifest(targets={"m1-nightly": {"nightly": "2026-12-17"}})
    nightlies.envkit("lock")
    assert nightlies.versions("m1-nightly")["torch"] == "2.17.0.dev20261217"


@pytest.mark.parametrize(
    ("day", "neighbours"),
    [("2026-12-19", "2026-12-17, 2026-12-18, 2026-12-20"), ("2026-12-21", "2026-12-20, 2026-12-22")],
)
def test_a_missing_date_lists_its_neighbours(nightlies, day, neighbours):
    result = nightlies.envkit("lock", "-t", "m1-nightly", "--nightly", day, code=1)

    assert f"no nightly of {day}" in result.err
    assert neighbours in result.err
    assert "--relax" not in result.err


def test_a_date_whose_companions_were_never_built_says_so_and_lists_others(nightlies):
    result = nightlies.envkit("lock", "-t", "m1-nightly", "--nightly", "2026-12-22", code=1)

    assert "2026-12-22" in result.err.partition("error:")[2]
    assert "2026-12-20" in result.err.partition("next:")[2]


@pytest.mark.parametrize(
    ("pip", "version"),
    [
        (["torch==2.17.0.dev20261218", "torchvision"], "2.17.0.dev20261218"),
        (
            ["--pre", "--extra-index-url https://download.pytorch.org/whl/nightly/", "torch", "torchvision"],
            "2.17.0.dev20261220",
        ),
    ],
    ids=["pin", "index"],
)
def test_the_manifest_can_select_nightlies_and_only_torchs_family_is_a_prerelease(nightlies, pip, version):
    nightlies.pypi.add(Wheel("numpy", "3.0.0rc1"))
    nightlies.manifest([*pip, "numpy"])
    result = nightlies.envkit("lock", "-t", "m1")

    assert nightlies.versions("m1")["torch"] == version
    assert nightlies.versions("m1")["numpy"] == "2.5.0"
    assert "nightly index" in result.err


def test_a_nightly_target_sets_stable_pins_aside_and_says_so(nightlies):
    nightlies.manifest(["torch==2.14.1", "torchvision==0.29.1"])
    result = nightlies.envkit("lock", "-t", "m1-nightly")

    assert nightlies.versions("m1-nightly")["torch"] == "2.17.0.dev20261220"
    assert "torch==2.14.1 is ignored" in result.err


def test_a_delisted_pin_is_found_at_its_url_and_else_the_stable_release_is_offered(nightlies):
    version = nightlies.torch.add_nightly("2026-05-20", release="2.14.0", platforms=[MAC], **ONE_PYTHON)
    nightlies.torch.delist("dev20260520")
    nightlies.manifest([f"torch=={version}", "torchvision"])
    result = nightlies.envkit("lock", "-t", "m1")
    assert nightlies.versions("m1") == {"torch": version, "torchvision": "0.29.0.dev20260520"}
    assert "days old" in result.err

    nightlies.path("m1").unlink()
    nightlies.torch.delist("dev20260520", keep_files=False)
    result = nightlies.envkit("lock", "-t", "m1", code=1)
    assert "Pin torch==2.14.0, the stable release that followed it" in result.err


def test_a_cached_wheel_outlives_its_removal(nightlies):
    nightlies.envkit("lock", "-t", "m1-nightly")
    before = nightlies.packages("m1-nightly")
    nightlies.torch.delist("dev20261220", keep_files=False)

    nightlies.manifest(["torch", "torchvision", "numpy"])
    nightlies.envkit("lock")
    after = nightlies.packages("m1-nightly")
    assert {name: after[name] for name in before} == before


@pytest.mark.parametrize(("age", "warns"), [(44, False), (50, True)])
def test_a_lock_nearing_delisting_warns_also_under_check(upstream, age, warns):
    upstream.torch.add_nightly(date.today() - timedelta(age), **ONE_PYTHON)
    upstream.manifest()

    for words in (["-t", "m1-nightly"], ["--check"]):
        assert (f"is {age} days old" in upstream.envkit("lock", *words).err) == warns


def test_rc_takes_the_test_index(nightlies):
    nightlies.torch.add_release("2.17.0", ["cpu"], "rc", **ONE_PYTHON)
    nightlies.envkit("lock", "-t", "linux-cpu-rc")

    url = nightlies.packages("linux-cpu-rc")["torch"]["url"]
    assert url.startswith("https://download.pytorch.org/whl/test/cpu/torch-2.17.0%2Bcpu")


def test_a_nightly_never_falls_back_to_a_stable_release(upstream):
    upstream.manifest()
    result = upstream.envkit("lock", "-t", "m1-nightly", "--json", code=1)

    assert "has no nightly of torch" in result.json["targets"][0]["error"]["what"]
    assert not upstream.path("m1-nightly").exists()


FAMILY = ["torch", "torchvision", "torchaudio"]


def days_of(upstream, target):
    return {version.partition(".dev")[2][:8] for version in upstream.versions(target).values()}


@pytest.mark.parametrize("words", [["--update", "torch"], ["--update", "torchaudio"], []], ids=str)
def test_the_family_moves_together_though_companions_ask_only_for_a_floor(upstream, words):
    upstream.torch.add_recent_nightly("2026-09-20", "2.15.0")
    upstream.manifest(FAMILY)
    upstream.envkit("lock", "-t", "linux-cpu-nightly")
    upstream.torch.delist("dev20260920")
    version = upstream.torch.add_recent_nightly("2026-12-20")
    upstream.manifest(FAMILY if words else [f"torch>={version}", *FAMILY[1:]])
    upstream.envkit("lock", *words)
    assert days_of(upstream, "linux-cpu-nightly") == {"20261220"}


def test_the_age_warning_reads_the_companions_too(upstream):
    upstream.torch.add_recent_nightly(date.today() - timedelta(80))
    upstream.torch.add_nightly(date.today(), companions=False, **ONE_PYTHON)
    upstream.manifest()
    assert (
        "the torchvision nightly of m1-nightly is 80 days old"
        in upstream.envkit("lock", "-t", "m1-nightly").err
    )


def test_delisted_companions_are_found_whatever_their_numbers_and_tags(upstream):
    version = upstream.torch.add_recent_nightly("2026-09-20", "2.16.0")
    upstream.torch.delist("dev20260920")
    upstream.torch.add_recent_nightly("2026-12-20")
    upstream.manifest([f"torch=={version}", *FAMILY[1:]])
    upstream.envkit("lock", "-t", "linux-cpu", "--nightly", "2026-09-20")
    assert days_of(upstream, "linux-cpu") == {"20260920"}
