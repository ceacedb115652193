import os
import signal
from pathlib import Path

import pytest
from filelock import FileLock
from support.cli import Envkit
from support.upstream import Upstream

from envkit import advice

TRAINING_MANIFEST = """\
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip: [torch, torchvision, transformers, accelerate, datasets, wandb]
envkit:
  targets:
    linux-cpu: {source: conda-forge}
"""
SLOW_FIXTURES = {"shared_dir", "upstream"}


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, and envkit would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # envkit asks Slurm for the user's jobs. With an empty configuration, a real `squeue` asks no cluster.
    os.environ["SLURM_CONF"] = os.devnull


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that lock or install")
    parser.addoption("--all", action="store_true", help="add the tests that are marked as exhaustive")
    parser.addoption("--refresh", action="store_true", help="rewrite the snapshots, and add to released.json")


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        if item.get_closest_marker("exhaustive") and not config.getoption("--all"):
            return False
        return not config.getoption("--quick") or SLOW_FIXTURES.isdisjoint(item.fixturenames)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(autouse=True)
def _advice_for_environment_yml():
    """Forget which manifest an earlier test in this process had."""
    advice.speak_of("environment.yml")


@pytest.fixture(scope="session")
def shared_dir(tmp_path_factory):
    """One folder for the whole run, seen by every worker. ENVKIT_TEST_DIR keeps it between runs."""
    base = tmp_path_factory.getbasetemp()
    folder = Path(
        os.environ.get("ENVKIT_TEST_DIR") or (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base)
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def envkit(tmp_path, shared_dir):
    """The command line, in an empty project folder, against the real registries."""
    return Envkit(tmp_path / "project", shared_dir / "cache")


@pytest.fixture(scope="session")
def training_project(shared_dir):
    """A project that envkit created and proved from real conda-forge and PyPI. Tests must not change it."""
    envkit = Envkit(shared_dir / "training", shared_dir / "cache")
    with FileLock(shared_dir / "training.lock"):
        if not (envkit.folder / ".envkit" / "linux-cpu").exists():
            envkit.write(TRAINING_MANIFEST)
            envkit("create")
    return envkit


@pytest.fixture(scope="session")
def torch_python(request):
    """A Python with real CPU torch, torchvision, transformers, accelerate, datasets and wandb."""
    if chosen := os.environ.get("ENVKIT_TEST_PYTHON"):
        return Path(chosen)
    return request.getfixturevalue("training_project").folder / ".envkit" / "linux-cpu" / "bin" / "python"


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path) as stand_ins:
        yield stand_ins
