import hashlib
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support.server import Server
from support.system import SUBDIR, TARGET, WHEEL_PLATFORM, needs_conda_forge, x86_linux_only
from support.torch_index import TorchIndex

PLAIN = "dependencies:\n  - python=3.12\n  - pip: [{pip}]\n"


def names_in(path):
    with tarfile.open(path) as archive:
        return archive.getnames()


@needs_conda_forge
def test_another_platform_gets_the_wheels_that_run_anywhere(envkit, pypi, remote):
    envkit.write(PLAIN.format(pip="small, pure, native"))
    target, subdir, machine = (
        ("linux-cpu", "linux-64", "x86-64 Linux") if TARGET == "m1" else ("m1", "osx-arm64", "Apple silicon")
    )

    refusal = envkit("pack", "--target", target, code=1).err
    assert f"native cannot be built for {subdir}" in refusal
    assert not list(envkit.folder.glob("*.tar"))

    result = envkit("pack", "--target", target, "--allow-unbuilt", "--json")

    assert (result.json["built"], result.json["unbuilt"]) == (["pure"], ["native"])
    assert f"native cannot be built for {subdir}" in result.err
    assert "packages/native/native-1.0.tar.gz" in names_in(envkit.folder / f"{target}.pack.tar")
    assert machine in remote("create", "--from-pack", result.json["path"], code=3).err
    pypi.stop()
    again = envkit("pack", "--target", target, "--locked", "--offline", "--allow-unbuilt", "--json")
    content = Path(again.json["path"]).read_bytes()
    assert again.json["sha256"] == result.json["sha256"] == hashlib.sha256(content).hexdigest()
    assert again.json["size"] == len(content)


@needs_conda_forge
def test_a_nightly_outlives_its_index_and_no_login_travels(envkit, pypi, remote):
    private = pypi.url.replace("//", "//me:hunter2secret@")
    envkit.write(PLAIN.format(pip=f"torch, '--extra-index-url {private}'").encode("utf-16"))
    with TorchIndex() as index:
        index.add_nightly("2026-12-20", platforms=[WHEEL_PLATFORM])
        path = Path(envkit("pack", "--target", f"{TARGET}-nightly", "--json", env=index.environ).json["path"])

    remote("create", "--from-pack", path, "--no-verify")

    version = remote("run", "--", "python", "-c", "import torch; print(torch.__version__)").out
    assert version == "2.17.0.dev20261220" + ("\n" if SUBDIR.startswith("osx") else "+cpu\n")
    assert all("hunter2secret".encode(form) not in path.read_bytes() for form in ("utf-8", "utf-16-le"))
    remote("lock", "--check")


@x86_linux_only
@pytest.mark.exhaustive
def test_the_printed_commands_work_on_a_machine_with_no_python(envkit, remote):
    """The installer stands in for Miniforge's: it lends the tests' Python."""
    envkit.write("dependencies: [python=3.12]\n")
    envkit("lock", "--target", "linux-cpu")
    bundled = envkit("miniforge", "url", "--target", "linux-cpu", "--json").json
    lock = envkit.folder / "lockfiles" / "linux-cpu.conda-lock.yml"
    text = lock.read_text().replace(bundled["version"], "25.1.1-99").replace(f'"{bundled["sha256"]}"', "null")
    lock.write_text(text)
    script = f'mkdir -p "$3/bin" && ln -s "{Path(sys.executable).resolve()}" "$3/bin/python"\n'
    with Server() as releases:
        url = "/download/25.1.1-99/Miniforge3-25.1.1-99-Linux-x86_64.sh"
        releases.put(url, script)
        releases.put(f"{url}.sha256", hashlib.sha256(script.encode()).hexdigest())
        flags = ("--with-miniforge", "--with-envkit", "--output", remote.folder / "my pack.tar")
        printed = envkit("pack", *flags, env={"ENVKIT_MINIFORGE_MIRROR": releases.url}).out

    commands = printed.partition("On the other machine:\n")[2]
    environ = {
        name: value for name, value in remote.environ.items() if not name.startswith(("PIP_", "PYTHON"))
    }
    environ |= {"PATH": os.defpath, "PIP_COMPILE": "0"}
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=remote.folder, env=environ, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "linux-cpu is installed" in done.stdout
    assert remote("miniforge", "download", "--target", "linux-cpu", "--offline").out.endswith("x86_64.sh\n")
    wheels = " ".join(names_in(remote.folder / "my pack.tar")).lower()
    assert all(re.search(rf"envkit/pyyaml-[\d.]+-cp3{minor}-", wheels) for minor in (11, 14))


@needs_conda_forge
def test_offline_it_lists_all_that_is_missing(envkit, pypi, tmp_path):
    envkit.write(PLAIN.format(pip="small"))
    envkit("lock", "--target", TARGET)
    result = envkit("pack", "--offline", env={"ENVKIT_CACHE_DIR": str(tmp_path / "empty")}, code=1)
    assert "small-2.0-py3-none-any.whl" in result.err
    assert "python-3.12." in result.err
    assert not list(envkit.folder.glob("*.tar"))


def test_bad_input_costs_nothing(envkit):
    manifest = envkit.write("dependencies: [python]\nenvkit: {targets: [m1, linux-cpu]}\n")
    assert "m1, linux-cpu" in envkit("pack", code=2).err
    assert "is missing" in envkit("pack", "--target", "m1", "--locked", code=1).err
    assert "not an earlier pack" in envkit("pack", "--target", "m1", "--output", manifest, code=2).err
    assert [path.name for path in envkit.folder.iterdir()] == ["environment.yml"]
    assert manifest.read_text().startswith("dependencies")
