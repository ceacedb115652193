"""Which edits to a local folder make its installed copy out of date."""

import pytest
from support.sources import project, save

from envkit.install import local_sources
from envkit.install.layout import site_packages
from envkit.lock.model import Lock, Package
from envkit.targets.target import built_in

LOCK = Lock(built_in("linux-cpu"), (Package("pip", "lib", "0", "path:."),))
SHIPPED = {"lib/__init__.py": "", "lib/nets/big.py": "size = 1", "lib/sizes.json": "[]", "solo.py": "x = 1"}
OTHERS = {"pyproject.toml": "", "train.py": "", "csrc/op.cu": "", "tests/__init__.py": "", "out/a.json": ""}


def install(tmp_path, layout, generated, prebuilt=()):
    root, prefix = tmp_path / "project", tmp_path / "prefix"
    save({layout(path): text for path, text in SHIPPED.items()} | OTHERS, root)
    files = SHIPPED | generated | {"lib-1.dist-info/METADATA": "Name: lib\nVersion: 1\n"}
    save(files | {"lib-1.dist-info/RECORD": "".join(f"{path},,\n" for path in files)}, site_packages(prefix))
    local_sources.write(prefix, LOCK, root, prebuilt)
    return root, lambda: local_sources.changed(prefix, LOCK, root)


@pytest.mark.parametrize("layout", [str, "src/{}".format, lambda path: path.replace("lib/", "code/")])
def test_only_what_a_build_would_take_is_watched(tmp_path, layout):
    root, changed = install(tmp_path, layout, {"lib/_version.py": "1"})
    unrelated = ["train.py", "out/a.json", "new.py", "csrc/op.cu", "tests/__init__.py", layout("lib/a.log")]
    save(dict.fromkeys([*unrelated, layout("lib/__pycache__/a.py")], "new"), root)
    assert changed() == []

    edited = [
        *map(layout, ("lib/__init__.py", "lib/new/a.py", "lib/sizes.json", "solo.py")),
        "pyproject.toml",
    ]
    save(dict.fromkeys(edited, "new"), root)
    (root / layout("lib/nets/big.py")).unlink()
    assert changed() == sorted([*edited, layout("lib/nets/big.py")])


def test_a_compiled_packages_sources_are_watched(tmp_path):
    root, changed = install(tmp_path, str, {"lib/_C.so": "binary"})
    save({"csrc/op.cu": "new"}, root)
    assert changed() == ["csrc/op.cu"]


def test_a_packs_wheel_of_older_code_is_out_of_date_at_once(tmp_path):
    _, changed = install(tmp_path, str, {"solo.py": "x = 0"}, prebuilt=["lib"])
    assert changed() == ["solo.py"]


def test_a_copy_with_no_record_is_not_known_to_be_current(tmp_path):
    assert local_sources.changed(tmp_path / "prefix", LOCK, tmp_path) == ["."]


def test_another_version_of_a_local_project_is_not_blamed_on_the_manifest(small):
    files = project("core")
    files["pyproject.toml"] += '[project]\nname = "core"\nversion = "1.0"\n'
    save(files, small.folder / "core")
    small.upgrade(more="./core")
    small.write(files["pyproject.toml"].replace("1.0", "0.2"), "core/pyproject.toml")
    refusal = small("run", "--locked", "demo", code=1).err
    assert "a local project has changed" in refusal and "environment.yml" not in refusal
