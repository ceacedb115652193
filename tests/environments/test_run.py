"""run and shell."""

import json
import signal

import pytest
from support.cli import CLOSED_PORT
from support.system import TARGET, posix_only, python_in

from envkit.targets.target import built_in

VALUE = "a b; $(touch pwned) 'é'"


@pytest.fixture(scope="module")
def project(_lasting):
    _lasting.upgrade(tail=f"variables:\n  GREETING: {json.dumps(VALUE)}\n")
    _lasting.environ |= {"ENVKIT_PYPI_INDEX": CLOSED_PORT, "ENVKIT_CONDA_MIRROR": CLOSED_PORT}
    return _lasting


def test_run_uses_the_real_path_and_the_variables_from_any_folder(project):
    (project.folder / "deep").mkdir()
    code = "from site import *; print(sys.executable, ENABLE_USER_SITE, os.getcwd(), os.environ['GREETING'])"
    out = project("run", "--", "python", "-c", code, cwd=project.folder / "deep", env={"PYTHONUTF8": "1"}).out
    assert out == f"{python_in(project.link.resolve())} False {project.folder / 'deep'} {VALUE}\n"
    state = json.loads((project.link / "conda-meta" / "state").read_text())
    assert state == {"env_vars": {"GREETING": VALUE, "PYTHONNOUSERSITE": "1", **built_in(TARGET).variables}}


def test_run_passes_on_words_input_and_the_exit_code(project):
    code = "import sys; print(sys.argv[1:], input()); sys.exit(42)"
    result = project("run", "python", "-c", code, "--target", "$HOME *", code=42, input="hello\n")
    assert result.out == "['--target', '$HOME *'] hello\n"


@posix_only
def test_run_passes_on_signals(project):
    code = "import signal, sys; signal.signal(15, lambda *_: sys.exit(9)); print(flush=True); signal.pause()"
    job = project.start("run", "python", "-c", code)
    job.stdout.readline()
    job.send_signal(signal.SIGTERM)
    assert job.wait() == 9
    assert project("run", "sh", "-c", "yes | head -n 1").text == "y\n"


def test_run_works_while_the_manifest_is_broken(project):
    whole = (project.folder / "environment.yml").read_text()
    project.write("dependencies: [")
    try:
        assert project("run", "demo").out == "2\n"
    finally:
        project.write(whole)


def test_run_names_what_is_missing(project, envkit):
    assert "cannot run 'nosuch'" in project("run", "nosuch", code=127).err
    assert "envkit create --target linux-cuda" in project("run", "-t", "linux-cuda", "true", code=1).err
    assert (
        "Did you mean 'linux-cpu'" in project("run", "true", env={"ENVKIT_TARGET": "linux-cpi"}, code=2).err
    )
    assert "no environment.yml" in envkit("run", "true", code=2).err


@posix_only
def test_shell_keeps_the_environment_first_whatever_the_start_up_file_does(project, tmp_path):
    (tmp_path / "python").write_text("#!/bin/sh\n")
    (tmp_path / "python").chmod(0o755)
    (tmp_path / ".bashrc").write_text(f"PATH={tmp_path}:$PATH\nOWN=read\n")
    (tmp_path / "bash").write_text('#!/bin/sh\nexec /bin/bash "$@" -i\n')  # as if on a terminal
    (tmp_path / "bash").chmod(0o755)
    environ = {"SHELL": str(tmp_path / "bash"), "HOME": str(tmp_path)}
    result = project("shell", env=environ, input='command -v python; echo "$OWN $GREETING"; exit 5\n', code=5)
    assert result.out.splitlines() == [f"{project.link.resolve()}/bin/python", f"read {VALUE}"]


@pytest.mark.parametrize(
    "words",
    [
        ["shell", "-t", "linux-cpu", "--target=m1", "true"],
        ["rollback", "-t", "linux-cpu", "-t", "m1"],
        ["verify", "--python", "a", "--python", "b"],
        ["miniforge", "url", "-t", "linux-cpu", "-t", "m1"],
    ],
)
def test_an_option_that_names_one_thing_is_not_dropped_when_repeated(envkit, words):
    assert "is given 2 times" in envkit(*words, code=2).err
