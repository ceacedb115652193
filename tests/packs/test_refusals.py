"""A pack that could not be installed is never written. The locks are made by hand, for another platform."""

import hashlib
import tarfile

import pytest
from support import sources
from support.system import TARGET
from support.wheels import Wheel

from envkit import progress
from envkit.backends.defaults import open_session
from envkit.errors import EnvkitError
from envkit.lock.model import Lock, Package
from envkit.pack import writer
from envkit.targets.target import built_in
from envkit.workspace.project import Project

FOREIGN = built_in("linux-arm-cpu" if TARGET == "linux-cpu" else "linux-cpu")


@pytest.fixture
def pack(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "cache"))

    def write(*packages, manifest="dependencies: [python]\n"):
        (tmp_path / "environment.yml").write_text(manifest)
        monkeypatch.setattr(writer.locks, "require_fresh", lambda *_: Lock(FOREIGN, packages))
        project, options = Project(tmp_path / "environment.yml"), writer.PackOptions(must_be_fresh=True)
        writer.pack(project, open_session(offline=True), FOREIGN, tmp_path / "out.tar", options)
        return tmp_path / "out.tar"

    return write


@pytest.fixture
def refusal(pack, tmp_path):
    def refused(*packages):
        with pytest.raises(EnvkitError) as failure:
            pack(*packages)
        assert not list(tmp_path.glob("*.tar"))
        return f"{failure.value.what}\n{failure.value.why}"

    return refused


def local_wheel(folder, content, filename="mine-1.0-py3-none-any.whl"):
    (folder / filename).write_bytes(content)
    return Package("pip", "mine", "1.0", f"path:{filename}", hashlib.sha256(content).hexdigest())


def test_a_local_project_whose_build_fails(refusal, tmp_path):
    sources.save(sources.project("mine", prelude="raise SystemExit('no compiler')"), tmp_path / "mine")
    assert "no compiler" in refusal(Package("pip", "mine", "0", "path:mine"))


def test_an_editable_package_whose_wheel_has_no_code(refusal, tmp_path):
    files = sources.project("mine") | {"setup.py": ""}
    files["backend.py"] = files["backend.py"].replace(
        repr(Wheel("mine").content), repr(Wheel("mine", files={}).content)
    )
    sources.save(files, tmp_path / "mine")
    assert "works only as an editable" in refusal(Package("pip", "mine", "0", "path:mine", editable=True))


def test_a_wheel_that_is_damaged_or_has_a_name_that_the_reader_refuses(refusal, tmp_path):
    assert "is damaged" in refusal(local_wheel(tmp_path, b"<html>"))
    odd = local_wheel(tmp_path, Wheel("mine").content, "mine-1.0-py3-none-any (1).whl")
    assert "cannot hold a file called" in refusal(odd)


def test_a_package_that_downloads_as_it_installs(refusal):
    toolkit = Package("conda", "cudatoolkit-dev", "11.7.0", "https://conda.invalid/a-1-0.conda", "0" * 64)
    assert "downloads the CUDA toolkit" in refusal(toolkit)


@pytest.mark.parametrize(("glibc", "warnings"), [("2.17", 0), ("2.34", 1)])
def test_a_wheel_that_needs_a_newer_glibc_is_named(pack, tmp_path, monkeypatch, glibc, warnings):
    said = []
    monkeypatch.setattr(progress, "warn", said.append)
    pack(local_wheel(tmp_path, Wheel("mine", files={"mine.so": f"\0GLIBC_2.2.5\0GLIBC_{glibc}\0"}).content))
    assert [f"needs glibc {glibc}" in line for line in said] == [True] * warnings


def test_no_secret_of_the_manifest_or_its_files_is_packed(pack, tmp_path):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    (tmp_path / "requirements.txt").write_text(f"six  # my token is {token}\n")
    manifest = f"dependencies:\n  - pip: [-r requirements.txt]\nvariables:\n  GITHUB_PAT: {token}\n"
    path = pack(manifest=manifest)
    with tarfile.open(path) as archive:
        assert archive.extractfile("project/requirements.txt").read().startswith(b"six")
    assert token.encode() not in path.read_bytes()
