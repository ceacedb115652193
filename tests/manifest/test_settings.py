"""The keys under `envkit:` that overrule metadata, and groups, tasks and accelerator selectors."""

import pytest

from envkit.errors import InputError
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for


def request(envkit, text, target="linux-cpu"):
    manifest = read_manifest(envkit.write(text))
    return request_for(manifest, manifest.target(target))


def test_overrules_are_summarised_in_one_spelling_and_only_when_set(envkit):
    text = """\
dependencies: []
envkit:
  constraints:
    - NumPy=1.26
    - scipy 1.11.4
    - mkl<2024  # [win]
  overrides: [torch >= 2.8]
  exclude: OpenCV_Python
  exclude-newer: 2026-06-01
  pypi-names: {my_lab: [a, B]}
"""
    asked = request(envkit, text)
    assert asked.summary() == {
        "constraints": ["numpy==1.26.*", "scipy==1.11.4"],
        "overrides": ["torch>=2.8"],
        "exclude": ["opencv-python"],
        "exclude-newer": ["2026-06-01"],
        "pypi-names": ["my-lab: a, b"],
    }
    assert [str(line.origin) for line in asked.constraints] == ["environment.yml:4", "environment.yml:5"]
    unlocked = "dependencies: []\nenvkit: {exclude: [], tasks: {a: b}, imports: {also: c.d, skip: [e-f]}}"
    assert request(envkit, unlocked).summary() == {}


@pytest.mark.parametrize(
    ("comment", "targets"),
    [
        ("cuda", "linux-cuda win-cuda"),
        ("linux and (cuda or rocm)", "linux-cuda linux-rocm"),
        ("cpu", "linux-cpu mac-intel"),
        ("osx and not mps", "mac-intel"),
        ("needs cuda 12", "linux-cpu linux-cuda linux-rocm m1 mac-intel win-cuda"),
        ("cpu-only", "linux-cpu linux-cuda linux-rocm m1 mac-intel win-cuda"),
    ],
)
def test_a_selector_may_name_an_accelerator(envkit, comment, targets):
    names = ["linux-cpu", "linux-cuda", "linux-rocm", "m1", "mac-intel", "win-cuda"]
    text = f"dependencies:\n- pip:\n  - a  # [{comment}]\n"
    assert [name for name in names if request(envkit, text, name).pip] == targets.split()


def test_a_request_holds_every_groups_lines_and_knows_which_it_installs(envkit):
    text = """\
dependencies: [ruff]
envkit:
  groups:
    dev: [ruff, pip: [pytest]]
    test: [tox, pip: [pytest]]
  targets:
    m1:
    cluster: {base: linux-cuda, groups: []}
"""
    everything, cluster = request(envkit, text), request(envkit, text, "cluster")
    groups = {line.name: line.groups for line in (*cluster.conda, *cluster.pip)}
    assert groups == {"ruff": set(), "tox": {"test"}, "pytest": {"dev", "test"}}
    assert (everything.groups, cluster.groups) == (("dev", "test"), ())
    assert everything.summary() != cluster.summary()


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("constraints: [numpy>=1,<2]", "Use quotes"),
        ("constraints: [numpy]", "numpy<2"),
        ("constraints: ['libblas=*=*mkl']", "a build"),
        ("overrides: ['a @ https://host.invalid/a.zip']", "dependencies:"),
        ("exclude: [numpy<2]", "name alone"),
        ("exclude-newer: last week", "not a date"),
        ("pypi-names: {a: []}", "no PyPI name"),
        ("imports: {also: [my-lab]}", "not a module's name"),
        ("imports: {skp: [a]}", "Did you mean 'skip'"),
        ("groups: {main: [a]}", "cannot name a group"),
        ("groups: {dev: [pip: [a --no-deps]]}", "overrides"),
        ("targets: {m1: {groups: [dev]}}", "unknown group"),
        ("tasks: {test: }", "no command"),
        ("run-variables: {A: '${B'}", "${NAME:-default}"),
    ],
)
def test_a_bad_setting_names_its_line_and_the_fix(envkit, setting, words):
    with pytest.raises(InputError) as refusal:
        read_manifest(envkit.write(f"dependencies: []\nenvkit:\n  {setting}\n"))
    assert refusal.value.what.startswith("environment.yml:3: ")
    assert words in f"{refusal.value.what} {refusal.value.hint}"
