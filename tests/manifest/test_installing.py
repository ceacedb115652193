"""Source packages built by the real setuptools, and locks that the real conda-lock wrote."""

import json
import subprocess
import sys

import pytest
import yaml
from support.small_project import SmallProject
from support.sources import GitHost, save, sdist
from support.system import TARGET, WHEEL_PLATFORM, x86_linux_only
from support.tools import conda_tool
from support.wheels import Wheel

from envkit.backends.defaults import open_session

SETUP = """\
from setuptools import setup
{prelude}
open("{name}.py", "w").write("built_with = %r" % {record})
setup(name="{name}", version="1.0", py_modules=["{name}"], install_requires={requires})
"""
OPTIONAL_TORCH = "try:\n    import torch\nexcept ImportError:\n    torch = None"
MANIFEST = """\
dependencies:
  - python=3.12
  - pip:
      - torch==2.14.1
      - ancient
      - declared
      - git+https://git.invalid/lab/Kernels.git@main
      - -e git+https://git.invalid/lab/tool#egg=tool
      - ./third party/optional
      - -e .
envkit:
  targets:
    %s: {source: pypi}
  no-build-isolation: [optional]
"""


def setup_py(name, prelude="", record="None", requires=()):
    return {"setup.py": SETUP.format(name=name, prelude=prelude, record=record, requires=list(requires))}


@pytest.fixture
def small(tmp_path, shared_dir):
    """Its index also has the last setuptools with pkg_resources, and a later one."""
    session = open_session()
    with SmallProject(tmp_path, shared_dir) as project:
        for name, version in (("setuptools", "80.9.0"), ("setuptools", "82.0.0"), ("wheel", "0.45.1")):
            filename = f"{name}-{version}-py3-none-any.whl"
            url = next(
                f.url
                for f in session.pages.links(f"{session.mirrors.pypi_index()}/{name}/")
                if f.filename == filename
            )
            project.pypi.add_file(name, filename, session.http.fetch(url, lambda response: response.content))
        yield project


def test_every_kind_of_source_is_built_against_the_locked_torch(small, tmp_path):
    for version in ("2.14.1", "2.16.0"):
        small.pypi.add_torch(version, [WHEEL_PLATFORM], ["3.11", "3.12"])
    small.pypi.add(Wheel("helper"))
    old = setup_py("ancient", "import pkg_resources")
    asks = {"pyproject.toml": '[build-system]\nrequires = ["setuptools", "torch"]\n'}
    for name, files in (
        ("ancient", old),
        ("declared", asks | setup_py("declared", "import torch", "torch.__version__")),
    ):
        small.pypi.add_file(name, f"{name}-1.0.tar.gz", sdist(name, "1.0", files))
    git = GitHost(tmp_path / "git")
    small.environ |= git.environ
    git.commit("lab/Kernels.git", setup_py("kernel_ops", "import torch", "torch.__version__", ["helper"]))
    git.commit("lab/tool", setup_py("tool"))
    save(
        setup_py("optional", OPTIONAL_TORCH, "(torch and torch.__version__)"),
        small.folder / "third party/optional",
    )
    save(setup_py("mine", requires=["torch"]), small.folder)
    small.write(MANIFEST % TARGET)

    result = small("create", "--no-verify")

    assert "ancient needs pkg_resources" in result.err
    assert not small.pypi.asked("torch-2.16")
    small.write("built_with = 'edited'", "mine.py")
    names = ["torch", "helper", "ancient", "declared", "kernel_ops", "optional", "tool", "mine"]
    mark = "getattr(m, 'built_with', 0) or getattr(m, '__version__', 0)"
    script = f"print([{mark} for m in map(__import__, {names})])"
    found = small("run", "--", "python", "-I", "-c", script).out.strip()
    assert found == str(["2.14.1", "1.0", 0, "2.14.1", "2.14.1", "2.14.1", 0, "edited"])

    again = small("create", "--no-verify", "--locked", "--prefix", tmp_path / "again").err
    assert "Building mine" in again
    assert not any(f"Building {name}" in again for name in ("ancient", "declared", "kernel-ops"))


def test_a_build_that_fails_shows_its_log_and_leaves_no_environment(small):
    fails = "import sys\nif 'bdist_wheel' in sys.argv: raise SystemExit('nvcc is missing')"
    small.pypi.add_file("broken", "broken-1.0.tar.gz", sdist("broken", "1.0", setup_py("broken", fails)))
    small.ask_for_next("broken")
    error = small("create", code=1).err
    assert "broken cannot be built" in error
    assert "nvcc is missing" in error
    assert not small.link.exists()


@x86_linux_only
@pytest.mark.exhaustive
def test_a_lock_that_conda_lock_wrote_is_installed_and_checked(envkit, shared_dir):
    envkit.write(
        "channels: [conda-forge]\ndependencies: [python=3.12, pip, pip: [six==1.17.0]]\n", "theirs.yml"
    )
    names = envkit.write(json.dumps({}), "names.json")  # or conda-lock would download its table of names
    words = ["lock", "-f", "theirs.yml", "-p", "linux-64", "--pypi_to_conda_lookup_file", names.as_uri()]
    words += ["--conda", conda_tool(shared_dir, "micromamba")]
    subprocess.run([sys.executable, "-m", "conda_lock", *words], cwd=envkit.folder, check=True)
    path = envkit.folder / "conda-lock.yml"
    whole = yaml.safe_load(path.read_bytes())

    def damaged(change, code):
        packages = [entry for entry in map(change, whole["package"]) if entry]
        envkit.write(yaml.safe_dump(whole | {"package": packages}), "damaged.yml")
        return envkit("create", "--lockfile", "damaged.yml", code=code).err

    assert "It lacks openssl" in damaged(lambda entry: entry["name"] != "openssl" and entry, 2)
    wrong = {"hash": {"sha256": "1" * 64}}
    assert "sha256" in damaged(lambda entry: entry | wrong if entry["name"] == "six" else entry, 1)
    envkit.write(path.read_text().replace("linux-64", "osx-arm64"), "mac.yml")
    assert "It holds osx-arm64" in envkit("create", "--lockfile", "mac.yml", code=3).err

    envkit("create", "--lockfile", path)
    assert envkit("run", "--", "python", "-c", "import six; print(six.__version__)").out.strip() == "1.17.0"


def test_the_classic_apple_silicon_recipe_locks_on_the_real_registries(envkit):
    pip = "pip: [wandb, tqdm, transformers, datasets]"
    envkit.write(
        f"channels: [pytorch, conda-forge]\ndependencies: [python<3.11, pytorch, torchvision, pip, {pip}]\n"
    )
    (locked,) = envkit("lock", "-t", "m1", "--json").json["targets"]
    assert locked["python"].startswith("3.10.")
    assert locked["torch"]["version"].startswith("2.14.")  # the last release for Python 3.10
    entries = yaml.safe_load((envkit.folder / locked["path"]).read_bytes())["package"]
    wheels = {entry["name"]: entry["url"] for entry in entries if entry["manager"] == "pip"}
    assert wheels.keys() >= {"torch", "torchvision", "wandb", "tqdm", "transformers", "datasets"}
    assert wheels["torch"].endswith("arm64.whl")
