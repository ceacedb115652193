"""An environment is never out of date in silence, and every command gives the same answer."""

import shutil
import subprocess

import pytest
from support.sources import project_with_code, save
from support.system import IS_WINDOWS, NOTHING, SITE_PACKAGES, TARGET, needs_conda_forge, python_in
from support.wheels import Wheel

from envkit.lock.model import Lock
from envkit.lock.staleness import without_secret_values
from envkit.lock.writer import render
from envkit.targets.target import built_in

PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "mylab"
version = "1"
dependencies = ["extra"]
"""
BACKEND = """\
import os, tomllib, zipfile
def build_editable(folder, *_, **__):
    scripts = tomllib.load(open("pyproject.toml", "rb"))["project"].get("scripts", {})
    info, name = "mylab-1.dist-info/", "mylab-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("mylab.pth", os.getcwd())
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: mylab\\nVersion: 1\\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        lines = [f"{key} = {value}" for key, value in scripts.items()]
        wheel.writestr(info + "entry_points.txt", "\\n".join(["[console_scripts]", *lines]))
        wheel.writestr(info + "RECORD", "")
    return name
"""


def warning(project):
    """Twice, since the second answer is a remembered one."""
    first, second = (project("run", *NOTHING).err for _ in range(2))
    assert first == second
    assert len(first.splitlines()) <= 1
    return first


def answers(project):
    """Return whether each command takes the environment for current. `create` changes it, so is last."""
    compare = project("compare", "--against", TARGET, "--", "python", "-c", "print('loss=1')", code=None)
    found = {
        "status": project("status", code=None).code == 0,
        "run": project("run", "--locked", *NOTHING, code=None).code == 0,
        "shell-hook": project("shell-hook", "--locked", code=None).code == 0,
        "compare": "out of date" not in compare.err,
    }
    create = project("create", "--locked", "--json", code=None)
    return found | {"create": create.code == 0 and not create.json["installed"]}


def reword_a_requirement(project):
    manifest = project.folder / "environment.yml"
    manifest.write_text(manifest.read_text().replace("demo==1", "'demo>=1,<2'"))
    project("lock")


def install_with_pip(project):
    wheel = Wheel("stray").save(project.folder)
    project("run", "python", "-m", "pip", "--isolated", "install", "--no-index", wheel)


def lock_an_upgrade(project):
    project.ask_for_next()
    project("lock")


@pytest.mark.parametrize(
    ("change", "is_current"),
    [
        (reword_a_requirement, True),
        (lock_an_upgrade, False),
        pytest.param(install_with_pip, False, marks=pytest.mark.real_python),
        (lambda project: project.ask_for_next(), False),
        (lambda project: shutil.rmtree(project.lock_path.parent), False),
    ],
)
def test_every_command_gives_the_same_answer(working, change, is_current):
    change(working)
    found = answers(working)
    assert found == dict.fromkeys(found, is_current)


def test_rollback_restores_the_lock_that_the_environment_last_had(working):
    reword_a_requirement(working)
    working("create")
    files = {path: path.read_bytes() for path in (working.folder / "environment.yml", working.lock_path)}
    working.upgrade()
    (working.folder / "environment.yml").write_bytes(files[working.folder / "environment.yml"])
    assert working("rollback").err == ""
    assert {path: path.read_bytes() for path in files} == files
    assert all(answers(working).values())


@pytest.mark.real_python
def test_a_package_from_pip_marks_the_digest_and_the_proof(working):
    show = ("python", "-c", "import os; print(os.environ['ENVKIT_LOCK_DIGEST'])")
    digest = working("run", *show).out.strip()
    install_with_pip(working)
    assert "it has drifted from its lock (stray added" in warning(working)
    assert working("run", *show).out.strip() == f"{digest}+drifted"
    working.upgrade()
    back = working("rollback", "--json")
    assert back.json["proved"] is False


def test_a_file_that_was_edited_is_found_without_deep(working):
    working.upgrade()
    (previous,) = set(working.generations()) - {working.link.resolve()}
    for prefix in (previous, working.link):
        path = prefix / SITE_PACKAGES / "demo" / "late.py"
        path.chmod(0o644)
        path.write_text("version = 'edited'\ndef main():\n    print(version)\n")
    for words in (["status"], ["create"], ["verify"], ["verify", "--python", working.link]):
        result = working(*words, code=1)
        assert "demo/late.py changed" in result.text
        assert "--repair" in result.text
    assert "is damaged" in working("rollback").err
    assert working("run", "demo").out == "1\n"


def test_an_edit_to_a_copied_local_package_is_installed(small):
    save(project_with_code("lib", "value = 1\n"), small.folder / "lib")
    small.upgrade(more="./lib")
    small.write("1,2", "lib/results.csv")
    assert warning(small) == ""
    small.write("value = 2\n", "lib/lib/__init__.py")
    assert "a local package has changed since it was installed (lib/lib/__init__.py)" in warning(small)
    assert not any(answers(small).values())
    assert small("run", "python", "-I", "-c", "import lib; print(lib.value)").text == "2\n"


def test_a_change_to_an_editable_projects_build_script_is_installed(small):
    save(project_with_code("lib", "") | {"setup.py": "# one"}, small.folder / "lib")
    small.upgrade(more="-e ./lib")
    small.write("# two", "lib/setup.py")
    assert small("create", "--json").json["installed"]


def test_a_restored_lock_gives_up_the_secrets_that_an_earlier_envkit_stored():
    asked = {"variables": ["STAGE=test", "WANDB_KEY=s3cr3t-value"]}
    old = Lock(built_in(TARGET), (), asked=asked, variables={"STAGE": "test", "WANDB_KEY": "s3cr3t-value"})
    text = render(without_secret_values(old))
    assert ("s3cr3t" in text, "STAGE=test" in text) == (False, True)


def test_run_parses_nothing_while_nothing_has_changed(working):
    for words in (["run", *NOTHING], ["shell-hook"], ["--help"]):
        imported = working(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
        assert "envkit.cli.options" in imported
        assert not {"yaml", "packaging", "requests", "rattler", "rich"} & set(imported.split())


def test_an_edit_is_named_refused_or_installed(working):
    assert warning(working) == ""
    working.write("# a comment\n" + (working.folder / "environment.yml").read_text())
    assert warning(working) == ""
    working.ask_for_next()
    line = warning(working)
    assert "environment.yml has changed (conda: tool 2.* was added in place of tool 1.*;" in line
    assert line in working("verify").err
    assert line in working("shell", env={"SHELL": "" if IS_WINDOWS else "/bin/sh"}, input="exit\n").err
    refused = working("run", "--locked", "demo", code=1)
    assert (refused.out, "demo==2 was added" in refused.err) == ("", True)
    assert working("run", "--sync", "demo").out == "2\n"
    assert working("run", "--sync", "demo").text == working("run", "--locked", "demo").text == "2\n"


def test_another_branchs_files_are_named(working):
    files = [working.folder / "environment.yml", working.lock_path]
    old = [path.read_bytes() for path in files]
    working.upgrade()
    new = [path.read_bytes() for path in files]

    def check_out(manifest, lock):
        files[0].write_bytes(manifest)
        files[1].write_bytes(lock)

    check_out(*old)
    assert f"{TARGET}.conda-lock.yml has changed (tool 2 -> 1; demo 2 -> 1)" in warning(working)
    check_out(new[0], b"<<<<<<< HEAD\n" + new[1])
    assert f"{TARGET}.conda-lock.yml cannot be read" in warning(working)
    check_out(b"dependencies: [", new[1])
    assert "environment.yml cannot be read" in warning(working)
    check_out(*(content.replace(b"\n", b"\r\n") for content in new))
    assert warning(working) == ""
    working.lock_path.unlink()
    assert "there is no lockfiles/" in warning(working)


def test_sync_installs_and_an_included_file_is_watched(small):
    small.write("", "more.txt")
    small.ask_for_next(more="-r more.txt")
    assert small("run", "--sync", "demo").out == "2\n"
    assert warning(small) == ""
    small.write("demo<9", "more.txt")
    assert "demo<9 was added" in warning(small)


@pytest.fixture
def editable(small):
    small.pypi.add(Wheel("extra", "1"))
    small.write(PYPROJECT, "pyproject.toml")
    small.write(BACKEND, "backend.py")
    small.write("def main():\n    print('trained')\n", "mylab.py")
    small.ask_for_next(more="-e .")
    return small


def test_a_projects_scripts_come_and_go(editable):
    editable("create")
    assert warning(editable) == ""
    assert "yaml" not in editable("run", *NOTHING, env={"PYTHONPROFILEIMPORTTIME": "1"}).err.split()
    editable.write(PYPROJECT + '[project.scripts]\ntrain = "mylab:main"\n', "pyproject.toml")
    assert "scripts have changed (mylab)" in warning(editable)
    editable("status", code=1)
    editable("create", "--locked")
    assert editable("run", "train").text == "trained\n"
    editable.write(PYPROJECT, "pyproject.toml")
    editable("run", "--sync", "train", code=127)


HIDE_AS_ICLOUD_DOES = """\
import os, stat, types
real, hidden = os.lstat, types.SimpleNamespace(st_flags=stat.UF_HIDDEN)
os.lstat = lambda path, **more: hidden if str(path).endswith(".pth") else real(path, **more)
"""


@pytest.mark.real_python
def test_hidden_pth_files_lose_neither_the_project_nor_the_pin(editable):
    editable("create")
    site = editable.site_packages
    (site / "hide.py").write_text(HIDE_AS_ICLOUD_DOES)
    (site / "0-first.pth").write_text("import hide\n")
    (site / "count.pth").write_text("import sys; sys.reads = getattr(sys, 'reads', 0) + 1\n")
    (site / "sitecustomize.py").write_text("whose = 'mine'\n")
    code = "import sitecustomize, sys, mylab; print(sitecustomize.whose, sys.reads, sys.prefix)"
    said = subprocess.check_output([python_in(editable.link), "-I", "-c", code], text=True)
    assert said == f"mine 1 {editable.link.resolve()}\n"
    assert editable("run", "python", "-I", "-c", code).out == said
    assert "hidden-pth" not in editable("doctor", "--json", code=None).out
    (site.parent / "sitecustomize.py").unlink()
    assert "No module named 'mylab'" in editable("run", "python", "-I", "-c", code, code=1).err


def test_an_image_gets_the_dependencies_before_the_code(editable, tmp_path):
    editable("lock")
    for name in ("mylab.py", "backend.py"):
        (editable.folder / name).unlink()
    editable("create", "--locked", "--no-project", "--prefix", tmp_path / "env")
    names = {path.name.partition("-")[0] for path in tmp_path.glob(f"env/{SITE_PACKAGES}/*.dist-info")}
    assert ({"demo", "extra"} <= names, "mylab" in names) == (True, False)
    editable("verify", "--python", tmp_path / "env")


@needs_conda_forge
def test_a_flat_layout_that_takes_the_locks_for_code_gets_the_lines_to_add(envkit):
    envkit.write("dependencies: [python=3.12, pip: [-e .]]\n")
    pyproject = envkit.write('[project]\nname = "mylab"\nversion = "1"\n', "pyproject.toml")
    envkit.write("", "mylab/__init__.py")
    envkit("lock", "--target", TARGET)
    lines = envkit("create", "--target", TARGET, code=1).err.partition("as in:\n")[2]
    pyproject.write_text(pyproject.read_text() + lines)
    envkit("create", "--target", TARGET)
