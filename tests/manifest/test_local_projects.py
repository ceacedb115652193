"""A lock goes stale with the files that a local project's requirements come from, and with no others."""

from dataclasses import replace

import pytest
from support.sources import project, save

from envkit.lock.model import Lock
from envkit.lock.reader import read_lock
from envkit.lock.staleness import stale_reasons
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for

DYNAMIC = '[project]\nname = "lab"\ndynamic = ["dependencies", "optional-dependencies", "readme"]\n'
SETUPTOOLS = DYNAMIC + '[tool.setuptools.dynamic]\nreadme = {file = "README.txt"}\n'
SETUP_PY = 'setup(packages=["lab"], long_description=read("README.txt"), version=read("lab/__init__.py"))\n'
CFG = "[metadata]\nlong_description = file: README.txt\n"
SOURCES = {
    "needs.list": {"pyproject.toml": SETUPTOOLS + 'dependencies = {file = ["needs.list"]}'},
    "x/gpu": {"pyproject.toml": SETUPTOOLS + 'optional-dependencies.gpu = {file = "x/gpu"}'},
    "hatch": {"pyproject.toml": DYNAMIC + '[tool.hatch.metadata.hooks.requirements_txt]\nfiles = ["hatch"]'},
    "hatch_build.py": {"pyproject.toml": DYNAMIC + "[tool.hatch.metadata.hooks.custom]"},
    "second": {"setup.cfg": CFG + "[options]\ninstall_requires = file: first,\n  second\n"},
    "base.in": {"setup.py": SETUP_PY + "open('base.in')"},
    "conf/base.txt": {"setup.py": SETUP_PY + "open(os.path.join(here, 'conf', 'base.txt'))"},
    "requirements/gpu.txt": {"setup.py": SETUP_PY + "open(f'requirements/{name}.txt')"},
    "lab/deps.py": {"setup.py": SETUP_PY + "from lab.deps import ALL"},
    "a/last": {"setup.py": SETUP_PY, "requirements.txt": "-r a/next  # shared", "a/next": "-rlast\n-r next"},
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_summary_follows_the_source_of_the_requirements_alone(tmp_path, source):
    def summary_after(files):
        save(files, tmp_path)
        manifest = read_manifest(tmp_path / "environment.yml")
        return request_for(manifest, manifest.target("m1")).summary()

    others = ("README.txt", "lab/__init__.py", "lab/words.txt")
    manifest = {"environment.yml": "dependencies: [{pip: [-e .]}]"}
    first = summary_after(manifest | SOURCES[source] | dict.fromkeys([source, *others], "numpy\n"))
    (tmp_path / source).write_bytes(b"\xef\xbb\xbfnumpy\r\n")
    assert summary_after(dict.fromkeys(others, "changed")) == first
    assert summary_after({source: "numpy\nrequests\n"}) != first


def test_editing_that_file_makes_the_lock_stale(upstream):
    files = project("lab", requires=["numpy"])
    files["pyproject.toml"] += '[tool.setuptools.dynamic]\ndependencies = {file = "needs.in"}\n'
    save(files | {"needs.in": "numpy\n"}, upstream.envkit.folder / "lab")
    upstream.manifest(["-e ./lab"], targets=["m1"])
    upstream.envkit("lock")
    upstream.envkit("lock", "--check")
    upstream.envkit.write("numpy\nrequests\n", "lab/needs.in")
    assert "lab/needs.in" in upstream.envkit("lock", "--check", code=1).text


def test_a_manifest_knows_the_other_files_that_it_depends_on(envkit):
    envkit.write("setup(install_requires=open('deps.txt').readlines())\n", "lib/setup.py")
    envkit.write("six\n", "lib/deps.txt")
    path = envkit.write("dependencies: [pip: [-r absent.txt, -e ./lib]]\n").resolve()
    files = {file.relative_to(path.parent).as_posix() for file in read_manifest(path).other_files()}
    assert files >= {"absent.txt", "lib/setup.py", "lib/deps.txt", "lib/pyproject.toml"}


def test_a_folder_is_shown_with_no_version_since_the_lock_holds_none(upstream):
    save(project("lab", "1.2.3"), upstream.envkit.folder / "lab")
    upstream.manifest(["requests"], targets=["m1"])
    upstream.envkit("lock")
    upstream.manifest(["requests", "-e ./lab"], targets=["m1"])
    assert ["lab", "pip", "added", "-"] in map(str.split, upstream.envkit("lock").err.splitlines())
    assert upstream.envkit("list", "lab").out.splitlines()[1].split() == ["lab", "-", "pip", "yes"]
    assert upstream.envkit("tree", "lab").out == "lab - (pip, direct)\n"


DYNAMIC_VERSION = '[project]\nname = "lab"\ndynamic = ["version"]\n'
VERSIONS = {
    "static": {"pyproject.toml": '[project]\nname = "lab"\nversion = "0.3.0"'},
    "attribute": {
        "pyproject.toml": DYNAMIC_VERSION + '[tool.setuptools.dynamic]\nversion.attr = "lab.__version__"',
        "src/lab/__init__.py": '__version__ = "0.3.0"',
    },
    "hatch": {
        "pyproject.toml": DYNAMIC_VERSION + '[tool.hatch.version]\npath = "lab/about.py"',
        "lab/about.py": "VERSION = '0.3.0'",
    },
    "setup.cfg": {"setup.cfg": "[metadata]\nversion = file: VERSION", "VERSION": "0.3.0\n"},
    "setup.py": {"setup.py": SETUP_PY, "lab/__init__.py": '__version__: str = "0.3.0"'},
}


@pytest.mark.parametrize("files", VERSIONS.values(), ids=VERSIONS)
def test_the_summary_holds_a_projects_version(tmp_path, files):
    save(files | {"environment.yml": "dependencies: [{pip: [-e .]}]"}, tmp_path)
    manifest = read_manifest(tmp_path / "environment.yml")
    assert request_for(manifest, manifest.target("m1")).summary()["local versions"] == [". 0.3.0"]
    assert {tmp_path / name for name in files} <= set(manifest.other_files())


def test_another_version_makes_the_lock_stale(upstream):
    def save_core(version):
        files = project("core", version)
        files["pyproject.toml"] += f'[project]\nname = "core"\nversion = "{version}"\n'
        save(files, upstream.envkit.folder / "core")

    save_core("0.3.0")
    serve = project("serve", requires=["core>=0.3"])
    serve["pyproject.toml"] += '[project]\nname = "serve"\nversion = "1.0"\ndependencies = ["core>=0.3"]\n'
    save(serve, upstream.envkit.folder / "serve")
    manifest = read_manifest(upstream.manifest(["-e ./core", "-e ./serve"], targets=["m1"]))
    upstream.envkit("lock")
    request, lock = request_for(manifest, manifest.target("m1")), read_lock(upstream.path("m1"))
    earlier = replace(
        lock, asked={part: lines for part, lines in lock.asked.items() if part != "local versions"}
    )
    assert stale_reasons(lock, request) == stale_reasons(earlier, request) == []

    save_core("0.2.0")
    assert "the version of core is 0.2.0, but was 0.3.0" in upstream.envkit("lock", "--check", code=1).text
    assert stale_reasons(earlier, request) == ["the version of core is 0.2.0, but serve needs core>=0.3"]
    assert "core" in upstream.envkit("lock", code=1).err


def test_an_editable_project_is_not_said_to_replace_an_unrelated_one(envkit):
    def request_with(line):
        manifest = read_manifest(envkit.write(f"dependencies: [pip: [{line}]]"))
        return request_for(manifest, manifest.target("m1"))

    before = request_with("-e a @ ./a")
    lock = Lock(before.target, (), asked=before.summary())
    reasons = stale_reasons(lock, request_with("-e b @ ./b"))
    assert {"pip: -e b @ path:b was added", "pip: -e a @ path:a was removed"} < set(reasons)
