"""A local folder is built from a clean copy, and a pack's wheels outlast the pack."""

import json
import shutil
import subprocess
import sys

import pytest
from support import sources
from support.cli import Envkit

from envkit.install import local_sources
from envkit.install.layout import site_packages
from envkit.install.source import clean_copy as copying
from envkit.lock.model import Lock, Package
from envkit.targets.target import built_in


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_build_neither_sees_nor_leaves_leftovers(small):
    prelude = """
def litter():
    assert not pathlib.Path("build/lib").exists() and not pathlib.Path("lab.egg-info").exists()
    assert pathlib.Path("../VERSION").read_text() == "1" and pathlib.Path("build/script.sh").exists()
    pathlib.Path("litter").touch()
"""
    files = sources.project("lab", prelude=prelude)
    files["backend.py"] = files["backend.py"].replace("    return ", "    litter()\n    return ")
    files["pyproject.toml"] += '[project]\nname = "lab"\nversion = "1.0"\n'
    leftovers = dict.fromkeys(["build/lib/old.py", "lab.egg-info/SOURCES.txt", "build/script.sh"], "")
    sources.save(files | leftovers | {"../VERSION": "1"}, small.folder / "lib")
    before = files_in(small.folder / "lib")
    small.ask_for_next("./lib")
    small("create", "--no-verify")
    small("pack")
    assert (small.site_packages / "lab").is_dir()
    assert files_in(small.folder / "lib") == before


@pytest.mark.skipif(sys.platform == "win32", reason="Large files are copied there.")
def test_large_data_is_linked_and_git_sees_no_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "LARGEST_COPIED_FOLDER", 3)
    monkeypatch.setattr(copying, "LARGEST_COPIED_BYTES", 100)
    many = {
        f"{folder}/{n}": "x" for folder in ("lib/data", "lib/lab/icons", "lib/build/temp.a") for n in range(5)
    }
    files = many | {"lib/lab/__init__.py": "", "lib/big.pt": "x" * 101, "docs/a": "", ".gitignore": "build"}
    commit = sources.GitHost(tmp_path).commit("project", files)
    root = tmp_path / "project"
    before = files_in(root)
    with copying.clean_copy(root / "lib", root) as copy:
        assert {path.name for path in copy.rglob("*") if path.is_symlink()} == {"data", "big.pt"}
        assert (copy / "data" / "4").read_text() == (copy / "lab/icons/4").read_text() == "x"
        assert not (copy / "build" / "temp.a").exists()
        described = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=copy, text=True)
        assert commit.startswith(described.strip())
    assert files_in(root) == before


@pytest.mark.parametrize(
    ("place", "new", "noticed"),
    [
        ("src/", "src/other/__init__.py", ["src/other"]),
        ("src/", "src/top.py", ["src/top.py"]),
        ("src/", "src/lib.egg-info/PKG-INFO", []),
        ("", "other/__init__.py", ["other"]),
        ("", "scripts/train.py", []),
    ],
)
def test_a_new_top_level_package_is_noticed(tmp_path, place, new, noticed):
    root, prefix = tmp_path / "project", tmp_path / "prefix"
    lock = Lock(built_in("linux-cpu"), (Package("pip", "lib", "0", "path:."),))
    sources.save({f"{place}lib/__init__.py": "", "other/notes.txt": ""}, root)
    metadata = {"lib-1.dist-info/METADATA": "Name: lib\n", "lib-1.dist-info/RECORD": "lib/__init__.py,,\n"}
    sources.save({"lib/__init__.py": "", **metadata}, site_packages(prefix))
    local_sources.write(prefix, lock, root, ())
    watched = set(local_sources.watched_paths(prefix, root))
    sources.save({new: ""}, root)
    assert local_sources.changed(prefix, lock, root) == noticed
    assert root / place in watched
    assert place or root / "other" / "__init__.py" in watched


def test_a_packs_built_wheel_serves_a_repair_after_a_clean(small, tmp_path):
    host = sources.GitHost(tmp_path / "host")
    host.commit("lab", sources.project("lab"))
    small.ask_for_next(json.dumps(f"lab @ git+{(host.folder / 'lab').as_uri()}@main"))
    small("pack", "-o", tmp_path / "env.tar")
    shutil.rmtree(host.folder / "lab" / ".git" / "refs")
    (tmp_path / "there").mkdir()
    there = {"cwd": tmp_path / "there", "env": {"ENVKIT_CACHE_DIR": str(tmp_path / "other-cache")}}
    small("create", "--no-verify", "--from-pack", tmp_path / "env.tar", **there)
    small("clean", "--keep-days", "0", "--all", **there)
    small("create", "--no-verify", "--repair", "--offline", **there)
    small("run", "--", "python", "-c", "import lab", **there)


@pytest.mark.skipif(sys.platform == "win32", reason="Bytecode stays writable there.")
@pytest.mark.real_python
def test_shared_bytecode_is_read_only(small):
    small.channel.add("tool", "2", {"share/tool.txt": "2", "share/__pycache__/shipped.pyc": "bytecode"})
    small.write((small.folder / "environment.yml").read_text().replace("tool=1", "tool=2"))
    small("create")
    shutil.rmtree(small.folder / ".envkit")
    small("create")  # it gets the bytecode of the first one's proof
    shared = [path for path in small.link.rglob("*.pyc") if path.stat().st_nlink > 1]
    assert {"__pycache__/shipped.pyc", "__pycache__/__init__.cpython-312.pyc"} <= {
        f"__pycache__/{path.name}" for path in shared if path.parents[1].name in ("share", "demo")
    }
    assert not [path for path in shared if path.stat().st_mode & 0o222]


def test_a_pack_is_not_stale_for_lacking_a_local_packages_folder(small, tmp_path):
    sources.save(sources.project("lab"), small.folder / "lib")
    small.ask_for_next("./lib")
    small("pack", "--output", tmp_path / "a.tar")
    remote = Envkit(tmp_path / "remote", tmp_path / "remote-cache")
    assert "out of date" not in remote("create", "--from-pack", tmp_path / "a.tar", "--offline").err
    remote("status")
    remote("run", "--locked", "demo")
    sources.save(sources.project("lab", requires=["demo"]), remote.folder / "lib")
    remote("run", "--locked", "demo", code=1)
