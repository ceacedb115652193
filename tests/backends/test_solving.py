"""Each message that the solving adapters read, provoked from the real uv and rattler."""

import io
import os
import time
import zipfile

import pytest
from support.cli import CLOSED_PORT
from support.conda_index import CondaIndex
from support.server import Response
from support.sources import GitHost, project, save, sdist
from support.torch_index import LINUX, SimpleIndex, tag_of
from support.wheels import Wheel

from envkit import cache_layout
from envkit.backends.defaults import open_session
from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels, CondaConflictError, MissingChannelError
from envkit.backends.uv import cache, process
from envkit.backends.uv.failures import BuildError, WheelConflictError
from envkit.backends.uv.problem import Problem
from envkit.backends.uv.process import NO_TORCH
from envkit.backends.wheel_metadata import MetadataReader
from envkit.errors import EnvkitError, NetworkError, UnavailableSourceError, UnreachableError
from envkit.files import discard
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.net.pages import Link
from envkit.resolve.wheels import requirements_by_extra, solve_wheels
from envkit.targets.target import built_in

TARGET = built_in("linux-cpu")


@pytest.fixture
def pypi(tmp_path, monkeypatch):
    with SimpleIndex() as index:
        settings = index.environ | {"ENVKIT_CACHE_DIR": str(tmp_path / "cache"), "UV_HTTP_RETRIES": "0"}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield index


@pytest.fixture
def ask(pypi, tmp_path):
    def solved(*lines, offline=False, **more):
        lines = [PipRequirement(line) if isinstance(line, str) else line for line in lines]
        session = open_session(offline)
        problem = Problem(TARGET, "3.12.5", Indexes(session, (), tmp_path), lines, **more)
        return solve_wheels(problem, MetadataReader(session))

    return solved


def failure(kind, work, *words, **more):
    with pytest.raises(kind) as raised:
        work(*words, **more)
    return raised.value


def edges(wheels):
    return {package.name: dict(package.depends) for package in wheels.packages if package.depends}


def empty(path):
    path.write_bytes(b"")


def test_edges_are_the_chosen_releases_own_requirements(pypi, ask):
    needs = [
        "a>=1,<3,!=2.5",
        "b==1.0",
        "c[x]~=1.0",
        "d; sys_platform == 'linux'",
        "e; sys_platform == 'win32'",
    ]
    pypi.add(Wheel("app", "1.0", needs))
    pypi.add(Wheel("app", "2.0", ["f", "absent"]))
    pypi.add(Wheel("c", "1.0", ["f==1.*; extra == 'x'"]))
    for name in "abdef":
        pypi.add(Wheel(name))
    wheels = ask("app", constraints=["a<2", "b>0.5"])
    assert edges(wheels) == {
        "app": {"a": ">=1,!=2.5,<3", "b": "==1.0", "c": "~=1.0", "d": ""},
        "c": {"f": "==1.*"},
    }
    assert (wheels.graph.roots, wheels.graph.with_extras) == ({"app"}, {"c"})


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("archive-v*/*", discard),
        ("archive-v*/*/*/METADATA", empty),
        ("wheels-v*/**/*.rev", empty),
    ],
)
def test_a_local_wheel_that_is_damaged_in_the_cache_is_unpacked_again(ask, tmp_path, pattern, harm):
    wheel = Wheel("mine")
    line = PipRequirement("mine", url=wheel.save(tmp_path).as_uri())
    ask(line)
    (path,) = (cache_layout.claim(tmp_path / "cache") / cache_layout.UV).glob(pattern)
    harm(path)
    assert [package.sha256 for package in ask(line).packages] == [wheel.sha256]


def test_clean_takes_a_local_wheels_pointer_before_its_folder(ask, tmp_path):
    ask(PipRequirement("mine", url=Wheel("mine").save(tmp_path).as_uri()))
    pointer, folder = cache.unpacked(open_session())
    assert (pointer.name, (folder / "mine").is_dir()) == ("1.0-py3-none-any.rev", True)


def test_annotations_that_cannot_be_read_are_an_error_and_not_an_empty_graph(pypi, ask, monkeypatch):
    pypi.add(Wheel("app", requires=["lib"]))
    pypi.add(Wheel("lib"))

    def run(session, words, real=process.run, **options):
        return real(session, [*words, "--no-annotate"], **options)

    monkeypatch.setattr(process, "run", run)
    solved = failure(EnvkitError, ask, "app", from_conda={"lib": "1.0"}, read_anyway=frozenset({"lib"}))
    assert "disagree about app, lib" in solved.what


def test_a_source_packages_edges_come_from_uv_and_its_ranges_from_its_files(pypi, ask, tmp_path):
    toml = (
        '[project]\nname = "mine"\nversion = "1"\ndependencies = ["a[x]>=1", "d; os_name == \'nt\'"]\n'
        '[project.optional-dependencies]\nmore = ["c"]\n'
    )
    save({"pyproject.toml": toml}, tmp_path / "mine")
    pypi.add(Wheel("a", requires=["b<2; extra == 'x'"]))
    for name in "bcd":
        pypi.add(Wheel(name))
    wheels = ask(PipRequirement("", extras=("more",), url="path:mine"), "d")
    assert edges(wheels) == {"mine": {"a": ">=1", "c": ""}, "a": {"b": "<2"}}
    assert (wheels.graph.roots, wheels.graph.with_extras) == ({"mine", "d"}, {"mine", "a"})


def test_edges_follow_overrides_own_extras_and_lines_that_only_uv_can_read(pypi, ask):
    needs = ["app[x]; extra == 'all'", "a<1; extra == 'x'", "b>=0.9.*", "c>=1.0<2", "gone"]
    pypi.add(Wheel("app", requires=needs))
    for name in "abc":
        pypi.add(Wheel(name))
    wheels = ask(PipRequirement("app", extras=("all",)), overrides=["a>=1"], excluded=["gone"])
    assert edges(wheels) == {"app": {"a": ">=1", "b": ">=0.9", "c": ""}}


@pytest.mark.parametrize("has_ranges", [True, False])
def test_metadata_is_read_once_and_by_ranges_where_the_server_has_them(pypi, ask, has_ranges):
    large = Wheel("large", requires=["small>=1"], files={"large.bin": os.urandom(2_000_000)})
    pypi.add(large)
    pypi.add(Wheel("small"))
    sent = []

    def serve(request):
        if not request.headers["User-Agent"].startswith("envkit"):
            return None
        response = pypi.usual(request) if has_ranges else Response(body=pypi.content(request.path))
        sent.append(len(response.body))
        return response

    pypi.hook = serve
    wheels = ask("large")
    assert (edges(wheels), wheels.sizes[large.sha256]) == ({"large": {"small": ">=1"}}, len(large.content))
    assert (sum(sent) < 200_000) == has_ranges
    sent.clear()
    assert ask("large") == ask("large", offline=True) == wheels
    assert sent == []


def test_metadata_that_is_not_delivered_is_an_error_and_not_a_wheel_without_bounds(pypi, ask):
    pypi.add(Wheel("lib"))
    pypi.hook = lambda request: Response(403) if request.headers["User-Agent"].startswith("envkit") else None
    assert "lib-1.0" in failure(NetworkError, ask, "lib").what


def test_bounds_under_extras_are_read_from_the_wheel(pypi, ask):
    long = "torch>=2.1,!=2.1.1,<2.7; extra == 'torch'"
    pypi.add(Wheel("lib", requires=[long, "torch; extra == 'a'", "torchvision>1; extra == 'b'"]))
    found = requirements_by_extra(ask("lib").metadata["lib"], {}, only={"torch", "a"})
    assert found == {"torch": {"torch": ">=2.1,!=2.1.1,<2.7"}, "a": {"torch": ""}}


def test_conflicts(pypi, ask):
    pypi.add(Wheel("app", requires=["core<2"]))
    pypi.add(Wheel("old", tag=tag_of("3.10", LINUX)))
    pypi.add_file("source", "source-1.0.tar.gz", sdist("source", "1.0", project("source")))
    clash = failure(WheelConflictError, ask, "app", from_conda={"core": "2.0"}, constraints=["core==2.0"])
    assert ({"app", "core"} <= set(clash.packages), clash.required, clash.lacks_wheels) == (
        True,
        ("core",),
        False,
    )
    assert "conda's packages have core 2.0" in clash.why
    assert failure(WheelConflictError, ask, "typo").unknown_name == "typo"
    assert failure(WheelConflictError, ask, "old").pythons == {10}
    unbuilt = failure(WheelConflictError, ask, "source", wheels_only=["source"])
    assert unbuilt.lacks_wheels
    assert "hint:" not in unbuilt.why


def test_failed_builds(pypi, ask, tmp_path):
    def of_folder(name, files, given="", **more):
        save(files, tmp_path / name)
        line = PipRequirement(given, url=f"path:{name}")
        error = failure(BuildError, ask, line, **more)
        assert error.line == line
        return error

    assert of_folder("a", project("a", prelude="import torch")).needs_its_machine
    assert of_folder("b", project("b", prelude="import pkg_resources"), "b").lacks_pkg_resources
    assert of_folder("c", project("real"), "wrong").real_name == "real"
    assert not of_folder("d", project("d", prelude="raise SystemExit('a bug')")).needs_its_machine
    asks = {"pyproject.toml": '[build-system]\nrequires = ["torch"]\nbuild-backend = "x"\n'}
    pypi.add(Wheel("torch"))
    assert of_folder("e", asks, build_constraints=[NO_TORCH]).asks_for_torch
    pypi.add_file("f", "f-1.0.tar.gz", sdist("f", "1.0", project("f", prelude="import torch")))
    assert failure(BuildError, ask, "f").release == ("f", "1.0")


def test_sources_that_do_not_deliver(pypi, ask, tmp_path, monkeypatch):
    for name, value in GitHost(tmp_path / "git").environ.items():
        monkeypatch.setenv(name, value)
    gone = PipRequirement("", url="git+https://git.invalid/gone", origin="here:1")
    assert failure(UnavailableSourceError, ask, gone).origin == "here:1"
    url = f"{pypi.origin}/gone-1.0.tar.gz"
    assert failure(NetworkError, ask, PipRequirement("gone", url=url)).url == url
    assert "the cache lacks" in failure(NetworkError, ask, "app", offline=True).what
    monkeypatch.setenv("ENVKIT_PYPI_INDEX", CLOSED_PORT)
    assert failure(UnreachableError, ask, "app").url.startswith(CLOSED_PORT)


@pytest.fixture
def conda(tmp_path, monkeypatch):
    with CondaIndex() as index:
        for name, value in (index.environ | {"ENVKIT_CACHE_DIR": str(tmp_path / "cache")}).items():
            monkeypatch.setenv(name, value)
        yield index


def solve_conda(*specs, channel="conda-forge", offline=False):
    return Channels(open_session(offline)).solve(TARGET, [channel], [CondaSpec(*s.split()) for s in specs])


def test_condas_conflicts(conda):
    conda.add("tool", "1", ["python <3.11"])
    assert failure(CondaConflictError, solve_conda, "tool 9.*").missing == ("tool", "9.*")
    assert {"tool", "python"} <= set(
        failure(CondaConflictError, solve_conda, "tool", "python 3.12.*").packages
    )


def test_channels_that_do_not_deliver(conda, monkeypatch):
    assert "not in the cache" in failure(NetworkError, solve_conda, "pip", offline=True).what
    assert failure(MissingChannelError, solve_conda, "pip", channel="gone").channel == "gone"
    conda.hook = lambda request: Response(body=b"<html>Sign in</html>")
    assert "login page" in failure(NetworkError, solve_conda, "pip").why
    monkeypatch.setenv("ENVKIT_CONDA_MIRROR", CLOSED_PORT)
    assert failure(UnreachableError, solve_conda, "pip").url.startswith(CLOSED_PORT)


@pytest.mark.parametrize("status", [429, 503, 521])
def test_a_busy_channel_is_waited_for_as_it_asks(conda, status):
    refusals = []

    def busy(request):
        refusals.append(time.monotonic())
        return Response(status, headers={"Retry-After": "3"}) if refusals[-1] < refusals[0] + 2.5 else None

    conda.hook = busy
    assert "pip" in [record.package.name for record in solve_conda("pip")]


def test_the_oldest_processor_of_the_platform_is_supplied(conda):
    conda.add("blas", "2", ["__archspec 1.* x86_64"], build="1")
    conda.add("blas", "3", ["__archspec 1.* x86_64_v4"], build="1")
    assert [record.package.version for record in solve_conda("blas")] == ["2"]


def test_a_release_with_a_legacy_bound_on_python_is_not_passed_over(pypi, ask):
    pypi.add(Wheel("old", "1.0"))
    pypi.add(Wheel("old", "2.0", requires_python=">=3.6.*"))
    assert ask("old").versions == {"old": "2.0"}


@pytest.mark.parametrize("layout", ["last", "first", "comment", "vendored"])
def test_metadata_is_found_wherever_it_lies_in_a_remote_wheel(pypi, layout):
    metadata = ("lib-1.dist-info/METADATA", "Name: lib\nRequires-Dist: a\n\nRequires-Dist: description")
    code = [(f"lib/{number}.py", "") for number in range(3000)]
    vendored = (
        [("lib/_vendor/x-1.dist-info/METADATA", "Requires-Dist: wrong")] if layout == "vendored" else []
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in [metadata, *code] if layout == "first" else [*code, *vendored, metadata]:
            archive.writestr(name, text)
        archive.comment = b"signed" if layout == "comment" else b""
    link = Link(pypi.put("/lib-1-py3-none-any.whl", content.getvalue()))
    assert MetadataReader(open_session()).read(link, len(content.getvalue())).requires == ["a"]
    assert layout in ("first", "comment") or len(pypi.requests) == 2
