import json
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support.torch_forks import write_wrapper

HERE = Path(__file__).parent

# Enough of torch to ask for a device. `answers` is run last, and sets what this one says.
HOLLOW_TORCH = """\
import sys
from unittest.mock import MagicMock
from .version import __version__, hip
torch = sys.modules["torch"] = MagicMock(__version__=__version__, __spec__=__spec__)
torch.version.hip = hip
torch.cuda.is_available.return_value = torch.backends.mps.is_available.return_value = False
torch.cuda.device_count.return_value = 1
"""


@pytest.fixture
def program(tmp_path):
    """A shell script to pass as --python."""

    def write(line):
        path = tmp_path / "wrapper" / "bin" / "python"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{line}\n")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def planted(torch_python, tmp_path):
    """The real torch, changed by functions in planted/. envkit does not take it for one of its own."""

    def plant(*names, fresh=False):
        path = tmp_path / "wrapper" / "bin" / "python"
        return write_wrapper(path, torch_python, fresh, PLANTED=" ".join(names), PYTHONPATH=HERE / "planted")

    return plant


@pytest.fixture
def replayed(program):
    """A Python that answers as a real environment once did."""
    tape = [sys.executable, "-I", "-S", str(HERE / "recorded" / "tape.py"), "replay"]
    return lambda name: program(f'exec {shlex.join([*tape, name])} "$@"')


@pytest.fixture
def on(envkit):
    """Make envkit see a machine with these fields of `Host`; a GPU is (accelerator, name, architecture)."""

    def describe(pythonpath="", **host):
        envkit.environ["DESCRIBED_HOST"] = json.dumps(host)
        envkit.environ["PYTHONPATH"] = os.pathsep.join([str(HERE / "hosts"), str(pythonpath)])

    return describe


@pytest.fixture(autouse=True)
def plain_machine(envkit, on):
    """Results must not depend on the GPUs or settings of the machine that runs the tests."""
    on()
    for name in ("LD_LIBRARY_PATH", "KMP_DUPLICATE_LIB_OK", "CUDA_VISIBLE_DEVICES"):
        envkit.environ.pop(name, None)


class Sketch:
    """A real virtual environment, whose packages are a few lines that fail as real ones do."""

    def __init__(self, prefix):
        venv.create(prefix, symlinks=True)
        self.prefix, self.python = prefix, prefix / "bin" / "python"
        self.site = next(prefix.glob("lib/python3*/site-packages"))
        self.write("pip/__init__.py", "")

    def write(self, name, text):
        path = self.site / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def add(self, name, version, code="raise ImportError('a sketch')", needs=None, conda=None, hip=None):
        """`conda` is the version and build of conda's record; a version that ends in ! is PyPI's."""
        stated = version.removesuffix("!")
        recorded = stated.partition("+")[0] if version.endswith("!") else stated
        self.write(f"{name}/__init__.py", code)
        self.write(f"{name}/version.py", f"__version__ = {stated!r}\nhip: str = {hip!r}\n")
        requirement = f"Requires-Dist: {needs}\n" if needs else ""
        self.write(f"{name}-{recorded}.dist-info/METADATA", f"Version: {recorded}\n{requirement}")
        self.write(f"{name}-{recorded}.dist-info/INSTALLER", "conda" if conda else "pip")
        if conda:
            self.conda_record("pytorch" if name == "torch" else name, conda)

    def conda_record(self, name, version_and_build):
        url = f"https://mirror.example/pytorch/linux-64/{name}-{version_and_build}.conda"
        self.write(self.prefix / "conda-meta" / f"{name}-{version_and_build}.json", json.dumps({"url": url}))

    def add_hollow_torch(self, version, answers="", **options):
        self.add("torch", version, HOLLOW_TORCH + answers, **options)


@pytest.fixture
def sketch(tmp_path):
    return Sketch(tmp_path / "my env")


@pytest.fixture
def compiled(tmp_path):
    """A shared library's bytes. It links to `needs`, which is then nowhere to be found."""

    def build(source="int f;", needs=None):
        command, output = ["gcc", "-shared", "-fPIC", "-xc", "-"], tmp_path / "built.so"
        if needs:
            subprocess.run([*command, f"-Wl,-soname,{needs}", "-o", tmp_path / needs], input=b"", check=True)
            command += ["-xnone", "-Wl,--no-as-needed", tmp_path / needs]
        subprocess.run([*command, "-o", output], input=source.encode(), check=True)
        return output.read_bytes()

    return build
