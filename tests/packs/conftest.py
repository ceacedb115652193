import io
import os
import subprocess
import tarfile

import pytest
from filelock import FileLock
from support.cli import CLOSED_PORT, Envkit
from support.small_project import SmallProject
from support.system import IS_WINE, TARGET, WHEEL_PLATFORM
from support.torch_index import SimpleIndex
from support.wheels import Wheel

ANY = "py3-none-any"
# A build backend that hands over the wheel that lies beside it. One package needs the environment for that.
BACKEND = """\
import glob, shutil

def build_wheel(folder, *_, **__):
    (name,) = glob.glob("*.whl")
    if name.startswith("attached"):
        import pure, small
    shutil.copy(name, folder)
    return name

build_editable = build_wheel
"""
PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "{name}"
version = "1.0"
"""
MANIFEST = """\
dependencies:
  - python=3.12
  - pip:
      - -r requirements/all.txt
      - -e ./mine
      - cloned @ git+{repository}
envkit:
  portable: true
  verify: [check.py]
  no-build-isolation: [attached]
  targets: [{target}]
"""


def source_of(name, tag=ANY):
    wheel = Wheel(name, tag=tag)
    return {
        "pyproject.toml": PYPROJECT.format(name=name).encode(),
        "PKG-INFO": wheel.metadata.replace("2.1", "2.4").encode(),
        "backend.py": BACKEND.encode(),
        wheel.filename: wheel.content,
    }


def tar_of(entries, mode="w"):
    """`entries` are pairs of a name or header, and its bytes."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in entries:
            header = tarfile.TarInfo(name) if isinstance(name, str) else name
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return buffer.getvalue()


def stocked_index():
    pypi = SimpleIndex()
    pypi.add(Wheel("small", "2.0"))
    for name, tag in (("pure", ANY), ("attached", ANY), ("native", f"cp312-cp312-{WHEEL_PLATFORM}")):
        files = [(f"{name}-1.0/{path}", content) for path, content in source_of(name, tag).items()]
        pypi.add_file(name, f"{name}-1.0.tar.gz", tar_of(files, "w:gz"))
    return pypi


@pytest.fixture
def pypi(envkit):
    with stocked_index() as index:
        envkit.environ |= index.environ
        yield index


@pytest.fixture(scope="session")
def pack(shared_dir, tmp_path_factory):
    """A pack with every kind of package, whose index, repository and project are gone."""
    if IS_WINE:
        pytest.skip("there is no git under Wine")
    path = shared_dir / f"{os.environ.get('PYTEST_XDIST_TESTRUNUID', os.getpid())}.pack.tar"
    with FileLock(shared_dir / "pack.lock"):
        if not path.exists():
            folder = tmp_path_factory.mktemp("packer")
            with SmallProject(folder, shared_dir) as project:
                _write_pack(project, folder / "repository", path)
    return path


def _write_pack(envkit, repository, path):
    for name, content in source_of("mine").items():
        envkit.write(content, f"mine/{name}")
    for name, content in source_of("cloned").items():
        envkit.write(content, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    envkit.write(MANIFEST.format(target=TARGET, repository=repository.as_uri()))
    envkit.write("-r base.txt\n", "requirements/all.txt")
    envkit.write("small\npure\nnative\nattached\n", "requirements/base.txt")
    envkit.write("import small\n", "check.py")
    with stocked_index() as index:
        packed = envkit("pack", "--output", path, "--json", env=index.environ).json
    assert (packed["built"], packed["unbuilt"]) == (["attached", "cloned", "mine", "native", "pure"], [])


@pytest.fixture
def entries(pack):
    """The pack's files, by name and in order."""
    with tarfile.open(pack) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


@pytest.fixture
def tar():
    return tar_of


@pytest.fixture
def remote(tmp_path):
    """The command line on a machine with an empty cache and no network."""
    envkit = Envkit(tmp_path / "remote" / "project", tmp_path / "remote" / "cache")
    cut_off = ("ENVKIT_PYPI_INDEX", "ENVKIT_CONDA_MIRROR", "HTTPS_PROXY", "https_proxy")
    envkit.environ |= dict.fromkeys(cut_off, CLOSED_PORT) | {"NO_PROXY": "", "no_proxy": ""}
    return envkit
