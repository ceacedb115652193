"""What locking fetches ahead of time or does not fetch again."""

import os
import time

import pytest
from packaging.version import Version
from support.answers import question
from support.conda_index import CondaIndex
from support.sources import project, sdist
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit import cache_layout
from envkit.backends.defaults import open_session
from envkit.backends.indexes import PYPI_MAX_AGE, Indexes
from envkit.backends.uv import process
from envkit.backends.uv.problem import Problem
from envkit.backends.wheel_metadata import MetadataReader
from envkit.commands.lock import lock_targets
from envkit.lock.model import Options
from envkit.manifest.model import PipRequirement, Setting
from envkit.net.mirrors import Defaults
from envkit.net.session import Session
from envkit.resolve import guess, wheels
from envkit.resolve.pins import Pins
from envkit.resolve.resolver import Resolver
from envkit.targets.target import built_in
from envkit.workspace.project import Project


class Registries:
    """Stand-ins that envkit takes for PyPI and conda-forge themselves, and not for mirrors."""

    def __init__(self, pypi, conda, root):
        self.pypi, self.conda, self.root = pypi, conda, root

    def session(self):
        return Session(Defaults(lambda: self.pypi.url, lambda: self.conda.url))

    def indexes(self, *options):
        return Indexes(self.session(), options, self.root)

    def versions(self, name):
        return [str(file.version) for file in self.indexes().releases(name)]

    def lock(self, pip, conda=("python 3.12.*",)):
        lock = Resolver(self.session()).lock(question(pip, conda).request, Options(), Pins())
        return {package.name: package.version for package in lock.of("pip")}


@pytest.fixture
def registries(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "cache"))
    for mirror in ("ENVKIT_PYPI_INDEX", "ENVKIT_CONDA_MIRROR"):
        monkeypatch.delenv(mirror, raising=False)
    with SimpleIndex() as pypi, CondaIndex() as conda:
        yield Registries(pypi, conda, tmp_path)


def test_a_page_of_pypi_serves_for_ten_minutes_unless_it_was_absent(registries):
    assert registries.versions("lib") == []
    registries.pypi.add(Wheel("lib", "1.0"))
    assert registries.versions("lib") == ["1.0"]
    registries.pypi.add(Wheel("lib", "2.0"))
    assert registries.versions("lib") == ["1.0"]
    (copy,) = (registries.session().cache / cache_layout.INDEX_PAGES).iterdir()
    os.utime(copy, (0, time.time() - PYPI_MAX_AGE - 1))
    assert registries.versions("lib") == ["1.0", "2.0"]


@pytest.mark.parametrize("line", ["lib==2.0", "lib>1.0"])
def test_a_line_that_a_recent_page_cannot_meet_asks_again(registries, line):
    registries.pypi.add(Wheel("lib", "1.0"))
    assert registries.lock(["lib"])["lib"] == "1.0"
    registries.pypi.add(Wheel("lib", "2.0"))
    assert registries.lock([line])["lib"] == "2.0"


@pytest.mark.parametrize("name", ["lib", "*"])
def test_an_update_does_not_use_a_recent_page(registries, name):
    project = Project(registries.root / "environment.yml")
    project.path.write_text("dependencies: [python=3.12, pip: [lib]]\nenvkit: {targets: [linux-cpu]}")
    for version, update in (("1.0", ()), ("2.0", [name])):
        registries.pypi.add(Wheel("lib", version))
        (outcome,) = lock_targets(
            project, registries.session(), project.targets(), Options(), frozenset(update)
        )
        assert outcome.new.find("lib", "pip").version == version


def test_a_page_of_a_mirror_is_always_fetched(registries, monkeypatch):
    monkeypatch.setenv("ENVKIT_PYPI_INDEX", registries.pypi.url)
    for count, version in enumerate(["1.0", "2.0"], 1):
        registries.pypi.add(Wheel("lib", version))
        assert len(registries.versions("lib")) == count


def test_releases_since_a_version_are_those_of_the_index_that_has_the_project(registries):
    for version in ("0.9", "1.0", "1.0+local", "1.10"):
        registries.pypi.add(Wheel("my-lib", version))
    for filename in ("my-lib-0.8.tar.gz", "my-lib-0.7.zip", "my-lib-1.2.tar.gz", "my-lib-nonsense.tar.gz"):
        registries.pypi.add_file("my-lib", filename, b"")
    found = registries.indexes().releases_since("my-lib", Version("1"))
    assert sorted(str(file.version) for file in found) == ["1.0", "1.0+local", "1.10", "1.2"]
    with SimpleIndex() as private:
        private.add(Wheel("my-lib", "0.1"))
        indexes = registries.indexes(Setting("extra-index-url", private.url))
        assert indexes.releases_since("my-lib", Version("1")) == []


def test_a_wrong_guess_at_condas_solution_changes_nothing_and_builds_nothing(registries, monkeypatch):
    ran = registries.root / "ran"
    registries.conda.add("tool", "1.0", ["python", "helper"])
    registries.conda.add("helper", "1.0", ["python"])
    registries.pypi.add(Wheel("app", "1.0", ["helper"]))
    registries.pypi.add(Wheel("lib", "1.0"))
    registries.pypi.add(Wheel("lib", "2.0", requires_python=">=3.12.6"))
    files = project("helper", "2.0", prelude=f"open({str(ran)!r}, 'w')")
    registries.pypi.add_file("helper", "helper-2.0.tar.gz", sdist("helper", "2.0", files))
    pythons = []

    def run(session, words, real=process.run, **options):
        pythons.append(words[words.index("--python-version") + 1])
        return real(session, words, **options)

    monkeypatch.setattr(process, "run", run)
    assert registries.lock(["app", "lib"], ["python 3.12.*", "tool"]) == {"app": "1.0", "lib": "1.0"}
    assert pythons == ["3.12.99", "3.12.5"]
    assert not ran.exists()


def test_a_guess_that_runs_out_of_time_costs_the_lock_nothing(registries, monkeypatch):
    monkeypatch.setattr(guess, "_LONGEST_SECONDS", 0)
    registries.pypi.add(Wheel("lib", "1.0"))
    assert registries.lock(["lib"]) == {"lib": "1.0"}


def test_uvs_copy_of_a_wheels_metadata_gives_the_same_edges_as_the_wheel(shared_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(shared_dir / "cache"))
    session = open_session()
    lines = [PipRequirement("jsonschema", "==4.23.0", ("format",))]
    problem = Problem(built_in("linux-cpu"), "3.12.5", Indexes(session, (), tmp_path), lines)
    from_uv = wheels.solve_wheels(problem, reader=None)
    monkeypatch.setattr(wheels, "requirements_in_cache", lambda *_: None)
    from_files = wheels.solve_wheels(problem, MetadataReader(session))
    assert from_uv.graph == from_files.graph
    assert from_uv.graph.edges["jsonschema"]["jsonschema-specifications"] == ">=2023.3.6"
