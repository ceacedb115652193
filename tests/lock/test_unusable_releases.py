"""Releases that meet every stated requirement, and that a lock must still not take."""

import pytest
from support.sources import project, sdist
from support.torch_index import MAC, tag_of
from support.wheels import Wheel


@pytest.mark.parametrize(
    ("torch", "line", "version", "said"),
    [
        (
            "2.2.2",
            "transformers",
            "4.57.6",
            "transformers is held below 5: later releases fail with torch 2.2.2",
        ),
        ("2.2.2", "transformers>=5", "5.0.0", "transformers 5.0.0 is known to fail with torch 2.2.2"),
        ("2.4.1", "transformers", "5.0.0", ""),
        ("2.4.1", "diffusers", "0.36.0", "diffusers is held below 0.37"),
        ("2.5.1", "diffusers", "0.37.0", ""),
    ],
)
def test_a_release_that_fails_with_the_torch_is_avoided(upstream, torch, line, version, said):
    for name, releases in {"transformers": ("4.57.6", "5.0.0"), "diffusers": ("0.36.0", "0.37.0")}.items():
        for release in releases:
            upstream.pypi.add(Wheel(name, release))
    upstream.manifest([f"torch=={torch}", line], targets=["m1"])
    result = upstream.envkit("lock")
    assert upstream.versions("m1")[line.partition(">")[0]] == version
    assert said in result.err and ("fail with torch" in result.err) == bool(said)


@pytest.fixture
def server(upstream):
    """Publish a package whose wheels each pin a torch, and whose first release, an sdist, pins none."""
    source = sdist("server", "0.2", project("server", "0.2", ["torch"]))
    upstream.pypi.add_file("server", "server-0.2.tar.gz", source, uploaded="2023-01-01")
    for version, torch in {"0.35": "2.7.0", "0.36": "2.14.0", "0.37": "2.16.0"}.items():
        upstream.pypi.add(Wheel("server", version, [f"torch=={torch}"], tag=tag_of("3.12", MAC)))
    upstream.pypi.add(Wheel("client", "1", ["server<0.3"]))
    return upstream


@pytest.mark.parametrize(
    ("pip", "conda", "nearest"),
    [(["torch==2.14.1"], [], "2.14.0"), ([], ["pytorch=2.14.1"], "2.14.0"), (["torch==2.5.1"], [], "2.16.0")],
)
def test_a_years_old_sdist_is_refused_and_the_offered_pin_locks(server, pip, conda, nearest):
    server.manifest([*pip, "server"], ["python=3.12", *conda], targets=["m1"])
    said = server.envkit("lock", code=1).err
    assert "only server 0.2, a source release of 2023, fits" in said
    assert f"Ask for torch=={nearest} instead" in said
    assert not server.path("m1").exists()
    server.manifest([f"torch=={nearest}", "server"], targets=["m1"])
    server.envkit("lock")
    assert server.packages("m1")["server"]["url"].endswith(".whl")


@pytest.mark.parametrize(
    ("pip", "settings"),
    [
        (["torch==2.14.1", "server==0.2"], {}),
        (["torch==2.14.1", "server<0.3"], {}),
        (["torch==2.14.1", "server", "client"], {}),
        (["torch==2.14.1", "server", "--no-binary server"], {}),
        (["torch==2.14.1", "server"], {"exclude-newer": "2024-06-01"}),
    ],
)
def test_an_old_sdist_that_was_asked_for_is_locked(server, pip, settings):
    server.pypi.add_torch("2.14.1", pythons=["3.12"], uploaded="2024-01-01")
    server.manifest(pip, targets=["m1"], **settings)
    server.envkit("lock")
    assert server.versions("m1")["server"] == "0.2"
