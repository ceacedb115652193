import hashlib
from datetime import date, timedelta

import pytest
from support.small_project import SmallProject
from support.torch_index import LINUX, SimpleIndex, TorchIndex, vision_for
from support.wheels import Wheel

DAYS = [(date(2026, 10, 25) + timedelta(offset)).isoformat() for offset in range(60)]
NEVER_BUILT = {"2026-10-30", "2026-11-08", "2026-11-09", "2026-12-13"}
NO_TORCHVISION = {"2026-11-15", "2026-11-23", "2026-11-24", "2026-12-02", "2026-12-03"}
BUILT_FOR = {"platforms": [LINUX], "pythons": ["3.12"]}


class Nightlies(TorchIndex):
    """Each torch knows its day and its commit. From December it needs a newer sympy."""

    @staticmethod
    def commit(day):
        return hashlib.sha1(day.encode()).hexdigest()

    def add_day(self, day, variants=("cu132",), files=None):
        files = files or {
            "torch/__init__.py": f"day = {day!r}\n",
            "torch/version.py": f"git_version = '{self.commit(day)}'\n",
        }
        requires = ["sympy>=2" if day >= "2026-12" else "sympy"]
        torch = self.add_nightly(day, variants, False, requires=requires, files=files, **BUILT_FOR)
        if day not in NO_TORCHVISION:
            self.add_companion("torchvision", vision_for(torch), torch, variants, "nightly", **BUILT_FOR)


@pytest.fixture
def nightlies():
    with Nightlies() as index:
        for day in sorted(set(DAYS) - NEVER_BUILT):
            # A newer CUDA arrives half-way, and must not be taken for a change in torch.
            index.add_day(day, ["cu132", "cu134"] if day > "2026-11-20" else ["cu132"])
        yield index


@pytest.fixture
def pypi():
    with SimpleIndex() as index:
        for name in ("sympy", "tqdm"):
            index.add(Wheel(name, "1.0"))
        index.add(Wheel("sympy", "2.0"), uploaded="2026-11-30")
        yield index


@pytest.fixture
def envkit(tmp_path, shared_dir, nightlies, pypi):
    with SmallProject(tmp_path, shared_dir) as envkit:
        envkit.environ |= nightlies.environ | pypi.environ
        envkit.write("dependencies:\n  - python=3.12\n  - pip: [torch, torchvision, tqdm]\n")
        yield envkit
