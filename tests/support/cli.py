"""Run envkit as a user would, with the hosts that are out of reach pointed at a closed port."""

import copy
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.forking import CAN_FORK, Fork, ForkServer

REPOSITORY = Path(__file__).parents[2]
CLOSED_PORT = "http://127.0.0.1:9"
DESCRIBED_HOSTS = REPOSITORY / "tests" / "proof" / "hosts"
_READ_AS_PYTHON_STARTS = ("PYTHON", "LANG", "LC_", "LD_", "TZ")
_IMPORTED_LATE = ("concurrent.futures.thread", "filelock", "netrc")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Envkit:
    """Call it with the command's words. It asserts the exit code (`code=None` takes any) and no crash.

    A call forks a process that has envkit imported, where it can. `start` always starts a new Python.
    """

    program = (sys.executable, "-m", "envkit")

    def __init__(self, folder, cache):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ENVKIT_") and k != "CI"}
        self.environ = inherited | {
            "ENVKIT_CACHE_DIR": str(cache),
            "ENVKIT_TORCH_INDEX": CLOSED_PORT,
            "ENVKIT_MINIFORGE_MIRROR": CLOSED_PORT,
            "ENVKIT_PREBUILT_INDEX": f"{CLOSED_PORT}/prebuilt",
            "ENVKIT_PYG_INDEX": f"{CLOSED_PORT}/pyg",
            "ENVKIT_OSV_URL": f"{CLOSED_PORT}/osv",
        }

    def with_program(self, program):
        """Return a twin that runs another envkit in the same project."""
        twin = copy.copy(self)
        twin.program = program
        return twin

    def command(self, *words):
        return [*self.program, *map(str, words)]

    def start(self, *words, env=None, cwd=None, **options):
        return subprocess.Popen(
            self.command(*words),
            cwd=cwd or self.folder,
            env=self.environ | (env or {}),
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            encoding="utf-8",
        )

    def __call__(self, *words, code=0, env=None, cwd=None, input="", timeout=900):
        environ = self.environ | (env or {})
        if CAN_FORK and self.program[1] in ("-m", "-c") and _starts_python_as_usual(environ):
            result = _run_forked(self.command(*words), cwd or self.folder, environ, input, timeout)
        else:
            process = self.start(*words, env=env, cwd=cwd)
            try:
                out, err = process.communicate(input, timeout)
            finally:
                process.kill()
            result = Result(process.returncode, out, err)
        assert "failed unexpectedly" not in result.err, result.text
        assert code is None or result.code == code, f"exit {result.code}\n{result.text}"
        return result

    def write(self, text, name="environment.yml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path


def _starts_python_as_usual(environ):
    """Return whether no variable was changed that only a new Python would heed."""
    changed = {name for name, _ in environ.items() ^ os.environ.items()}
    if environ.get("PYTHONPATH", "").startswith(str(DESCRIBED_HOSTS)):
        changed.remove("PYTHONPATH")
    return not any(name.startswith(_READ_AS_PYTHON_STARTS) for name in changed)


@cache
def fork_server(python):
    """Return the server that has imported all of this Python's envkit."""
    top = (
        REPOSITORY if python == sys.executable else next(Path(python).parents[1].glob("lib/*/site-packages"))
    )
    files = sorted(path.relative_to(top) for path in top.glob("envkit/**/[!_]*.py"))
    names = [".".join(path.with_suffix("").parts) for path in files]
    modules = [name for name in names if not name.startswith("envkit.jobs.") and "windows" not in name]
    return ForkServer(python, [*modules, *_IMPORTED_LATE], os.environ)


def _run_forked(command, cwd, environ, input, timeout):
    (their_in, our_in), (our_out, their_out), (our_err, their_err) = os.pipe(), os.pipe(), os.pipe()
    theirs = [their_in, their_out, their_err]
    environ = {name: os.fspath(value) for name, value in environ.items()}
    fork = Fork(fork_server(command[0]).address, command, str(cwd), environ, theirs)
    for descriptor in theirs:
        os.close(descriptor)
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(_write, our_in, input)
            out, err = pool.submit(_read, our_out), pool.submit(_read, our_err)
            return Result(pool.submit(fork.wait).result(timeout), out.result(), err.result())
        finally:
            fork.close()


def _write(descriptor, text):
    with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
        stream.write(text)


def _read(descriptor):
    with os.fdopen(descriptor, encoding="utf-8") as stream:
        return stream.read()
