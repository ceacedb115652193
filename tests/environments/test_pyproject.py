"""A project whose manifest is its pyproject.toml, from `init` to a pack."""

import pytest
from support.sources import project_with_code, save
from support.system import TARGET
from support.wheels import Wheel

PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "lab"
version = "1"
requires-python = "==3.12.*"
dependencies = [
    "demo",  # the small wheel
]
"""
BACKEND = """\
import os, tomllib, zipfile
def build_wheel(folder, *_, editable=False, **__):
    needs = tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]
    files = {"lab.pth": os.getcwd()} if editable else {"lab.py": ""}
    files["lab-1.dist-info/METADATA"] = "Metadata-Version: 2.1\\nName: lab\\nVersion: 1\\n" + "".join(
        f"Requires-Dist: {line}\\n" for line in needs
    )
    files["lab-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files["lab-1.dist-info/RECORD"] = "".join(path + ",,\\n" for path in [*files, "lab-1.dist-info/RECORD"])
    with zipfile.ZipFile(os.path.join(folder, "lab-1-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return "lab-1-py3-none-any.whl"
def build_editable(folder, *_, **__):
    return build_wheel(folder, editable=True)
"""
REQUIRES = "import importlib.metadata as m; print(*m.requires('lab'))"


@pytest.fixture
def lab(small):
    (small.folder / "environment.yml").unlink()
    small.write(BACKEND, "backend.py")
    small.write("", "lab.py")
    small.write(PYPROJECT, "pyproject.toml")
    return small


def test_add_and_remove_edit_it_and_the_installed_project_follows(lab, tmp_path):
    path = lab.folder / "pyproject.toml"
    lab.pypi.add(Wheel("extra", "1"))
    lab.pypi.add(Wheel("broken", "1", files={"broken/__init__.py": "raise RuntimeError"}))
    lab("create")
    assert not (lab.folder / "environment.yml").exists()
    lab("add", "extra", "--pip")
    lab("add", "tool", "--conda")
    assert path.read_text().endswith('    "extra",\n]\n\n[tool.envkit]\nconda = ["tool"]\n')
    assert lab("run", "--locked", "python", "-c", REQUIRES).out == "demo extra\n"

    lab("remove", "extra", "tool")
    assert lab("run", "--locked", "python", "-c", REQUIRES).out == "demo\n"
    lab("add", "--pip", "absent", code=1)
    assert path.read_text() == PYPROJECT
    assert "no target installs the group docs" in lab("add", "--pip", "-g", "docs", "extra").err

    lab("pack", "--output", tmp_path / "lab.tar")
    (tmp_path / "far").mkdir()
    result = lab("create", "--from-pack", tmp_path / "lab.tar", cwd=tmp_path / "far")
    assert "out of date" not in result.err and not (tmp_path / "far" / "environment.yml").exists()
    assert lab("run", "--locked", "demo", cwd=tmp_path / "far").out == "1\n"


def test_with_takes_a_member_from_its_folder(lab):
    lab.pypi.add(Wheel("other", "9"))
    files = project_with_code("other", "print('ours')")
    files["pyproject.toml"] += '[project]\nname = "other"\nversion = "1"\n'
    save(files, lab.folder / "other")
    lab.write(PYPROJECT + '[tool.uv.workspace]\nmembers = ["other"]\n', "pyproject.toml")
    assert lab("run", "--with", "other", "python", "-Pc", "import other").out == "ours\n"


def test_a_range_that_only_poetry_reads_is_named_when_the_build_fails(lab):
    union = "demo (>=1,<2 || >=3)"
    lab.write(BACKEND.replace("for line in needs", f"for line in [{union!r}]"), "backend.py")
    lab.write(PYPROJECT + '[tool.poetry.dependencies]\ndemo = "^1 || ^3"\n', "pyproject.toml")
    assert 'pyproject.toml:14: demo = "^1 || ^3"' in lab("create", code=1).err


def test_a_group_is_found_by_any_spelling_of_its_name(lab):
    lab.pypi.add(Wheel("extra", "1"))
    own = f'[tool.envkit]\ngroups.type_check = ["tool"]\ntargets.{TARGET}.groups = ["TYPE_CHECK"]\n'
    path = lab.write(PYPROJECT + '[dependency-groups]\nType_Check = ["demo"]\n' + own, "pyproject.toml")
    lab("add", "extra", "--group", "type_check")
    assert 'Type_Check = ["demo", "extra"]' in path.read_text()
    assert lab("create", "--no-group", "type_check", "--json").json["left_out"] == ["type-check"]
    lab("remove", "tool", "--group", "type.check", "--no-install")
    lab("run", "--with", "extra>=1,<2,demo", "python", "-c", "import extra")


def test_init_only_declares_targets_and_advice_is_in_toml(lab):
    lab("init", "-t", TARGET, "-t", "m1")
    declared = f"\n[tool.envkit.targets]\n{TARGET} = {{}}\nm1 = {{}}\n"
    assert (lab.folder / "pyproject.toml").read_text() == PYPROJECT + declared
    assert "`tool.envkit.targets`" in lab("lock", "-t", "nope", code=2).err
    lab.write("dependencies: [python]\n")
    assert "[tool.envkit] in pyproject.toml is not read" in lab("targets").err
