"""`init --from` carries another tool's settings over, and the first lock keeps its versions."""

import yaml
from support.torch_index import LINUX, tag_of
from support.wheels import Wheel

UV = """
[project]
name = "lab"
requires-python = ">=3.10"
dependencies = ["torch", "app", "numpy"]
optional-dependencies = {Docs = ["requests"], cpu = ["torchvision"], cu126 = ["torchvision"]}
[dependency-groups]
dev = ["lab[docs]", {include-group = "lint"}]
lint = ["linter"]
[tool.uv]
constraint-dependencies = ["linter<9"]
override-dependencies = ["base>=1", "fork @ https://files.invalid/fork.zip"]
conflicts = [[{extra = "cpu"}, {extra = "cu126"}]]
resolution = "lowest"
"""
UV_LOCK = """
version = 1
package = [
  {name = "app", version = "1", wheels = [{url = "https://files.invalid/app-1-cp312-cp312-any.whl"}]},
  {name = "base", version = "1"},
  {name = "linter", version = "0.5"},
  {name = "numpy", version = "1.26.4", resolution-markers = ["sys_platform == 'darwin'"]},
  {name = "numpy", version = "2.5.0", resolution-markers = ["sys_platform != 'darwin'"]},
  {name = "torch", version = "2.14.0+cpu"},
]
"""
PIXI = """
[workspace]
channels = ["conda-forge"]
platforms = ["linux-64", "linux-ppc64le"]
exclude-newer = "2030-01-02T00:00:00Z"
[dependencies]
python = ">=3.12"
tool = "*"
[target.osx-arm64.dependencies]
mac-tool = {version = ">=1", build = "h*"}
[feature.test.dependencies]
checker = "*"
[feature.old.dependencies]
python = "3.9.*"
[environments]
default = ["test"]
[tasks]
test = "pytest -q"
all = {depends-on = ["test"]}
[activation.env]
SEED = "007"
DATA = "$HOME/data"
"""
PIXI_LOCK = """
version: 6
environments:
  default:
    packages:
      linux-64:
      - conda: https://channel.invalid/conda-forge/linux-64/tool-1-{build}.conda
      - conda: https://channel.invalid/conda-forge/linux-64/python-{python}-0.conda
packages: []
"""


def manifest(envkit):
    return yaml.safe_load((envkit.folder / "environment.yml").read_bytes())


def test_from_uv(upstream):
    envkit = upstream.envkit
    for version in ("1", "2"):
        upstream.pypi.add(Wheel("app", version, requires=["base>=2"], tag=tag_of("3.12", LINUX)))
        upstream.pypi.add(Wheel("app", version, requires=["base>=2"]))
        upstream.pypi.add(Wheel("base", version))
    upstream.pypi.add(Wheel("linter", "1"))
    envkit.write(UV, "pyproject.toml")
    envkit.write(UV_LOCK.replace("\n", "\r\n").encode("utf-8-sig"), "uv.lock")
    notes = envkit("init", "--from", ".", "-t", "m1", "-t", "linux-cpu").err
    for left in ("12: envkit does not apply a URL in `override", "14: envkit does not apply `resolution`"):
        assert f"pyproject.toml:{left}" in notes
    assert manifest(envkit)["dependencies"][0] == "python=3.12"
    assert manifest(envkit)["envkit"] == {
        "exclude-newer": "7d",
        "targets": {"m1": {"groups": ["dev"]}, "linux-cpu": {"groups": ["dev"]}},
        "groups": {
            "docs": [{"pip": ["requests"]}],
            "cpu": [{"pip": ["torchvision"]}],
            "cu126": [{"pip": ["torchvision"]}],
            "dev": [{"pip": ["requests", "linter"]}],
            "lint": [{"pip": ["linter"]}],
        },
        "constraints": ["linter<9"],
        "overrides": ["base>=1"],
    }
    locking = envkit("lock").err
    assert "m1 keeps the versions of uv.lock, but for linter 1, not 0.5\n" in locking
    assert "the version of uv.lock is kept" in locking
    kept = {"app": "1", "base": "1"}
    assert upstream.versions("m1").items() > (kept | {"numpy": "1.26.4", "torch": "2.14.0"}).items()
    assert upstream.versions("linux-cpu").items() > (kept | {"numpy": "2.5.0", "torch": "2.14.0+cpu"}).items()
    envkit("lock", "--update")
    assert upstream.versions("m1")["app"] == "2"


def test_from_pixi(upstream):
    envkit = upstream.envkit
    upstream.manifest([], ["python=3.12"])
    envkit("lock", "-t", "linux-cpu")
    python = upstream.versions("linux-cpu", "conda")["python"]
    upstream.path("linux-cpu").unlink()
    (envkit.folder / "environment.yml").unlink()
    upstream.conda.add("checker", "1")
    for version, minor in (("1", 12), ("1", 13), ("2", 12)):
        upstream.conda.add("tool", version, build=f"py3{minor}_0", depends=[f"python 3.{minor}.*"])
    envkit.write(PIXI, "pixi.toml")
    envkit.write(PIXI_LOCK.format(build="gone_0", python=python), "pixi.lock")
    notes = envkit("init", "--from", "pixi.toml").err
    for left in ("the platform linux-ppc64le", "the feature old", "the task all"):
        assert f"not carried over: {left}" in notes
    assert "  - mac-tool >=1 h*  # [arm64]\n" in (envkit.folder / "environment.yml").read_text()
    written = manifest(envkit)
    assert (written["variables"], str(written["envkit"].pop("exclude-newer"))) == (
        {"SEED": "007"},
        "2030-01-02",
    )
    assert written["envkit"] == {
        "targets": {"linux-cpu": None},
        "groups": {"test": ["checker"]},
        "tasks": {"test": "pytest -q"},
        "run-variables": {"DATA": "$HOME/data"},
    }
    assert "linux-cpu keeps the versions of pixi.lock\n" in envkit("lock").err
    assert upstream.versions("linux-cpu", "conda").items() > {"tool": "1", "python": python}.items()


def test_from_poetry_with_a_locked_commit(envkit):
    envkit.write(
        '[tool.poetry.group.dev.dependencies]\nclip = {git = "https://git.invalid/c"}\n', "pyproject.toml"
    )
    source = f'{{type = "git", url = "https://git.invalid/c", resolved_reference = "{"a" * 40}"}}'
    envkit.write(f'[[package]]\nname = "clip"\nversion = "1"\nsource = {source}\n', "poetry.lock")
    envkit("init", "--from", "poetry.lock")
    assert manifest(envkit)["envkit"]["groups"] == {
        "dev": [{"pip": [f"clip @ git+https://git.invalid/c@{'a' * 40}"]}]
    }


def test_setup_files_are_read_and_not_run(envkit):
    envkit.write(
        "[options]\npython_requires = >=3.9\n[options.extras_require]\ntest =\n  pytest\n", "setup.cfg"
    )
    envkit.write("raise SystemExit(1)\nNEEDS = ['torch>=2']\nsetup(install_requires=NEEDS)\n", "setup.py")
    envkit("init", "--from", "setup.py")
    assert manifest(envkit)["dependencies"] == ["python>=3.9", "pip", {"pip": ["torch>=2", "-e ."]}]
    assert manifest(envkit)["envkit"]["groups"] == {"test": [{"pip": ["pytest"]}]}


def test_a_damaged_lock_stops_the_import(envkit):
    envkit.write(UV, "pyproject.toml")
    envkit.write(UV_LOCK[:-20], "uv.lock")
    assert "cannot read uv.lock" in envkit("init", "--from", "pyproject.toml", code=2).err
    assert not (envkit.folder / "environment.yml").exists()


def test_a_starter_points_to_what_could_be_imported(upstream):
    upstream.envkit.write(PIXI, "pixi.toml")
    for words, code in ((["init"], 0), (["create", "-t", "mac-intel"], None)):
        assert "`envkit init --from pixi.toml`" in upstream.envkit(*words, code=code).err
        (upstream.envkit.folder / "environment.yml").unlink()
