import json
import subprocess

import pytest
from support.sources import save

from envkit.notes import note
from envkit.project_code.modules import packages_for
from envkit.revive.changes import Constraint, LineEdit, NoChannel, applied, extended
from envkit.revive.reading.dates import days_in_history
from envkit.revive.reading.declared import declared_in
from envkit.revive.reading.imports import imports_in
from envkit.targets.target import built_in

TRAIN = """\
from __future__ import annotations
import os, numpy as np
import helpers, wandb
from datasets.loader import load
from sklearn.metrics import f1_score, auc
from . import sibling
try:
    import apex
except ImportError:
    pass
if os.name == "nt":
    import win32api
def later():
    import plotly
    return np.float(1) + np.float32(1)
"""


def test_only_what_the_code_needs_from_others_counts(tmp_path):
    files = {
        "train.py": TRAIN,
        "deep/down/helpers.py": "from yaml import *",
        "datasets/loader.py": "",
        "wandb/run-1/notes.txt": "",
        "lab/__init__.py": "",
        "lab/transformers.py": "",
        "lab/model.py": "import transformers",
        "tools/tqdm.py": "",
        "tools/run.py": "import tqdm",
        "old.py": "import cv2\nprint 'two'",
        "tests/test_it.py": "import pytest",
        "env/pyvenv.cfg": "",
        "env/lib/x.py": "import six",
        "setup.py": "import setuptools",
    }
    save(files, tmp_path)
    (tmp_path / "windows.py").write_bytes(b"\xef\xbb\xbfimport einops\r\n")
    first = {name: files[0].relative_to(tmp_path).as_posix() for name, files in imports_in(tmp_path).items()}
    assert first == {
        "einops": "windows.py",
        "numpy": "train.py",
        "numpy:float": "train.py",
        "sklearn.metrics:auc": "train.py",
        "sklearn.metrics:f1_score": "train.py",
        "transformers": "lab/model.py",
        "wandb": "train.py",
        "yaml": "deep/down/helpers.py",
    }


def test_notebooks_count_where_there_is_no_other_code(tmp_path):
    cells = [{"cell_type": "code", "source": ["!pip install x\n", "import torch\n"]}]
    save({"demo.ipynb": json.dumps({"cells": cells}), "broken.ipynb": "{"}, tmp_path)
    assert list(imports_in(tmp_path)) == ["torch"]
    save({"main.py": "import timm"}, tmp_path)
    assert list(imports_in(tmp_path)) == ["timm"]


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("sklearn.svm", ["scikit-learn"]),
        ("google.protobuf.text", ["protobuf"]),
        ("google.colab", []),
        ("clip", []),
    ],
)
def test_a_module_is_mapped_by_the_table_alone(module, package):
    assert packages_for(module) == package


@pytest.mark.parametrize(
    ("files", "source", "line"),
    [
        ({"conda.yaml": "dependencies: [python=3.9]", "requirements.txt": "six"}, "conda.yaml", "python=3.9"),
        ({"config.yml": "dependencies: [a]", "requirements.txt": "six"}, "requirements.txt", "- six"),
        ({"requirements.txt": "six==1.8.\n"}, "requirements.txt", "- six==1.8\n"),
        ({"requirements.txt": "python==3.8.2\nsix"}, "requirements.txt", "\n  - python=3.8.2\n"),
        (
            {"pyproject.toml": "[tool.black]", "setup.py": "setup(install_requires=['six'])"},
            "setup.py",
            "- six",
        ),
        ({"envs/env.yml": "dependencies: [pip, pip: [-e .]]"}, "envs/env.yml", "[-e .]"),
        (
            {"envs/env.yml": "dependencies: [pip, pip: [-r r.txt]]", "envs/r.txt": "six"},
            "envs/env.yml",
            "./envs/r.txt",
        ),
        ({}, None, "\n  - python\n"),
    ],
)
def test_what_a_project_declares_is_found(tmp_path, files, source, line):
    save(files, tmp_path)
    declared = declared_in(tmp_path / "environment.yml", None)
    assert declared.source == (source and tmp_path / source)
    assert line in declared.manifest.decode()


def test_days_come_from_the_history_of_the_code_and_of_the_dependency_file(tmp_path, monkeypatch):
    assert days_in_history(tmp_path, None) == []
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    history = [
        ("2020-01-05", "r.txt"),
        ("2020-03-01", "a/m.py"),
        ("2021-06-01", "m.py"),
        ("2025-01-01", "README"),
    ]
    for day, name in history:
        save({name: day}, tmp_path)
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")
        subprocess.run(["git", "add", "."], cwd=tmp_path, check=True)
        author = ["-c", "user.name=a", "-c", "user.email=a@example.invalid", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *author, "commit", "-qm", day], cwd=tmp_path, check=True)
    assert days_in_history(tmp_path, tmp_path / "r.txt") == ["2021-06-01", "2020-03-01", "2020-01-05"]


def test_changes_keep_the_other_bytes_and_reach_an_included_pin(tmp_path):
    save({"r.txt": "Old_Pin==1\nsix\n"}, tmp_path)
    raw = (
        b"channels:\r\n- gone\r\n- conda-forge\r\ndependencies:\r\n- pip # mine\r\n- pip:\r\n  - -r r.txt\r\n"
    )
    why = note("why")
    plan = (NoChannel("gone", "", why), Constraint("a", "a<9", why), LineEdit("old-pin", "old-pin==2", why))
    after = applied(
        raw,
        extended(plan, [Constraint("a", "a<3", why)]),
        tmp_path,
        built_in("linux-cpu"),
        lambda why: why.code,
    )
    assert after.decode().split("\r\n")[:7] == [
        *("channels:", "- conda-forge", "dependencies:", "- pip # mine", "- pip:"),
        *("  - old-pin==2  # why", "  - six"),
    ]
    assert b"a<3  # why" in after
    assert b"a<9" not in after
    assert (tmp_path / "r.txt").read_text() == "Old_Pin==1\nsix\n"


def test_keywords_count_unless_the_call_is_guarded_or_the_name_is_reused(tmp_path):
    code = """\
from timm import Block as B, make
B(1, scale=2, **more)
if timm.__version__ > "1":
    B(later=1)
def build(make):
    make(size=1)
"""
    save({"m.py": code}, tmp_path)
    assert list(imports_in(tmp_path)) == ["timm:Block", "timm:Block:scale", "timm:make"]
