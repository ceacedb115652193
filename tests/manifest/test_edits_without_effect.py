"""`add` and `remove` say when an edit does not do all that it seems to."""

import pytest

from envkit import progress
from envkit.commands.add.lines import with_added, with_removed
from envkit.errors import InputError
from envkit.manifest.editing.edits import TOP
from envkit.workspace.project import Project


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(progress, "warn", said.append)
    return said


def add(path, *specs, manager="pip"):
    project = Project(path)
    raw, _ = with_added(project, None, path.read_bytes(), specs, manager, TOP, [project.target("linux-cpu")])
    return raw.decode()


def test_remove_names_the_included_line_that_keeps_a_package(envkit, warnings):
    envkit.write("idna==3.7\n", "r.txt")
    envkit.write("six<2\n", "c.txt")
    path = envkit.write("dependencies: [pip: [-r r.txt, -c c.txt, idna, six]]\n")
    with_removed(Project(path), path.read_bytes(), ["idna", "six"], TOP)
    (warning,) = warnings
    assert "idna stays, because r.txt:1 lists it too" in warning


def test_no_typed_bound_is_dropped_for_another(envkit):
    path = envkit.write("dependencies:\n  - python\n")
    with pytest.raises(InputError, match="idna is given twice"):
        add(path, "idna>=3,<4", "idna!=3.7")
    assert "idna[all]>=3" in add(path, "idna[all]", "idna>=3", "idna>=3")
    assert add(path, "idna<3 # [win]", "idna>3 # [linux]").count("idna") == 2


def test_add_names_the_targets_line_that_hides_it(envkit, warnings):
    own = "envkit: {targets: {linux-cpu: {dependencies: [pip: [six==1.16.0]]}}}\n"
    add(envkit.write(f"dependencies: [pip: [six==1.15.0]]\n{own}"), "six==1.17.0", "idna")
    (warning,) = warnings
    assert "linux-cpu keeps its own line, six==1.16.0" in warning


def test_two_lines_that_become_equal_are_one(envkit):
    path = envkit.write("dependencies: [pip: [six==1.16, six>=1.10]]\n")
    assert add(path, "six==1.17") == "dependencies: [pip: [six==1.17]]\n"
