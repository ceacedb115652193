"""The tutorial's commands, run as they are written, against stand-in registries."""

import re
import shlex
import sys

from packaging_.distribution import git, run
from support.cli import DESCRIBED_HOSTS, REPOSITORY, fork_server
from support.small_project import SmallProject
from support.system import SITE_PACKAGES, x86_linux_only
from support.torch_index import LINUX, TorchIndex, tag_of
from support.wheels import Wheel

# A tiny package that hands over to the real one of its name, in the tests' training environment.
HAND_OVER = """\
import importlib, sys
sys.path.insert(0, {site!r})
del sys.modules[__name__]
importlib.import_module(__name__)
sys.path.append(sys.path.pop(sys.path.index({site!r})))
"""
IDENTITY = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def stock(index, site):
    tag, torch = tag_of("3.12", LINUX), version_of("torch", site)
    for variant in ("cpu", "cu130"):
        for name, requires in (("torch", []), ("torchvision", [f"torch=={torch}"])):
            files = {f"{name}/__init__.py": HAND_OVER.format(site=str(site))}
            index.add(
                Wheel(name, f"{version_of(name, site)}+{variant}", requires, files, tag), variant=variant
            )


def version_of(name, site):
    return re.search(r"__version__ = '([\d.]+\d)", (site / name / "version.py").read_text())[1]


@x86_linux_only
def test_the_tutorial_runs_as_written(tmp_path, shared_dir, training_project):
    page = (REPOSITORY / "docs" / "tutorial.md").read_text("utf-8")
    make, add, train, target, lock, on_login_node, upgrade = re.findall(r"(?s)```(?:sh|yaml)\n(.*?)```", page)
    real = (training_project.folder / ".envkit" / "linux-cpu").resolve()
    with SmallProject(tmp_path / "small", shared_dir, base=real) as envkit, TorchIndex() as index:
        stock(index, real / SITE_PACKAGES)
        for name in ("einops", "pytest"):
            envkit.pypi.add(Wheel(name))
        command = shlex.join(fork_server(sys.executable).stand_in(sys.executable))
        environ = envkit.environ | index.environ | IDENTITY | {"OMP_NUM_THREADS": "1"}
        environ |= {"DESCRIBED_HOST": "{}", "PYTHONPATH": str(DESCRIBED_HOSTS)}
        lab, clone = envkit.folder / "lab", envkit.folder / "clone"

        def type_in(lines, folder=lab, code=0):
            script = f'envkit() {{ {command} -m envkit "$@"; }}\n{lines}'
            return run("sh", "-ec", script, cwd=folder, env=environ, code=code).stdout

        assert "Proved: torch" in type_in(make, envkit.folder)
        assert "Added pytest" in type_in(add)
        assert re.search(r"step=19 loss=0\.00", type_in(train))
        manifest = lab / "environment.yml"
        manifest.write_text(manifest.read_text().replace("  targets:\n", f"  targets:\n{target}"))
        assert re.search(r"cluster.conda-lock.yml +written +torch \S+\+cu130", type_in(lock))
        git(envkit.folder, "clone", lab, clone)
        assert "Not proved" in type_in(on_login_node, clone, code=4)
        envkit.pypi.add(Wheel("einops", "2.0"))
        upgraded = type_in(upgrade)
        assert "The numbers agree" in upgraded
        assert "is back to its previous environment" in upgraded
