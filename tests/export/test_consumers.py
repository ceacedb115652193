"""Each format is installed by the tool that it is for, from real conda-forge and PyPI."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from filelock import FileLock
from packaging_.distribution import UV, commit_all, installers, run, uv_variables
from support.cli import Envkit
from support.server import Server
from support.tools import conda_tool
from support.wheels import Wheel

pytestmark = pytest.mark.exhaustive

MANIFEST = """\
name: small
channels: [conda-forge]
dependencies:
  - python=3.12
  - six
  - pip: [python-dateutil, idna]
variables: {GREETING: "hello: there"}
envkit:
  portable: true
  targets: [linux-cpu, m1, win-cpu]
"""
WHEELS = ("idna", "python-dateutil")
VERSIONS = (
    "import importlib.metadata as m, json; print(json.dumps({d.name: d.version for d in m.distributions()}))"
)
# A build backend that needs nothing installed: it hands over a wheel that lies beside it.
BACKEND = """\
import glob, shutil
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    shutil.copy(name := glob.glob("*.whl")[0], wheel_directory)
    return name
build_editable = build_wheel
"""


@pytest.fixture
def project(shared_dir):
    envkit = Envkit(shared_dir / "exported", shared_dir / "cache")
    with FileLock(shared_dir / "exported.lock"):
        envkit.write(MANIFEST)
        if envkit("lock", "--check", code=None).code:
            envkit("lock")
    return envkit


@pytest.fixture
def micromamba(shared_dir, envkit):
    program = conda_tool(shared_dir, "micromamba")
    env = envkit.environ | {"MAMBA_ROOT_PREFIX": str(shared_dir / "mamba"), "MAMBA_NO_RC": "true"}
    env |= {"MAMBA_REGISTER_ENVS": "false", "MAMBA_COMPILE_PYC": "false"}

    def call(*words, through=program, **options):
        with FileLock(shared_dir / "mamba.lock"):
            return run(through, *words, **{"env": env, **options})

    call.program, call.env = program, env
    return call


def exported(project, kind, path, *targets):
    project(
        "export", "--format", kind, "--output", path, *(f"--target={t}" for t in targets or ["linux-cpu"])
    )
    return path


def locked(project, manager):
    entries = yaml.safe_load((project.folder / "lockfiles" / "linux-cpu.conda-lock.yml").read_bytes())[
        "package"
    ]
    return {entry["name"]: entry for entry in entries if entry["manager"] == manager}


def assert_conda_packages(project, prefix):
    files = {entry["url"].rpartition("/")[2] for entry in locked(project, "conda").values()}
    stems = {re.sub(r"\.conda$|\.tar\.bz2$", "", name) for name in files}
    assert {record.stem for record in prefix.glob("conda-meta/*.json")} == stems


def versions(prefix):
    return json.loads(run(prefix / "bin" / "python", "-I", "-c", VERSIONS).stdout)


def assert_wheels(project, prefix):
    wheels = {name: entry["version"] for name, entry in locked(project, "pip").items()}
    assert set(WHEELS) <= wheels.keys()
    assert wheels.items() <= versions(prefix).items()


def spoiled(path, sha256):
    """A copy in which one hash is wrong."""
    copy = path.parent / "spoiled" / path.name
    copy.parent.mkdir(exist_ok=True)
    assert sha256 in path.read_text()
    copy.write_text(path.read_text().replace(sha256, "0" * 64))
    return copy


def test_conda_lock_and_micromamba_install_the_merged_lock(project, micromamba, tmp_path):
    path = exported(project, "conda-lock", tmp_path / "conda-lock.yml", "linux-cpu", "m1", "win-cpu")
    assert yaml.safe_load(path.read_bytes())["metadata"]["platforms"] == ["linux-64", "osx-arm64", "win-64"]
    words = ("-m", "conda_lock", "install", "--conda", micromamba.program, "--prefix", tmp_path / "a", path)
    micromamba(*words, through=sys.executable)
    micromamba("create", "--yes", "--prefix", tmp_path / "b", "--file", path)
    for prefix in (tmp_path / "a", tmp_path / "b"):
        assert_conda_packages(project, prefix)
        assert_wheels(project, prefix)


def test_explicit_then_requirements_rebuild_the_whole_environment(project, micromamba, tmp_path):
    explicit, prefix = exported(project, "explicit", tmp_path / "explicit.txt"), tmp_path / "env"
    wrong = spoiled(explicit, locked(project, "conda")["six"]["hash"]["sha256"])
    refused = micromamba("create", "--yes", "--prefix", tmp_path / "wrong", "--file", wrong, code=1)
    assert "SHA256" in refused.stdout + refused.stderr
    micromamba("create", "--yes", "--prefix", prefix, "--file", explicit)
    assert_conda_packages(project, prefix)
    assert not set(WHEELS) & set(versions(prefix))

    requirements = exported(project, "requirements", tmp_path / "requirements.txt")
    pip = (prefix / "bin" / "python", "-m", "pip", "install", "--no-deps", "--require-hashes", "-r")
    wrong = spoiled(requirements, locked(project, "pip")["idna"]["hash"]["sha256"])
    assert "DO NOT MATCH THE HASHES" in run(*pip, wrong, code=1).stderr
    run(*pip, requirements)
    assert_wheels(project, prefix)
    run(prefix / "bin" / "python", "-c", "import dateutil.parser")


def test_micromamba_solves_the_environment_file_to_the_locked_builds(project, micromamba, tmp_path):
    prefix = tmp_path / "env"
    micromamba(
        "create", "--yes", "--prefix", prefix, "--file", exported(project, "environment", tmp_path / "e.yml")
    )
    assert_conda_packages(project, prefix)
    assert_wheels(project, prefix)
    assert micromamba("run", "--prefix", prefix, "printenv", "GREETING").stdout.strip() == "hello: there"


@pytest.fixture
def install(shared_dir, tmp_path, micromamba, project):
    """Install a file with pip or uv into a new virtual environment of the locked Python."""
    base = shared_dir / "exported-python"
    with FileLock(f"{base}.lock"):
        if not base.exists():
            micromamba("create", "-y", "-p", base, "-f", exported(project, "explicit", tmp_path / "base.txt"))
    env = micromamba.env | uv_variables(shared_dir)

    def call(tool, path, code=0):
        prefix = tmp_path / f"venv-{len(list(tmp_path.glob('venv-*')))}"
        run(base / "bin" / "python", "-m", "venv", "--without-pip", prefix)
        words = (UV, "pip") if tool == "uv" else (installers(shared_dir), "-m", "pip")
        place = ("--python", prefix / "bin" / "python")
        words = (*words, "install", *place) if tool == "uv" else (*words, *place, "install")
        done = run(*words, "--no-deps", "-r", path.name, cwd=path.parent, env=env, code=None)
        assert bool(done.returncode) == bool(code), done.stderr
        return done.stderr if code else prefix

    return call


@pytest.mark.parametrize(("tool", "kind"), [("uv", "pylock"), ("pip", "pylock"), ("uv", "requirements")])
def test_wheels_install_and_their_hashes_are_checked(project, install, tmp_path, tool, kind):
    path = exported(project, kind, tmp_path / ("pylock.toml" if kind == "pylock" else "requirements.txt"))
    assert_wheels(project, install(tool, path))
    wrong = spoiled(path, locked(project, "pip")["idna"]["hash"]["sha256"])
    assert "hash" in install(tool, wrong, code=1).lower()


def test_a_pylock_for_another_platform_is_refused(project, install, tmp_path):
    assert "environment" in install("uv", exported(project, "pylock", tmp_path / "pylock.toml", "m1"), code=1)


def source_tree(folder, name):
    Wheel(name).save(folder)
    Path(folder, "backend.py").write_text(BACKEND)
    Path(folder, "pyproject.toml").write_text(
        f'[project]\nname = "{name}"\nversion = "1.0"\n'
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    return folder


def test_repositories_folders_and_archives_are_carried(envkit, install, tmp_path):
    source_tree(tmp_path / "remote" / "inner", "cloned")
    commit_all(tmp_path / "remote")
    source_tree(envkit.folder / "my lib", "mine")
    Wheel("vendored").save(envkit.folder / "my wheels")
    archive = shutil.make_archive(
        tmp_path / "main", "zip", source_tree(tmp_path / "z" / "top", "zipped").parent
    )
    with Server() as server:
        pip = [
            f"cloned @ git+{(tmp_path / 'remote').as_uri()}#subdirectory=inner",
            f"zipped @ {server.put('/archive/main.zip', Path(archive))}",
            "-e './my lib'",
            f"./my wheels/{Wheel('vendored').filename}",
        ]
        envkit.write(yaml.dump({"dependencies": ["python=3.12", {"pip": pip}]}))
        envkit("lock", "--target", "linux-cpu")
        requirements = exported(envkit, "requirements", envkit.folder / "out" / "requirements.txt")
        pylock = exported(envkit, "pylock", envkit.folder / "out" / "pylock.toml")
        for tool, path in [("pip", requirements), ("uv", requirements), ("uv", pylock)]:
            assert sorted(versions(install(tool, path))) == ["cloned", "mine", "vendored", "zipped"]
        wrong = requirements.with_name("wrong.txt")
        wrong.write_text(re.sub(r"sha256=\w+", "sha256=" + "0" * 64, requirements.read_text()))
        for tool in ("pip", "uv"):
            assert "hash" in install(tool, wrong, code=1).lower()
    assert "2 local paths (mine, vendored)" in envkit("export", "--format", "conda-lock").err


def test_an_export_installs_the_locked_set_although_metadata_disagrees(envkit, micromamba, tmp_path):
    envkit.write(
        "channels: [conda-forge]\ndependencies: [python=3.12, pip: [python-dateutil==2.8.2]]\n"
        "envkit: {exclude: [six], targets: [linux-cpu]}\n"
    )
    envkit("lock")
    assert set(locked(envkit, "pip")) == {"python-dateutil"}
    environment = exported(envkit, "environment", tmp_path / "e.yml")
    assert "exclusions (six); create it with PIP_NO_DEPS=1" in environment.read_text()
    words = ("create", "--yes", "--prefix", tmp_path / "env", "--file", environment)
    micromamba(*words, env=micromamba.env | {"PIP_NO_DEPS": "1"})
    assert {"python-dateutil", "six"} & set(versions(tmp_path / "env")) == {"python-dateutil"}
    requirements = exported(envkit, "requirements", tmp_path / "requirements.txt")
    assert "exclusions (six); install with --no-deps" in requirements.read_text()
