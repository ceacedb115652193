"""Every command, flag and JSON field of every release is still there."""

import json
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from promises import surface
from support.cli import Envkit
from support.small_project import SmallProject

RELEASED = Path(__file__).with_name("released.json")
WITHDRAWN = {"compare: .first.line", "compare: .largest.line"}
"""CHANGELOG.md has an upgrade step for each of these."""


@pytest.fixture
def program(request):
    """Today's envkit, or with --refresh the last release."""
    return (
        request.getfixturevalue("last_release") if request.config.getoption("--refresh") else Envkit.program
    )


@pytest.fixture
def missing(request, shared_dir):
    """A function that returns what the releases had in one part, and `found` lacks."""

    def compare(part, found):
        with FileLock(shared_dir / "released.lock"):
            released = json.loads(RELEASED.read_bytes())
            if request.config.getoption("--refresh"):
                added = {part: sorted({*released.get(part, ()), *found})}
                RELEASED.write_text(json.dumps(released | added, indent=1) + "\n")
                pytest.skip(f"{RELEASED.name} now has the last release's {part}")
        return sorted(set(released[part]) - found - WITHDRAWN)

    return compare


def test_commands_and_flags(program, missing):
    listed = subprocess.check_output([program[0], Path(__file__).with_name("list_options.py")], text=True)
    assert missing("options", set(listed.splitlines())) == []


def test_fields_about_packages(upstream, program, missing):
    upstream.envkit.program = program
    assert missing("packages", surface.package_fields(upstream)) == []


@pytest.mark.parametrize(
    ("part", "fields"),
    [
        ("environments", surface.environment_fields),
        ("upkeep", surface.upkeep_fields),
        ("bisect", surface.bisect_fields),
    ],
)
def test_fields_about_a_project(tmp_path, shared_dir, program, missing, part, fields):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        assert missing(part, fields(project.with_program(program))) == []


def test_fields_about_training(envkit, torch_python, program, missing):
    assert missing("training", surface.training_fields(envkit.with_program(program), torch_python)) == []
