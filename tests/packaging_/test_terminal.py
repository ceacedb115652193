"""How the command behaves in a shell: completion, its version, colour and progress."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pytest
from packaging_.distribution import run
from support.system import posix_only
from support.upstream import Upstream

from envkit.cli.main import COMMANDS

COLOUR = re.compile(r"\x1b\[(\d+;)*(3\d|9[0-7])(;\d+)*m")
TARGETS = "dependencies: [python=3.12]\nenvkit:\n  targets:\n    {}: {{base: linux-cuda}}\n"


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path) as stand_ins:
        stand_ins.manifest(targets=["m1"])
        yield stand_ins


def completions(envkit, line):
    """What bash offers at the end of the line, after the set-up that the manual gives."""
    script = """
    eval "$(_ENVKIT_COMPLETE=bash_source envkit)"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    $(complete -p envkit | sed 's/.*-F //') && printf '%s\\n' "${COMPREPLY[@]}"
    """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    words = (shutil.which("bash"), "-c", script, "bash", *line.split(" "))
    done = run(*words, cwd=envkit.folder, env=envkit.environ | {"PATH": path})
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.skipif(sys.platform != "linux", reason="needs bash 4.4")
def test_bash_completes_commands_options_and_target_names(envkit):
    assert completions(envkit, "envkit ") == list(COMMANDS)
    assert completions(envkit, "envkit export --format e") == ["explicit", "environment"]
    assert completions(envkit, "envkit create --target m1") == ["m1", "m1-nightly", "m1-rc"]
    envkit.write(TARGETS.format("cluster"))
    for command in ("create", "lock", "run", "verify", "export"):
        assert completions(envkit, f"envkit {command} --target cl") == ["cluster"]
    envkit.write(TARGETS.format("cloud"), "other.yml")
    assert completions(envkit, "envkit lock --file other.yml -t cl") == ["cloud"]
    envkit.write("dependencies: [")
    assert completions(envkit, "envkit lock -t win-cp") == ["win-cpu", "win-cpu-nightly", "win-cpu-rc"]


def test_python_m_envkit_is_the_same_command(envkit):
    assert envkit("--version").out == f"envkit {metadata.version('envkit-torch')}\n"
    script = shutil.which("envkit", path=Path(sys.executable).parent)
    assert envkit("--help").out == run(script, "--help", env=envkit.environ).stdout


def on_a_terminal(envkit, *words, **env):
    ours, theirs = os.openpty()
    process = envkit.start(
        *words, env={"TERM": "xterm", **env}, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    process.wait()
    return shown.decode()


@posix_only
def test_a_terminal_gets_colour_unless_no_color_is_set(upstream):
    for words in (["lock", "--update"], ["lock", "--check"], ["lock", "--target", "m11"]):
        assert COLOUR.search(on_a_terminal(upstream.envkit, *words, NO_COLOR=""))
        plain = on_a_terminal(upstream.envkit, *words, NO_COLOR="1")
        assert "m1" in plain
        assert not COLOUR.search(plain)


def test_progress_is_plain_lines_without_a_terminal(upstream):
    process = upstream.envkit.start("lock", env={"TERM": "xterm", "NO_COLOR": ""})
    out, err = process.stdout.buffer.read(), process.stderr.buffer.read()
    process.communicate()
    assert b"Locking m1..." in err.splitlines()
    assert b"Locking" not in out
    assert not re.search(rb"\x1b|\r(?!\n)", out + err)


def test_redirected_output_is_utf_8_whatever_the_code_page(envkit):
    assert "'目标'" in envkit("目标", env={"PYTHONIOENCODING": "cp1252"}, code=2).err
    envkit.write(TARGETS.format("cluster").replace("}", ", runner: 目标}"))
    (envkit.folder / ".git").mkdir()
    assert "目标" in envkit("ci", "github", "--envkit", ".", env={"PYTHONIOENCODING": "cp1252"}).out
