"""Real locks against stand-in registries. Nothing is installed: each test says what fails in which lock."""

import pytest
from support.sources import GitHost, project
from support.upstream import Upstream
from support.wheels import Wheel

from envkit.backends.defaults import open_session
from envkit.proof.loading.model import LoadFailure
from envkit.resolve.pins import Pins
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.search import search
from envkit.revive.trials import Limits, Trials
from envkit.targets.target import built_in


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    with Upstream(tmp_path) as stand_ins:
        for name, value in stand_ins.envkit.environ.items():
            monkeypatch.setenv(name, value)
        yield stand_ins


def publish(upstream, name, versions):
    for year, version in enumerate(versions.split(), 2001):
        upstream.pypi.add(Wheel(name, version), uploaded=f"{year}-01-01")


def failure(package, error, at_fault=None, version=None, kind="error", missing=None):
    return LoadFailure(package, "", kind, "import", package, error, at_fault, version, missing)


def searched(upstream, failures_with, pip, days=(), python="python", most=40):
    """The changes that were kept, and the trials. `failures_with` is given the locked versions."""

    def scripted(lock, only):
        found = failures_with({package.name: package.version for package in lock.packages})
        return [each for each in found if each and (not only or each.package in only)]

    path = upstream.manifest(pip, [python])
    session, target, limits = open_session(False, ()), built_in("linux-cpu"), Limits(most, 20)
    copy = ProjectCopy(path.parent, path.parent.with_name("copy"))
    trials = Trials(
        session, path, path.read_bytes(), copy, target, True, Pins(), [], [], limits, lambda *_: None
    )
    trials.examiner.failures = scripted
    best, _ = search(trials, days)
    assert best.works
    assert not best.only
    return [change.text for change in best.plan], list(trials.made.values())


def test_an_older_python_is_that_of_the_projects_days(upstream):
    def failures(versions):
        return [not versions["python"].startswith("3.10.") and failure("lab", "no collections.Mapping")]

    changes, _ = searched(upstream, failures, ["requests==2.33.0"], ["2023-05-01"])
    assert changes == ["python=3.10"]


def test_a_module_that_left_the_standard_library_takes_the_last_python_with_it(upstream):
    def failures(versions):
        gone = failure("imp", "No module named 'imp'", kind="missing-module", missing="imp")
        return [versions["python"] > "3.12" and gone]

    changes, made = searched(upstream, failures, [])
    assert (changes, len(made)) == (["python=3.11"], 2)


def test_the_bisection_looks_at_major_versions_first(upstream):
    publish(upstream, "hub", " ".join(f"{major}.{minor}" for major in (1, 2, 3) for minor in range(7)))

    def failures(versions):
        return [versions["hub"] >= "3" and failure("hub:old", "no old", "hub", versions["hub"])]

    changes, made = searched(upstream, failures, ["hub"], ["2002-06-01"])
    assert changes == ["hub<3.0"]
    # The project's date comes second. It is too early for any Python.
    assert made.pop(1).plan[0].text == "2002-06-01"
    assert [trial.lock.find("hub", "pip").version for trial in made] == ["3.6", "1.1", "2.6", "3.0"]
    assert [bool(trial.only) for trial in made] == [False, True, False, True]


def test_a_few_patches_that_work_are_found_between_too_old_and_too_new(upstream):
    publish(
        upstream, "nets", "0.1.0 0.2.0 0.3.0 0.3.4 0.4.1 0.4.2 0.4.3 0.4.4 0.5.0 0.6.0 0.7.0 0.8.0 0.9.0 1.0"
    )

    def failures(versions):
        nets = versions["nets"]
        error = "too old" if nets < "0.4" else "no such keyword" if nets > "0.4.2" else None
        return [error and failure("nets:Block", error, "nets", nets)]

    assert searched(upstream, failures, ["nets"], ["2009-06-01"])[0] == ["nets<0.4.3"]


def test_the_last_that_works_is_found_where_each_later_release_has_its_own_error(upstream):
    publish(upstream, "hub", "1.0 1.1 2.0 2.1 2.2 2.3 2.4 2.5 2.6 2.7 2.8 2.9 3.0 3.1")

    def failures(versions):
        return [versions["hub"] >= "2" and failure("hub", f"{versions['hub']} breaks", "hub", "3.1")]

    changes, made = searched(upstream, failures, ["hub"], ["2001-06-01"])
    assert (changes, len(made)) == (["hub<2.0"], 7)


def test_releases_that_fail_otherwise_do_not_hide_later_ones_that_work(upstream):
    publish(upstream, "hub", " ".join(f"1.{minor}" for minor in range(20)))

    def failures(versions):
        minor = int(versions["hub"][2:])
        error = "too new" if minor > 16 else "a bad spell" if 3 < minor < 13 else None
        return [error and failure("hub", error, "hub", versions["hub"])]

    assert searched(upstream, failures, ["hub"], ["2001-06-01"])[0] == ["hub<1.17"]


def test_what_was_imported_moves_before_the_pin_that_it_blames(upstream):
    publish(upstream, "core", "1.0 1.1")
    publish(upstream, "timm", "1.0 2.0 3.0")

    def failures(versions):
        is_broken = versions["timm"] > "1.0" and versions["core"] == "1.0"
        return [is_broken and failure("timm.models", "core lacks a name", "core", "1.0")]

    assert searched(upstream, failures, ["core==1.0", "timm"])[0] == ["timm<2.0"]


def test_a_bound_that_a_later_one_made_needless_is_taken_back(upstream):
    publish(upstream, "first", "1.0 2.0")
    publish(upstream, "second", "1.0 2.0")

    def failures(versions):
        blamed = "first" if versions["first"] == "2.0" else "second"
        return [versions["second"] == "2.0" and failure("lab", f"{blamed} is too new", blamed, "2.0")]

    assert searched(upstream, failures, ["first", "second"])[0] == ["second<2.0"]


@pytest.mark.parametrize("pin", ["core==1.0", "core"], ids=["conflicts", "does-not-import"])
def test_a_branch_that_has_moved_on_is_taken_as_it_was(upstream, monkeypatch, tmp_path, pin):
    host, commits = GitHost(tmp_path / "git"), []
    for name, value in host.environ.items():
        monkeypatch.setenv(name, value)
    publish(upstream, "core", "1.0 2.0")
    for day, version in (("2021-01-01", "1.0"), ("2025-01-01", "2.0")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")
        commits.append(host.commit("lab/nets.git", project("nets", version, [f"core>={version}"])))

    def failures(versions):
        return [versions["nets"] == "2.0" and failure("nets:Old", "no Old", "nets", "2.0")]

    url = "git+https://git.invalid/lab/nets.git"
    assert searched(upstream, failures, [url, pin], ["2022-01-01"])[0] == [f"{url}@{commits[0]}"]


def test_a_limit_in_the_middle_of_a_bisection_keeps_what_works(upstream):
    publish(upstream, "hub", "1.0 1.1 1.2 1.3 1.4")

    def failures(versions):
        return [versions["hub"] >= "1.3" and failure("hub:old", "no old", "hub", "1.4")]

    assert searched(upstream, failures, ["hub"], most=3)[0] == ["hub<1.2"]
