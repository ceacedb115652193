"""The whole output of the main commands, kept in snapshots/ for people to read.

After changing what envkit says, run `pytest tests/output --refresh`, and read the difference.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

import pytest
from support.cli import DESCRIBED_HOSTS, fork_server
from support.forking import Fork
from support.small_project import SmallProject
from support.system import x86_linux_only
from support.wheels import Wheel

pytestmark = x86_linux_only

SNAPSHOTS = Path(__file__).with_name("snapshots")
COLUMNS = 100
MASKS = {
    r"(?m)^(Locking|Installing|Checking).*: .+ of .+\n": "",  # progress, said only on a slow machine
    r"127\.0\.0\.1:\d{2,}": "<server>",
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\+00:00| UTC)?": "<time>",
    r"\b\d+(\.\d+)? s\b": "<seconds>",
    r"\b\d+(\.\d+)? [kMG]?B\b": "<size>",
    r"in \d+ files": "in <count> files",
    r"\b3\.12\.\d\d\b": "3.12.NN",
    r"\d{4}-\d\d-\d\d \([0-9a-f]{6}\)": "<a day>    (<hash>)",
}


class Transcript:
    """Runs commands in a project, and records each with what it printed on both streams."""

    def __init__(self, envkit, is_refreshing):
        self.envkit, self.is_refreshing, self.text = envkit, is_refreshing, ""
        envkit.environ |= {"DESCRIBED_HOST": "{}", "PYTHONPATH": str(DESCRIBED_HOSTS)}
        envkit.environ |= {"NO_COLOR": "1", "TERM": "dumb"}

    def note(self, text):
        self.text += f"# {text}\n"

    def run(self, *words):
        self._record(words, *self._printed(words, *os.pipe()))

    def run_on_terminal(self, *words):
        """Also check that the lines fit, and that they hold the same whole words as a pipe gets."""
        import termios

        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (24, COLUMNS))
        shown, code = self._printed(words, ours, theirs)
        # A word that is wider than the terminal, such as a URL, stays whole so that it can be copied.
        assert [line for line in shown.splitlines() if len(line) > COLUMNS and len(line.split()) > 1] == []
        assert shown.split() == self._printed(words, *os.pipe())[0].split()
        self._record(words, shown, code)

    def check(self, name):
        """Compare what was recorded since the last check with the snapshot of this name."""
        text, self.text = self.text.replace(str(self.envkit.folder.parent), "<tmp>"), ""
        for pattern, mask in MASKS.items():
            text = re.sub(pattern, mask, text)
        # `clean` lists environments in the order of their random names.
        text = re.sub(r"(.*<hash>.*\n)+", lambda rows: "".join(sorted(rows[0].splitlines(True))), text)
        text = text.rstrip("\n") + "\n"
        path = SNAPSHOTS / f"{name}.txt"
        if self.is_refreshing:
            path.write_text(text, "utf-8")
        assert text == path.read_text("utf-8"), "If this is meant, run pytest tests/output --refresh."

    def _record(self, words, shown, code):
        self.text += f"$ envkit {' '.join(words)}\n{shown}" + (f"[exit {code}]\n\n" if code else "\n")

    def _printed(self, words, ours, theirs):
        command, envkit, shown = self.envkit.command(*words), self.envkit, b""
        with Path(os.devnull).open() as nothing:
            streams = [nothing.fileno(), theirs, theirs]
            fork = Fork(fork_server(command[0]).address, command, str(envkit.folder), envkit.environ, streams)
        os.close(theirs)
        with suppress(OSError):  # how a terminal says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
        code = fork.wait()
        fork.close()
        return shown.decode().replace("\r\n", "\n"), code


@pytest.fixture
def small(tmp_path, shared_dir, request):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        project.ask_for_next()
        yield project, Transcript(project, request.config.getoption("--refresh"))


def test_an_environments_life(small):
    project, said = small
    project.pypi.add(Wheel("tables", "2.1", ["cells"]))
    project.pypi.add(Wheel("cells", "0.4"))
    said.run("create")
    said.run("create")
    said.run("status")
    said.check("create")

    said.run("add", "tables")
    said.run("remove", "tables")
    said.check("add-and-remove")

    project.ask_for_next()
    said.note("environment.yml now asks for version 2 of demo and tool.")
    said.run("status")
    said.run("run", "demo")
    said.run("run", "--locked", "demo")
    said.check("out-of-date")

    said.run("create")
    said.run("rollback")
    said.run("clean", "--keep-days", "0")
    said.check("upgrade-rollback-and-clean")


def test_errors(small):
    project, said = small
    project.pypi.add(Wheel("broken", files={"broken/__init__.py": "import absent\n"}))
    said.run("run", "demo")
    project("create")
    said.run("add", "no-such-package")
    said.run("add", "broken")
    said.run("create", "--target", "linux-cuda-nightyl")
    project.write("dependencies: [python=3.12]\nenvkit:\n  target: [m1]\n")
    said.note("environment.yml has a misspelt key.")
    said.run("lock")
    said.check("errors")


def test_locking_torch(upstream, request):
    said = Transcript(upstream.envkit, request.config.getoption("--refresh"))
    upstream.conda.add("gcc_impl_linux-64", "12.4.0")
    upstream.conda.add("sysroot_linux-64", "2.28")
    cluster = {"base": "linux-cuda", "driver": "550", "gpu": "sm_80"}
    upstream.manifest(["torch", "torchvision", "requests"], targets={"cluster": cluster, "m1": None})
    said.run("lock", "--target", "cluster")
    said.run("lock")
    said.run("lock")
    upstream.pypi.add(Wheel("requests", "3.0"))
    said.note("requests 3.0 is published.")
    said.run("lock", "--update", "--target", "m1")
    said.check("lock")

    said.run("create", "--dry-run", "--target", "cluster")
    said.check("dry-run")

    upstream.manifest(["torch", "torchvision", "numpy"], targets={"cluster": cluster, "m1": None})
    upstream.envkit("lock", "--target", "cluster")
    said.note(f"On a terminal of {COLUMNS} columns. m1 is not locked for the last edit.")
    said.run_on_terminal("status")
    said.run_on_terminal("create", "--dry-run", "--target", "cluster")
    said.check("terminal-status-and-dry-run")


def test_a_long_warning_on_a_terminal(small):
    project, said = small
    project("create")
    project.ask_for_next("a-package-with-a-long-name, another-package-with-a-long-name")
    said.note(f"On a terminal of {COLUMNS} columns, after an edit of environment.yml.")
    said.run_on_terminal("run", "demo")
    said.run_on_terminal("status")
    said.check("terminal-warning")
