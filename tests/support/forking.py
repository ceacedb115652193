"""Run a Python program in a fork of a server that has already imported its modules.

The fork is a process of its own, with the caller's streams, folder and variables, so it behaves as a fresh
start does. It only skips the imports. This file is also the server, and needs only the standard library.
"""

import atexit
import gc
import importlib
import io
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

CAN_FORK = sys.platform == "linux"
"""Windows has no fork, and macOS's system libraries do not survive one."""


class ForkServer:
    """Starts `python`, which imports `modules` and then serves until `stop`, or until this process ends."""

    def __init__(self, python, modules, environ):
        self._folder = tempfile.TemporaryDirectory(prefix="forks-")
        self.address = f"{self._folder.name}/socket"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self.address)
            listener.listen()
            self._process = subprocess.Popen(
                [python, "-P", __file__, "serve", str(listener.fileno()), *modules],
                env=environ,
                cwd=self._folder.name,
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
            )
        atexit.register(self.stop)

    def stand_in(self, executable):
        """Return a command to use in Python's place. The forks take `executable` for their sys.executable."""
        return [sys.executable, "-I", "-S", __file__, "ask", self.address, str(executable)]

    def stop(self):
        self._process.communicate()
        self._folder.cleanup()


class Fork:
    """Runs a Python command with three descriptors as its streams. `close` kills it if it still runs."""

    def __init__(self, address, command, cwd, environ, streams):
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(address)
        socket.send_fds(self._connection, [b"."], streams)
        request = {"executable": command[0], "arguments": command[1:], "cwd": cwd, "environ": environ}
        self._connection.sendall(json.dumps(request).encode() + b"\n")

    def send_signal(self, number):
        self._connection.sendall(bytes([number]))

    def wait(self):
        """Return the exit code, or the negative number of the signal that ended it."""
        return int(self._connection.recv(16))

    def close(self):
        self._connection.close()


def _serve(listener, modules):
    """Return, in a new process, for each request that comes."""
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # or a fork's first collection would copy every page
    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return _supervise(connection)
        connection.close()
    os._exit(0)


def _reap(*_):
    """Collect the ended forks, so that their time counts in the tests' own."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _supervise(connection):
    """Fork again. The child returns the request; the parent passes signals down and the exit code up."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile("rb") as lines:
        request = json.loads(lines.readline())
    child = os.fork()
    for number, stream in enumerate(streams):
        if child == 0:
            os.dup2(stream, number)
        os.close(stream)
    if child == 0:
        connection.close()
        os.setsid()
        return request

    def pass_signals():
        with suppress(OSError):
            while number := connection.recv(1):
                os.kill(child, number[0])
            os.killpg(child, signal.SIGKILL)

    threading.Thread(target=pass_signals, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(OSError):
        connection.sendall(str(code).encode())
    os._exit(0)


def _run_and_exit(**request):
    """Run the request and exit as Python does, but without taking every module apart, which is slow."""
    try:
        _become(**request)
        code = 0
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        code = 1
    if not isinstance(code, int):
        print(code, file=sys.stderr)
        code = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def _become(executable, arguments, cwd, environ):
    """Do what a new Python would do with these arguments: `-m module ...`, `-c code ...` or `script ...`."""
    sys.executable = executable
    while arguments[0] in ("-u", "-X", "faulthandler"):
        del arguments[0]
    _reopen_streams(is_unbuffered=bool(environ.get("PYTHONUNBUFFERED")))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environ)
    sys.dont_write_bytecode = bool(environ.get("PYTHONDONTWRITEBYTECODE"))
    added = [folder for folder in environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    sys.path[:0] = added
    if added and Path(added[0], "sitecustomize.py").exists():
        runpy.run_path(f"{added[0]}/sitecustomize.py")
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    elif arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.argv = arguments
        sys.path.insert(0, str(Path(arguments[0]).parent))
        runpy.run_path(arguments[0], run_name="__main__")


def _reopen_streams(is_unbuffered):
    """Replace the server's stream objects, which remember what kind of file it had."""
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    for number, name, errors in ((1, "stdout", sys.stdout.errors), (2, "stderr", "backslashreplace")):
        file = os.fdopen(number, "wb", buffering=0 if is_unbuffered else -1, closefd=False)
        by_line = name == "stderr" or file.isatty()
        stream = io.TextIOWrapper(file, errors=errors, line_buffering=by_line, write_through=is_unbuffered)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def _stand_in_for_python(address, command):
    """Have the server run the command, and end as that program does."""
    fork = Fork(address, command, str(Path.cwd()), dict(os.environ), [0, 1, 2])
    signal.signal(signal.SIGUSR1, lambda number, _: fork.send_signal(number))
    code = fork.wait()
    if code < 0:
        os.kill(os.getpid(), -code)
    os._exit(code)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        _run_and_exit(**_serve(socket.socket(fileno=int(sys.argv[2])), sys.argv[3:]))
    else:
        _stand_in_for_python(sys.argv[2], sys.argv[3:])
