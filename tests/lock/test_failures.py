"""A failure gives its cause and the next step, and costs no lock."""

import pytest
from support.cli import CLOSED_PORT
from support.conda_index import SUBDIRS
from support.server import Response
from support.wheels import Wheel

NO_INDEX = {"ENVKIT_TORCH_INDEX": CLOSED_PORT}


def test_one_failing_target_keeps_its_lock_and_stops_no_other(upstream):
    upstream.manifest(["torch"], targets=["mac-intel", "m1"])
    upstream.envkit("lock")
    before = upstream.path("mac-intel").read_bytes()

    upstream.manifest(["torch>=2.14", "numpy"], targets=["mac-intel", "m1"])
    result = upstream.envkit("lock", "--json", code=1)

    assert [target["status"] for target in result.json["targets"]] == ["failed", "written"]
    assert "newest release that works is 2.2.2" in result.json["targets"][0]["error"]["next"]
    assert upstream.path("mac-intel").read_bytes() == before
    assert "numpy" in upstream.versions("m1")


@pytest.mark.parametrize(
    ("pip", "conda", "expected"),
    [
        (["torchvison"], [], ["environment.yml:4", "Did you mean 'torchvision'?"]),
        ([], ["pyton"], ["environment.yml:3", "Did you mean 'python'?"]),
        (["numpy>9"], [], ["environment.yml:4", "numpy>9"]),
    ],
    ids=["pip name", "conda name", "version"],
)
def test_no_solution_names_the_line(upstream, pip, conda, expected):
    upstream.manifest(pip, ["python=3.12", *conda])
    result = upstream.envkit("lock", "-t", "m1", code=1)

    assert [text for text in expected if text not in result.err] == []


@pytest.mark.parametrize("variable", ["ENVKIT_CONDA_MIRROR", "ENVKIT_PYPI_INDEX", "ENVKIT_TORCH_INDEX"])
def test_an_unreachable_registry_is_named_with_its_variable(upstream, variable):
    upstream.manifest(["torch", "numpy"])
    result = upstream.envkit(
        "lock", "-t", "linux-cpu", env={variable: CLOSED_PORT, "UV_HTTP_RETRIES": "0"}, code=1
    )

    assert "127.0.0.1:9 cannot be reached" in result.err
    assert variable in result.err
    assert ("linux-cpu: {source: conda-forge}" in result.err) == (variable == "ENVKIT_TORCH_INDEX")
    assert not upstream.path("linux-cpu").exists()


def test_a_stalled_channel_ends_with_a_message(upstream):
    def stall(request):
        return Response(body=b"{" * 100, stall_after=10) if request.path.endswith("repodata.json") else None

    upstream.conda.hook = stall
    upstream.manifest()
    result = upstream.envkit("lock", "-t", "m1", env={"ENVKIT_TIMEOUT": "2"}, code=1, timeout=120)

    assert "stalled" in result.err
    assert "ENVKIT_CONDA_MIRROR" in result.err


def test_a_failure_while_a_channel_is_still_loading_exits_cleanly(upstream):
    upstream.conda.hook = lambda request: Response(body=b"{}", stall_after=0)
    upstream.manifest(["torch==9.9"])
    result = upstream.envkit("lock", "-t", "m1", code=1, timeout=60)

    assert result.err.splitlines()[-1].startswith("next:")


@pytest.mark.parametrize("registry", ["conda", "pypi", "torch"])
def test_a_login_page_in_place_of_an_index_is_recognised(upstream, registry):
    page = b"<html><body>Please sign in<form><input name=password></form></body></html>"
    getattr(upstream, registry).hook = lambda request: Response(200, page, {"Content-Type": "text/html"})
    upstream.manifest(["torch", "numpy"])

    assert "login page" in upstream.envkit("lock", "-t", "linux-cpu", code=1).err


def test_offline_locks_again_from_the_cache_and_says_what_it_lacks(upstream):
    upstream.pypi.add(Wheel("tqdm"))
    upstream.manifest(["torch", "numpy"])
    upstream.envkit("lock", "-t", "linux-cpu")
    before, requests = upstream.path("linux-cpu").read_bytes(), upstream.requests()
    upstream.path("linux-cpu").unlink()

    upstream.envkit("lock", "-t", "linux-cpu", "--offline")
    assert upstream.path("linux-cpu").read_bytes() == before
    upstream.manifest(["torch", "tqdm"])
    assert "without --offline" in upstream.envkit("lock", "--offline", code=1).err
    assert upstream.requests() == requests


def test_only_create_falls_back_to_conda_forge_and_the_lock_stays_there(upstream):
    upstream.conda.add("pytorch", "2.13.0", ["python"], SUBDIRS, "cpu_generic_0")
    upstream.manifest(["torch"])
    result = upstream.envkit("create", "-t", "linux-arm-cpu", env=NO_INDEX, code=3)
    assert "cannot be reached, so linux-arm-cpu takes conda-forge's CPU build" in result.err

    torch = upstream.envkit("lock", "--update", "--json").json["targets"][0]["torch"]
    assert (torch["source"], torch["version"]) == ("conda-forge", "2.13.0")
    assert "could not be reached" in torch["reason"]


def test_the_fallback_offers_pypi_when_conda_forge_lacks_the_release(upstream):
    upstream.manifest(["torch==2.16.0"])
    result = upstream.envkit("create", "-t", "linux-arm-cpu", env=NO_INDEX, code=1)

    assert "linux-arm-cpu: {source: pypi}" in result.err


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], "no target is declared or locked"),
        (["-t", "linux-cdua"], "Did you mean 'linux-cuda'?"),
        (["-t", "m1", "--check", "--update"], "--check changes nothing"),
        (["-t", "m1", "--exclude-newer", "yesterday"], "'yesterday' is not a date"),
        (["-t", "m1-nightly", "--nightly", "2026-02-30"], "is not a date"),
    ],
    ids=str,
)
def test_bad_usage_exits_2(envkit, words, expected):
    envkit.write("dependencies: [python]")

    assert expected in envkit("lock", *words, code=2).err
