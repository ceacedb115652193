"""The schema that editors use agrees with the reader."""

import json
import re
from importlib.resources import files

import pytest
import yaml
from jsonschema import Draft7Validator
from support.cli import REPOSITORY

from envkit.errors import InputError
from envkit.manifest import declared_targets, reader
from envkit.targets.target import BUILT_IN, SOURCES

SCHEMA = json.loads((files("envkit.manifest") / "environment.schema.json").read_text())


def is_valid(text):
    # Editors read YAML 1.2, which has no dates.
    return Draft7Validator(SCHEMA).is_valid(json.loads(json.dumps(yaml.safe_load(text), default=str)))


def test_it_has_the_readers_keys():
    Draft7Validator.check_schema(SCHEMA)
    top, target = SCHEMA["properties"], SCHEMA["definitions"]["target"]["properties"]
    assert {key for key in top if top[key]} == set(reader.TOP_KEYS)
    assert set(top["envkit"]["properties"]) == set(reader.ENVKIT_KEYS)
    assert set(target) == set(declared_targets.KEYS)
    assert target["source"]["enum"] == list(SOURCES)
    assert SCHEMA["definitions"]["name"]["examples"] == list(BUILT_IN)


def test_both_take_the_projects_own_and_documented_manifests(envkit):
    envkit("init")
    texts = [
        path.read_text() for path in (envkit.folder / "environment.yml", *REPOSITORY.glob("environment.yml"))
    ]
    page = (REPOSITORY / "docs" / "manifest.md").read_text("utf-8")
    documented = [
        text for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL) if "\ndependencies:" in text
    ]
    assert documented
    for text in texts + documented:
        assert is_valid(text), text
        assert not reader.read_manifest(envkit.write(text)).warnings


@pytest.mark.parametrize(
    "text",
    [
        "name: x",
        "dependencies: python",
        "dependencies: [{npm: [x]}]",
        "dependencies: []\npip: [torch]",
        "dependencies: []\nvariables: {A-B: 1}",
        "dependencies: []\nenvkit: {portable: perhaps}",
        "dependencies: []\nenvkit: {target: [m1]}",
        "dependencies: []\nenvkit: {targets: {a/b: {base: m1}}}",
        "dependencies: []\nenvkit: {targets: {m1: {source: conda}}}",
        "dependencies: []\nenvkit: {targets: {m1: {macos: sonoma}}}",
        "dependencies: []\nenvkit: {targets: {linux-cuda: {gpu: A100}}}",
        "dependencies: []\nenvkit: {targets: {linux-cuda: {driver: '000'}}}",
        "dependencies: []\nenvkit: {targets: {linux-cpu: {glibc: '2.00'}}}",
    ],
)
def test_both_refuse(envkit, text):
    assert not is_valid(text)
    with pytest.raises(InputError):
        reader.read_manifest(envkit.write(text))
