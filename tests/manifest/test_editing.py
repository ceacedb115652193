"""The editor changes what it is asked to, and removing undoes adding."""

import itertools
import re

import pytest
import yaml

from envkit.errors import InputError
from envkit.manifest.editing import edits
from envkit.manifest.editing.edits import TOP, Place
from envkit.manifest.model import EVERYWHERE
from envkit.manifest.reader import read_manifest

BODIES = [
    "# Zoë 🔥\ndependencies:\n  - python=3.12  # naïve\n  - pip\n  - pip:\n      - six  # [linux]\n# end\n",
    "dependencies:\n- python\n- pip:\n  - six\n\nprefix: /opt/env\n",
    "---\ndependencies:\n    -   python\n",
    "dependencies: [python, {pip: [six]}]  # short\n",
    "dependencies: [python, pip: [six]]\n",
    "dependencies: [\n  python,\n  zlib,  # [linux]\n]\n",
    "dependencies: [\n  python,\n  zlib  # [linux]\n]\n",
    "dependencies:\n",
    "dependencies: []\n",
    "dependencies:\n  - python\n  - pip:\n    # - six\n",
    "dependencies:\n  - pip: []\n",
    "dependencies:\n  - pip:  # [linux]\n      - six\n  - sel(win): zlib\n",
]
SETTINGS = [
    "",
    "envkit:\n",
    "envkit: {}\n",
    "envkit:\n  targets: m1\n  groups:\n",
    "envkit:\n  targets: [m1, linux-cpu]\n  groups: {dev: []}\n",
    "envkit:\n  targets:\n    - m1\n  groups:\n    dev:\n",
    "envkit:\n  targets:\n    - m1:\n  groups:\n    dev: [ruff]\n",
    "envkit:\n    targets:\n        m1:\n    tasks:\n        test: |\n            pytest\n",
    "envkit:\n  groups:\n    dev:\n  targets:\n    m1: {groups: [dev]}\n",
    "envkit: {targets: {m1: {}}, groups: {docs: [zlib]}}\n",
    "envkit:\n  targets: {m1: , linux-cpu: }\n",
]
# A key with nothing under it goes with its last line, as one that `add` made does.
LEFT_EMPTY = re.compile(r"(envkit|groups):\n\Z|dev:\n\Z|pip:\n *#|dev: \[\]|m1: ,")
SAVED_AS = [
    lambda text: text.encode(),
    lambda text: text.rstrip("\n").encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
]


@pytest.fixture
def read(tmp_path):
    def read(raw):
        (tmp_path / "environment.yml").write_bytes(raw)
        return read_manifest(tmp_path / "environment.yml")

    return read


def entries(manifest):
    places = {TOP: manifest.dependencies}
    places |= {Place(group=name): part for name, part in manifest.groups.items()}
    places |= {Place(target=name): each.extra for name, each in manifest.targets.items()}
    return {
        (place, manager, line.name, line.scope)
        for place, part in places.items()
        for manager, lines in (("conda", part.conda), ("pip", part.pip))
        for line in lines
    }


def line_of(raw, text):
    (line,) = [line for line in edits.lines_of(raw) if line.text == text]
    return line


@pytest.mark.parametrize("body", BODIES)
def test_removing_undoes_adding(read, body):
    for number, settings in enumerate(SETTINGS, BODIES.index(body)):
        # Each body, and each of the settings, meets every way of saving.
        raw = SAVED_AS[number % len(SAVED_AS)](body + settings)
        before = entries(read(raw))

        def assert_undone(undone, raw=raw, before=before, text=body + settings):
            assert entries(read(undone)) == before
            if not LEFT_EMPTY.search(text):
                assert undone == raw

        places = [TOP, Place(group="dev"), *([Place(target="m1")] if "m1" in settings else [])]
        for place, manager in itertools.product(places, ("conda", "pip")):
            added = edits.add_line(raw, manager, "new>=1,<2", place)
            assert entries(read(added)) == before | {(place, manager, "new", EVERYWHERE)}, added
            assert_undone(edits.remove_line(added, line_of(added, "new>=1,<2")), raw)
        two = edits.add_line(edits.add_line(raw, "pip", "one", places[1]), "conda", "two", places[1])
        one = edits.remove_line(two, line_of(two, "one"))
        assert_undone(edits.remove_line(one, line_of(one, "two")), raw)


@pytest.mark.parametrize("body", BODIES)
def test_any_line_can_be_removed_alone(read, body):
    raw = (body + SETTINGS[6]).encode()
    for line in edits.lines_of(raw):
        kept = {entry for entry in entries(read(raw)) if entry[2] != line.text.partition("=")[0]}
        assert entries(read(edits.remove_line(raw, line))) == kept


def test_new_lines_take_the_style_of_the_file():
    raw = b"dependencies:\r\n- python  # ours\r\n- pip\r\n"
    raw = edits.add_line(raw, "conda", "ffmpeg", comment="for\nvideo")
    raw = edits.add_line(raw, "pip", "six", comment="[cuda]")
    raw = edits.replace_line(raw, line_of(raw, "python"), "python=3.9", "was any")
    raw = edits.add_to_setting(raw, ["imports", "also"], "lab.train")
    raw = edits.set_setting(raw, ["exclude-newer"], "2024-01-31", "the last commit")
    assert raw.decode().split("\r\n") == [
        "dependencies:",
        "- python=3.9  # ours  # was any",
        "- ffmpeg  # for video",
        "- pip",
        "- pip:",
        "  - six  # [cuda]",
        "envkit:",
        "  imports:",
        "    also:",
        "    - lab.train",
        "  exclude-newer: 2024-01-31  # the last commit",
        "",
    ]


@pytest.mark.parametrize("was", ["", " []", " [six<2]", " six<2", "\n    - six<2"])
def test_settings_in_any_form(was):
    raw = f"dependencies: []\nenvkit:\n  exclude-newer:\n  constraints:{was}\n".encode()
    raw = edits.set_setting(raw, ["exclude-newer"], "2024-01-31")
    added = edits.add_to_setting(raw, ["constraints"], "numpy>=1,<2")
    assert edits.add_to_setting(added, ["constraints"], "numpy>=1,<2") == added
    assert yaml.load(added, yaml.BaseLoader)["envkit"] == {
        "exclude-newer": "2024-01-31",
        "constraints": [*(["six<2"] if "six" in was else []), "numpy>=1,<2"],
    }
    assert b"numpy" not in edits.remove_from_setting(added, ["constraints"], "numpy>=1,<2")


def test_a_list_that_an_alias_repeats_is_refused():
    raw = b"dependencies: []\nenvkit:\n  groups:\n    dev: &tools [ruff]\n    test: *tools\n"
    for group in ("dev", "test"):
        with pytest.raises(InputError, match="YAML anchor"):
            edits.add_line(raw, "conda", "mypy", Place(group=group))


@pytest.mark.parametrize(
    ("before", "comment", "after"),
    [
        (
            "- pip: [six, idna]  # ours\n",
            "[cuda]",
            "- pip: [six, idna,  # ours\n        new  # [cuda]\n       ]\n",
        ),
        ("- pip: [six, idna]\n", "", "- pip: [six, idna, new]\n"),
        ("- pip: [six]  # [win]\n", "", "- pip: [six]  # [win]\n- pip:\n  - new\n"),
        ("- pip: [\n    six  # [win]\n  ]\n", "", "- pip: [\n    six,  # [win]\n    new\n  ]\n"),
    ],
)
def test_a_new_line_in_brackets_never_shares_a_selector(before, comment, after):
    raw = f"dependencies:\n{before}".encode()
    added = edits.add_line(raw, "pip", "new", comment=comment)
    assert added.decode() == f"dependencies:\n{after}"
    assert edits.remove_line(added, line_of(added, "new")) == raw


def test_a_setting_does_not_take_its_neighbours_selector(read):
    for was in ("[six<2]", "six<2"):
        raw = f"dependencies: []\nenvkit:\n  constraints: {was}  # [win]\n".encode()
        old, new = read(edits.add_to_setting(raw, ["constraints"], "idna<3")).overrules.constraints
        assert (old.scope, new.scope) == (read(raw).overrules.constraints[0].scope, EVERYWHERE)


def test_a_channel_is_removed_without_moving_its_selector(read):
    raw = b"channels: [a,\n  gone,  # [win]\n  b]\ndependencies: []\n"
    channels = read(edits.remove_channel(raw, "gone")).channels
    assert [(each.name, each.scope) for each in channels] == [("a", EVERYWHERE), ("b", EVERYWHERE)]


def test_an_edit_that_would_change_another_line_is_refused():
    # The selector on the item's first line is for the whole item, and would go with that line.
    raw = b"dependencies:\n- sel(unix): zlib  # [cuda]\n  pip: [six]\n"
    with pytest.raises(InputError, match="cannot make this edit") as refusal:
        edits.remove_line(raw, line_of(raw, "zlib"))
    assert "'six'" in refusal.value.why


def test_origins_of_an_unsaved_edit_count_the_saved_lines(tmp_path):
    saved = b"dependencies:\n- python\n- pip:\n  - six\n"
    manifest = read_manifest(tmp_path / "e.yml", edits.add_line(saved, "conda", "zlib"), saved)
    lines = (*manifest.dependencies.conda, *manifest.dependencies.pip)
    assert [str(line.origin) for line in lines] == ["e.yml:2", "the new line", "e.yml:4"]
