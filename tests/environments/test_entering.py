"""Tasks, the shell hook and the Jupyter kernel."""

import json
import os
import re
import shlex
import subprocess

import pytest
from support.cli import REPOSITORY
from support.system import TARGET, needs_conda_forge, posix_only, python_in
from support.tools import conda_tool

from envkit.errors import InputError
from envkit.workspace.entering.tasks import plain_words

VALUE = "a b; $(touch pwned) `x` 'é' \"“q”\" \\ 😀\nnext"
TAIL = f"""\
  tasks:
    show: python -c 'import os, sys; print(os.getcwd(), sys.argv[1:])'
    demo: demo && exit 7
    noted: 'echo "a # b"; # a comment'
    around: printf '<%s>' "$@" end
variables:
  GREETING: {json.dumps(VALUE, ensure_ascii=False)}
"""
REPORT = "import json, os, sys; print(json.dumps([sys.prefix, dict(os.environ)]))"


@pytest.fixture(scope="module")
def project(_lasting):
    _lasting.upgrade(tail=TAIL)
    _lasting.write(REPORT, "train.py")
    program = _lasting.write(f'#!/bin/sh\nexec {shlex.join(_lasting.command())} "$@"\n', "bin/envkit")
    program.chmod(0o755)
    _lasting.environ["PATH"] = f"{program.parent}{os.pathsep}{_lasting.environ['PATH']}"
    return _lasting


def in_shell(project, *words, **variables):
    environ = project.environ | {"HOME": str(project.folder)} | variables
    return subprocess.run(words, cwd=project.folder, env=environ, capture_output=True, text=True, check=False)


def test_a_task_runs_in_the_projects_folder_with_its_arguments_as_text(project):
    words = ["a b", "$(touch pwned)", "*", "", "--sync", "'"]
    assert project("run", "show", *words, cwd=project.folder / "bin").out == f"{project.folder} {words}\n"


@posix_only
def test_a_task_is_a_line_of_sh(project):
    assert project("run", "around", "a b").out == "<a b><end>"
    assert project("run", "noted", "c").out == "a # b c\n"


@posix_only
def test_a_program_of_a_tasks_name_is_reached_after_two_dashes(project):
    assert project("run", "demo", code=7).out == project("run", "--", "demo").out != ""
    assert "`envkit run show`" in project("run", "--", "show", code=127).err
    assert "Did you mean 'show'" in project("run", "shwo", code=127).err


def test_tasks_are_listed(project):
    assert re.search(r"demo +demo && exit 7", project("run", code=2).err)
    assert "show, demo, noted, around" in project("status").out


def test_without_a_shell_a_task_is_one_program():
    assert plain_words("t", "pytest -k 'a|b' x=1") == ["pytest", "-k", "a|b", "x=1"]
    for task in ("a && b", "A=1 b", "a $HOME", "a 'b"):
        with pytest.raises(InputError):
            plain_words("t", task)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "pwsh"])
@posix_only
def test_the_hook_activates_in_a_real_shell(project, shared_dir, shell):
    program = conda_tool(shared_dir, {"pwsh": "powershell"}.get(shell, shell), shell)
    hook = "envkit shell-hook | Invoke-Expression" if shell == "pwsh" else 'eval "$(envkit shell-hook)"'
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    script = f"{hook}; {hook}; python train.py"
    done = in_shell(project, program, "-c", script, SHELL="/bin/tcsh", VIRTUAL_ENV="/other", **quiet)
    assert done.stderr == ""
    prefix, environ = json.loads(done.stdout)
    assert (prefix, environ["GREETING"]) == (str(project.link.resolve()), VALUE)
    assert environ["PATH"].count(prefix) == 1
    assert "VIRTUAL_ENV" not in environ


@posix_only
def test_the_manuals_batch_script_runs_and_stops_when_out_of_date(project):
    script, _ = re.findall(r"```sh\n(#!/bin/bash.*?)```", (REPOSITORY / "docs/clusters.md").read_text(), re.S)
    project.write(script.replace("--target cluster", f"--target {TARGET}"), "job.sh")
    project.write('#!/bin/sh\nexec "$@"\n', "bin/srun").chmod(0o755)
    _, environ = json.loads(in_shell(project, "bash", "job.sh").stdout.splitlines()[-1])
    assert environ["ENVKIT_LOCK_DIGEST"] == project("create", "--json").json["lock_digest"]
    project.ask_for_next(tail=TAIL)
    stopped = in_shell(project, "bash", "job.sh")
    project("create")
    assert (stopped.returncode, stopped.stdout) == (1, "")


@posix_only
def test_create_inside_a_shell_says_how_to_reach_the_new_generation(project):
    old = project.link.resolve()
    project.ask_for_next(tail=TAIL)
    hook = 'eval "$(envkit shell-hook)"'
    result = project("shell", env={"SHELL": "/bin/sh"}, input=f"envkit create\n{hook}\npython train.py\n")
    assert f"run `{hook}`" in result.err
    prefix, environ = json.loads(result.out.splitlines()[-1])
    assert prefix == str(project.link.resolve())
    assert str(old) not in environ["PATH"]


CLIENT = """
import sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name=sys.argv[1], cwd=sys.argv[2])
code = "import os, shutil, sys; print(sys.prefix, shutil.which('python'), os.environ['STAGE'])"
client.execute_interactive(code, timeout=60)
manager.shutdown_kernel(now=True)
"""


@needs_conda_forge
def test_a_real_kernel_follows_the_project(envkit, tmp_path):
    envkit.environ["JUPYTER_DATA_DIR"] = str(tmp_path / "jupyter")
    manifest = "dependencies: [python=3.12, pip: [ipykernel]]\nvariables: {STAGE: %s}\n"
    envkit.write(manifest % "first")
    envkit("create", "--target", TARGET, "--no-verify")
    link = envkit.folder / ".envkit" / TARGET
    first, name = link.resolve(), envkit("kernel", "--json").json["name"]
    envkit.write(manifest % "second")
    envkit("create", "--no-verify")
    envkit("clean", "--all", "--keep-days", "0", env={"ENVKIT_CACHE_DIR": str(tmp_path / "no-cache")})
    assert not first.exists()
    (tmp_path / "click.py").write_text("raise SystemExit('a file beside the notebook')")
    client = [python_in(link), "-c", CLIENT, name, tmp_path]
    out = subprocess.check_output(client, env=envkit.environ | {"HOME": str(tmp_path)}, text=True)
    assert out.replace(".EXE", ".exe") == f"{link.resolve()} {python_in(link.resolve())} second\n"
    envkit("kernel", "--remove")
    assert not any((tmp_path / "jupyter" / "kernels").iterdir())


def test_kernel_needs_ipykernel_and_replaces_no_one_elses(project, tmp_path):
    jupyter = {"JUPYTER_DATA_DIR": str(tmp_path)}
    assert "envkit add ipykernel" in project("kernel", env=jupyter, code=1).err
    project("kernel", "--name", "..", env=jupyter, code=2)
    (tmp_path / "kernels" / "mine").mkdir(parents=True)
    (tmp_path / "kernels" / "mine" / "kernel.json").write_text("{}")
    assert "another kernel" in project("kernel", "--name", "mine", "--remove", env=jupyter, code=1).err
