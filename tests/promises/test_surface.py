"""Every command, flag and JSON field of the first release is still there."""

import json
from pathlib import Path

import click
from promises import surface
from support.small_project import SmallProject
from support.upstream import Upstream

from envkit.cli.main import envkit as command_line

RELEASED = json.loads(Path(__file__).with_name("released.json").read_bytes())


def missing(part, today):
    return sorted(set(RELEASED[part]) - today)


def test_commands_and_flags():
    context = click.Context(command_line, info_name="envkit", **command_line.context_settings)
    assert missing("options", surface.options_of(command_line, context)) == []


def test_fields_about_packages(tmp_path):
    with Upstream(tmp_path) as upstream:
        assert missing("packages", surface.package_fields(upstream)) == []


def test_fields_about_environments(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        assert missing("environments", surface.environment_fields(project)) == []


def test_fields_about_a_bisection(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        assert missing("bisect", surface.bisect_fields(project)) == []


def test_fields_about_training(envkit, torch_python):
    assert missing("training", surface.training_fields(envkit, torch_python)) == []
