"""A signal stops the command with one answer, wherever Python happens to run its handler."""

import json
import signal
import subprocess
import sys

import pytest
from support.system import posix_only

pytestmark = posix_only

_COMMAND = """
import asyncio, atexit, signal, sys, weakref
from envkit import processes
from envkit.cli import main, output
from envkit.cli.packages import targets

number, body = int(sys.argv[1]), sys.argv[2]
signal.signal(number, signal.SIG_DFL)  # nohup would pass on that it is ignored

def hit(*_):
    signal.raise_signal(number)

def hit_before(module, name):
    usual = getattr(module, name)
    setattr(module, name, lambda *words: (hit(), usual(*words)))

class Finalised:
    __del__ = hit

class Named:
    __set_name__ = hit

class HalfBuilt:
    __init__ = hit

    def __del__(self):
        self.never_set

async def hit_in_a_task():
    async def work():
        hit()

    await asyncio.wait([asyncio.ensure_future(work())])

def hit_as_a_task_is_woken():
    from envkit.backends.rattler.watchdog import watched

    def profile(frame, event, _):
        if event == "call" and frame.f_code is asyncio.Handle._run.__code__:
            sys.setprofile(None)
            hit()

    async def work():
        sys.setprofile(profile)
        await asyncio.sleep(0)

    watched(work(), None)

def report_late():
    # What rattler's thread does when it finishes after its event loop is closed.
    sys.excepthook(RuntimeError, RuntimeError("Event loop is closed"), None)

def disguise():
    try:
        hit()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

def command(**_):
    exec(body, globals())
    print("carried on", file=sys.stderr)

targets.command.callback = command
sys.argv[1:] = ["targets", "--json"]
main.main()
"""
MOMENTS = {
    "in a finaliser": "Finalised()",
    "in one finaliser after another": "[Finalised(), Finalised()]",
    "in a weak reference's callback": "gone = Named(); watch = weakref.ref(gone, hit); del gone",
    "while a class is defined": "class Owner: field = Named()",
    "while an object with a finaliser is built": "HalfBuilt()",
    "in an asyncio task": "asyncio.run(hit_in_a_task())",
    "as a task of rattler's is woken": "hit_as_a_task_is_woken()",
    "before a thread of rattler's reports": "atexit.register(report_late); hit()",
    "in a library that raises its own error": "disguise()",
    "while envkit.processes is half imported": "del processes.stop_all; hit()",
    "again while tidying": "hit_before(processes, 'wait_for_threads'); hit()",
}


def run(number, body):
    command = [sys.executable, "-c", _COMMAND, str(number.value), body]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("moment", MOMENTS)
def test_it_stops_the_command(moment, number):
    done = run(number, MOMENTS[moment])
    assert done.stderr == "Interrupted. Run the command again to carry on.\n"
    assert done.returncode == 128 + number
    assert number.name in json.loads(done.stdout)["error"]["why"]


@pytest.mark.parametrize("body", ["hit_before(output, 'print_answer')", "atexit.register(hit)"])
def test_after_the_work_it_changes_nothing(body):
    done = run(signal.SIGINT, body)
    assert (done.returncode, done.stderr) == (0, "carried on\n")


def test_a_second_one_ends_a_wait_after_the_work():
    done = run(signal.SIGINT, "atexit.register(hit); atexit.register(hit)")
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "carried on\n")


def test_without_one_a_finalisers_error_is_still_shown():
    done = run(signal.SIGINT, "HalfBuilt.__new__(HalfBuilt)")
    assert done.returncode == 0
    assert "never_set" in done.stderr
