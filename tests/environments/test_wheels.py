"""Wheels are installed as their specification says, and record where they came from."""

import io
import json
import zipfile
from functools import partial

import pytest
from support.sources import GitHost, project
from support.system import SITE_PACKAGES, needs_links, python_in
from support.wheels import Wheel

from envkit.errors import EnvkitError
from envkit.install import origins
from envkit.install.cache import unpacked
from envkit.install.layout import SCRIPTS
from envkit.install.linking.overlaps import Claims
from envkit.install.linking.wheel import WheelLinker
from envkit.lock.model import Lock, Package
from envkit.targets.target import built_in


def link(folder, wheel, wheel_version="1.0"):
    """Link the wheel into a prefix with a stand-in for Python, and return the prefix."""
    archive, prefix = folder / wheel.filename, folder / "prefix"
    with zipfile.ZipFile(io.BytesIO(wheel.content)) as source, zipfile.ZipFile(archive, "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            copy.writestr(
                name, content.replace(b"Wheel-Version: 1.0", f"Wheel-Version: {wheel_version}".encode())
            )
    (prefix / SITE_PACKAGES).mkdir(parents=True, exist_ok=True)
    (prefix / SITE_PACKAGES).with_name("os.py").touch()
    tree = unpacked.ensure(
        folder / "cache",
        wheel.sha256,
        wheel.name,
        partial(unpacked.from_file, archive, filename=archive.name),
        thorough=False,
    )
    WheelLinker(prefix, Claims(Lock(built_in("m1"), ()), prefix, is_update=False)).link(wheel.name, tree)
    return prefix


def test_only_the_wheels_own_data_folder_is_spread(tmp_path):
    files = {
        "Demo-1.0.data/data/share/notes.txt": "",
        "Demo-1.0.data/purelib/spread.py": "",
        "Demo-1.0.data/scripts/tool": "#!python\n",
        "corpus.data/scripts/sample.txt": "",
    }
    prefix = link(tmp_path, Wheel("demo", files=files))
    site = prefix / SITE_PACKAGES
    assert (prefix / "share/notes.txt").exists()
    assert (site / "spread.py").exists()
    assert str(python_in(prefix)) in (prefix / SCRIPTS / "tool").read_text()
    assert (site / "corpus.data/scripts/sample.txt").exists()


def test_a_wheel_that_breaks_the_format_is_refused(tmp_path):
    assert (link(tmp_path, Wheel("minor"), wheel_version="1.9") / SITE_PACKAGES / "minor").is_dir()
    with pytest.raises(EnvkitError) as newer:
        link(tmp_path, Wheel("major"), wheel_version="2.0")
    assert "Wheel-Version is '2.0'" in newer.value.why
    with pytest.raises(EnvkitError) as unknown:
        link(tmp_path, Wheel("odd", files={"odd-1.0.data/fonts/a.ttf": ""}))
    assert "odd-1.0.data/fonts/a.ttf" in unknown.value.why


def test_the_origin_of_a_url_requirement_is_recorded_without_credentials(tmp_path):
    base = "https://me:hunter2@files.invalid"
    needed = Wheel("needed")
    wheels = [Wheel("named", requires=[f"needed @ {base}/{needed.filename}"]), Wheel("bare"), needed]
    packages = [Package("pip", w.name, "1.0", f"{base}/{w.filename}", w.sha256) for w in wheels]
    packages.append(Package("pip", "indexed", "1.0", f"{base}/{Wheel('indexed').filename}", "0" * 64))
    for wheel in (*wheels, Wheel("indexed")):
        prefix = link(tmp_path, wheel)
    asked = [f"named[fast] @ {packages[0].url} ; os_name != ''", packages[1].url, "indexed==1.0"]

    origins.record(Lock(built_in("m1"), tuple(packages), asked={"pip": asked}), prefix, tmp_path)

    found = [json.loads(path.read_bytes()) for path in prefix.rglob("direct_url.json")]
    assert {(each["url"], each["archive_info"]["hashes"]["sha256"]) for each in found} == {
        (f"https://files.invalid/{wheel.filename}", wheel.sha256) for wheel in wheels
    }


@needs_links
@pytest.mark.real_python
def test_pip_freeze_keeps_git_and_url_requirements(small, tmp_path):
    host = GitHost(tmp_path / "host")
    commit = host.commit("CLIP", {f"lib/{name}": text for name, text in project("clip").items()})
    small.environ |= host.environ
    wheel = Wheel("linked")
    small.pypi.put(f"/direct/{wheel.filename}", wheel.content)
    url = f"{small.pypi.origin}/direct/{wheel.filename}"
    git = "clip @ git+https://git.invalid/CLIP"
    small.upgrade("--no-verify", more=f"'{git}#subdirectory=lib', 'linked @ {url}'")
    frozen = small("run", "python", "-m", "pip", "freeze").out.splitlines()
    assert {f"{git}@{commit}#subdirectory=lib", f"linked @ {url}#sha256={wheel.sha256}", "demo==2"} <= {
        *frozen
    }
    small("status", "--deep")
    small("init", "--from", small.link, cwd=tmp_path / "host")
    assert f"{git}@{commit}" in (tmp_path / "host" / "environment.yml").read_text()
