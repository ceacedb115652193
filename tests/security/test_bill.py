import json

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from support.channel import Channel
from support.cli import Envkit
from support.system import TARGET
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit.lock.licenses import license_in

MANIFEST = f"""\
dependencies:
  - python=3.12
  - tool
  - pip: [app, ./own-1.0-py3-none-any.whl]
envkit:
  targets: [{TARGET}]
  groups:
    dev: [pip: [checker]]
"""


@pytest.fixture
def project(tmp_path):
    with Channel() as channel, SimpleIndex() as pypi:
        channel.add("python", "3.12.5", {}, license="Python-2.0")
        channel.add("pip", "26.0", {})
        channel.add("tool", "1.0", {}, needs=["python"], license="BSD 3-clause, mostly")
        pypi.add(Wheel("app", "1+lab", ["tool", "silent"], headers=["License-Expression: MIT OR Apache-2.0"]))
        pypi.add(Wheel("silent", headers=["License: UNKNOWN"]))
        pypi.add(Wheel("checker"))
        envkit = Envkit(tmp_path / "project", tmp_path / "cache")
        envkit.environ |= channel.environ | pypi.environ
        Wheel("own").save(envkit.folder)
        envkit.write(MANIFEST)
        envkit("lock")
        yield envkit


def test_licences_are_listed_and_an_unknown_one_says_so(project):
    listed = project("list", "--licenses", "--no-group", "dev", "--json").json["packages"]
    assert {each["name"]: each["license"] for each in listed} == {
        **{"python": "Python-2.0", "tool": "BSD 3-clause, mostly", "app": "MIT OR Apache-2.0"},
        **{"pip": None, "silent": None, "own": None},
    }
    assert project("list", "--licenses", "--offline", "silent").out.split()[-1] == "unknown"


def test_the_bill_is_valid_whole_and_the_same_with_any_cache(project, tmp_path):
    words = ("export", "--format", "cyclonedx", "--no-group", "dev")
    text = project(*words).out
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    project(*words, "-o", "bill.json", env={"ENVKIT_CACHE_DIR": str(tmp_path / "another")})
    assert (project.folder / "bill.json").read_text() == text
    project(*words, "-o", "bill.json")
    project.write(text.replace("MIT", "GPL"), "bill.json")
    assert "has been edited" in project(*words, "-o", "bill.json", code=2).err

    bill = json.loads(text)
    components = {each["name"]: each for each in bill["components"]}
    assert components.keys() == {"python", "pip", "tool", "app", "silent", "own"}
    assert components["app"]["purl"].startswith("pkg:pypi/app@1%2Blab?download_url=http:")
    assert components["own"]["purl"] == "pkg:generic/own@1.0"
    assert components["tool"]["purl"].startswith("pkg:conda/tool@1.0?build=0&channel=conda-forge&subdir=")
    assert (
        components["silent"]["hashes"][0]["content"] == Wheel("silent", headers=["License: UNKNOWN"]).sha256
    )
    assert "licenses" not in components["silent"]
    edges = {each["ref"]: each["dependsOn"] for each in bill["dependencies"]}
    assert edges["pip:app"] == ["conda:tool", "pip:silent"]


@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ("License: mit\nClassifier: License :: OSI Approved :: MIT License", "mit"),
        ("License: BSD\nClassifier: License :: OSI Approved :: BSD License", "BSD License"),
        ("License: Copyright (c) somebody\n        " + "words " * 30, None),
        ("License: LICENSE.txt\nLicense-File: MIT\nClassifier: License :: OSI Approved", None),
        ("Name: a\n\nLicense: only in the description", None),
    ],
)
def test_which_header_names_the_licence(headers, name):
    assert license_in(headers) == name
