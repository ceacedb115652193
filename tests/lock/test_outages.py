"""A lock is the same whatever the network and the cache hold, or else it fails, or says what is unchecked."""

import shutil
from dataclasses import replace
from datetime import date

import pytest
from support.answers import answer, question, wheel
from support.server import Response
from support.sources import project, sdist
from support.torch_index import LINUX, tag_of
from support.wheels import Wheel

from envkit import cache_layout
from envkit.backends.indexes import Indexes
from envkit.errors import NetworkError
from envkit.resolve.result.unchecked import unchecked_wheels

COMPILED = tag_of("3.12", LINUX)
FRAMES = Wheel("frames", requires=["numpy"], files={"f.so": "numpy.core.x _ARRAY_API"}, tag=COMPILED)
BOARD = Wheel("board", files={"board.py": "import pkg_resources"})
SETUPTOOLS = Wheel("setuptools", "81.0")


def lock(upstream, pip, *words, code=0):
    upstream.path("t").unlink(missing_ok=True)
    upstream.manifest(pip, targets={"t": {"base": "linux-cpu"}})
    return upstream.envkit("lock", *words, code=code).err


@pytest.mark.parametrize(
    ("suspect", "held"),
    [(FRAMES, ("numpy", "1.26.4")), (BOARD, ("setuptools", "81.0"))],
    ids=["numpy", "pkg"],
)
def test_offline_a_wheel_that_cannot_be_examined_fails_the_lock(upstream, tmp_path, suspect, held):
    upstream.pypi.add(suspect)
    upstream.pypi.add(SETUPTOOLS)
    for words in ([], ["--offline"]):
        lock(upstream, [suspect.name], *words)
        assert held in upstream.versions("t").items()
    cache = cache_layout.claim(tmp_path / "cache")
    shutil.rmtree(cache / cache_layout.DOWNLOADS)
    lock(upstream, [suspect.name], "--offline")  # what was found in the file outlives it
    for entry in (cache / cache_layout.WHEEL_METADATA).iterdir():
        if "links_torch" in entry.read_text():
            entry.unlink()
    said = lock(upstream, [suspect.name], "--offline", code=1)
    assert f"Locking reads {suspect.name}" in said and "Run it once without --offline" in said
    assert not upstream.path("t").exists()


def test_offline_an_older_release_is_not_taken_for_being_the_cached_one(upstream):
    lock(upstream, ["numpy==1.26.4"])
    assert "lacks the metadata of a release of numpy" in lock(upstream, ["numpy"], "--offline", code=1)


def test_a_wheel_in_a_folder_is_examined(upstream):
    FRAMES.save(upstream.envkit.folder / "wheels")
    lock(upstream, ["-f ./wheels", "frames"])
    assert upstream.versions("t")["numpy"] == "1.26.4"


def test_an_indirect_wheel_is_examined_on_an_index_without_dates(upstream):
    for each in (BOARD, SETUPTOOLS, Wheel("app", requires=["board"])):
        upstream.pypi.add(each)
    lock(upstream, ["app"])
    assert upstream.versions("t")["setuptools"] == "81.0"


def test_an_extension_of_unknown_age_is_named(upstream):
    upstream.pypi.add(Wheel("ops", requires=["torch"], files={"C.so": "libc10.so _ZN3c10"}, tag=COMPILED))
    assert "ops 1.0 is compiled against torch, and no upload date" in lock(upstream, ["ops"])


def test_an_sdist_that_is_not_delivered_does_not_pass_for_one_without_kernels(upstream):
    files = project("kernels") | {"setup.py": "from torch.utils.cpp_extension import CUDAExtension"}
    upstream.pypi.add_file("kernels", "kernels-1.0.tar.gz", sdist("kernels", "1.0", files))

    def refuse_envkit(request):
        is_envkit = request.headers["User-Agent"].startswith("envkit")
        return Response(403) if is_envkit and request.path.endswith(".tar.gz") else None

    upstream.pypi.hook = refuse_envkit
    assert "kernels-1.0.tar.gz" in lock(upstream, ["torch", "kernels"], code=1)


def test_a_suspect_that_is_too_large_to_examine_is_named():
    large = wheel("large 1")
    found = answer(question(["large"]), wheels=[large], uploaded={"large": date(2023, 1, 1)})
    found = replace(found, wheels=replace(found.wheels, sizes={large.sha256: 10**9}))
    assert [(note.code, note.subject) for note in unchecked_wheels(found)] == [
        ("too-large-to-examine", "large 1")
    ]


def test_a_refused_page_does_not_pass_for_a_project_without_releases(monkeypatch):
    monkeypatch.setenv("ENVKIT_PYPI_INDEX", "http://127.0.0.1:9")
    found = answer(question(["lib"]), wheels=[wheel("lib 1")], uploaded={"lib": date(2023, 1, 1)})
    monkeypatch.setattr(type(found.indexes), "are_remote", Indexes.are_remote)
    with pytest.raises(NetworkError, match="did not deliver the page of lib"):
        found.releases_of(found.pip_packages[0])
