"""After any failure of an upgrade, the environment that worked still works and the next create succeeds."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from support.cli import Envkit
from support.server import Response
from support.system import (
    IS_WINDOWS,
    IS_WINE,
    LOCK_FILE,
    TARGET,
    WHEEL_PLATFORM,
    WITHOUT_ROOTS_POWER,
    posix_only,
)
from support.torch_index import tag_of
from support.wheels import Wheel

from envkit.files import remove_file, remove_tree
from envkit.lock.reader import read_lock
from envkit.workspace.home import Home

LOGIN_PAGE = b"<!DOCTYPE html><html><body><form><input name=password>Please sign in</form></body></html>"
HTML = {"Content-Type": "text/html"}
KILL = 9
IMPATIENT = {"ENVKIT_TIMEOUT": "1"}


def rollback_point(project):
    previous = Home(project.folder).previous(TARGET)
    return previous and (previous.name, previous.digest)


@contextmanager
def nothing_is_lost(project):
    version, lock, generations = (
        project.running_version(),
        project.lock_path.read_bytes(),
        project.generations(),
    )
    previous = rollback_point(project)
    yield
    assert project.running_version() == version
    assert project.lock_path.read_bytes() == lock
    assert set(project.generations()) <= set(generations)  # a spare one may have gone
    assert rollback_point(project) == previous


def assert_recovers(project):
    project.pypi.hook = project.channel.hook = lambda request: None
    project("create")
    assert project.running_version() == project.version


def serve_file_badly(project, manager, answer):
    """Once the new version is locked elsewhere, as after a `git pull`: locking reads wheels too."""
    project.ask_for_next()
    project("lock")
    for wheel in project.cache.glob(f"files/*/demo-{project.version}-*.whl"):
        shutil.rmtree(wheel.parent)
    server = project.pypi if manager == "pip" else project.channel

    def hook(request):
        return answer(request, server.usual(request)) if request.path.endswith((".whl", ".tar.bz2")) else None

    server.hook = hook
    return server


FILE_FAULTS = {
    "wrong hash": (lambda _, usual: Response(200, usual.body[:-1] + b"?"), "does not match its sha256"),
    "login page": (lambda *_: Response(200, LOGIN_PAGE, HTML), "a web page such as a login"),
    "cut short": (lambda _, usual: Response(200, b"x" * 900, cut_after=100), "cut short"),
    "gone": (lambda *_: Response(404), "HTTP 404"),
    "stalled": (lambda _, usual: Response(200, usual.body, stall_after=0), "stalled"),
    "rate limit": (lambda *_: Response(429, headers={"Retry-After": "3600"}), "asking to wait 3600 s"),
    "server error": (lambda *_: Response(503), "HTTP 503"),
}


@pytest.mark.parametrize("manager", ["pip", "conda"])
@pytest.mark.parametrize("fault", FILE_FAULTS)
def test_a_file_that_is_served_badly(lasting, fault, manager):
    answer, cause = FILE_FAULTS[fault]
    server = serve_file_badly(lasting, manager, answer)
    with nothing_is_lost(lasting):
        result = lasting("create", code=1, env=IMPATIENT if fault == "stalled" else {})
    assert cause in result.err
    assert server.origin.removeprefix("http://") in result.err
    if fault not in ("wrong hash", "login page"):
        assert ("ENVKIT_PYPI_INDEX" if manager == "pip" else "ENVKIT_CONDA_MIRROR") in result.err
    assert_recovers(lasting)


def test_a_download_waits_as_asked_and_resumes_where_it_broke_off(lasting):
    seen = []

    def answer(request, usual):
        seen.append((time.monotonic(), request.headers.get("Range")))
        if len(seen) == 1:
            return Response(429, headers={"Retry-After": "1"})
        return Response(usual.status, usual.body, usual.headers, cut_after=30_000 if len(seen) < 4 else None)

    serve_file_badly(lasting, "pip", answer)
    lasting("create")
    assert lasting.running_version() == lasting.version
    assert [span for _, span in seen] == [None, None, "bytes=30000-", "bytes=60000-"]
    assert seen[1][0] - seen[0][0] >= 1


@pytest.mark.parametrize("index", ["pypi", "channel"])
def test_a_login_page_in_place_of_an_index(lasting, index):
    lasting.ask_for_next()
    getattr(lasting, index).hook = lambda request: Response(200, LOGIN_PAGE, HTML)
    with nothing_is_lost(lasting):
        assert "login" in lasting("create", code=1).err
    assert_recovers(lasting)


def test_a_new_build_that_fails_its_proof(lasting):
    lasting.pypi.add(
        Wheel(
            "torch",
            "2.14.1",
            files={"torch/__init__.py": "raise OSError('no such kernel')"},
            tag=tag_of("3.12", WHEEL_PLATFORM),
        )
    )
    lasting.ask_for_next(more="torch")
    manifest = lasting.folder / "environment.yml"
    manifest.write_text(manifest.read_text().replace(f"[{TARGET}]", f"{{{TARGET}: {{source: pypi}}}}"))
    with nothing_is_lost(lasting):
        result = lasting("create", code=1)
    assert "no such kernel" in result.out
    assert "The old environment and its lock are as they were" in result.err
    lasting.ask_for_next()
    assert_recovers(lasting)


def test_a_disk_that_fills(lasting):
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    lasting.ask_for_next()
    lasting("lock")
    with nothing_is_lost(lasting):
        process = lasting.start("create", preexec_fn=limit_files)
        _, err = process.communicate()
    assert process.returncode == 1
    assert "File too large" in err
    assert "Free some space" in err
    assert_recovers(lasting)


def test_a_low_limit_on_open_files_is_raised(small):
    """As macOS's 256 is for an environment with more packages than that."""
    resource = pytest.importorskip("resource", reason="Windows has no such limit")
    low = (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    names = [f"part{number}" for number in range(80)]
    for name in names:
        small.channel.add(name, "1", {f"share/{name}": ""})
    small.write(f"dependencies: [python=3.12, {', '.join(names)}]\n")
    words = ("create", "--target", TARGET, "--no-verify")
    process = small.start(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, low))
    _, err = process.communicate()
    assert process.returncode == 0, err
    assert len(list(small.link.glob("share/part*"))) == len(names)


@pytest.mark.parametrize("folder", ["lockfiles", ".envkit/.g", ".envkit"])
@posix_only
def test_a_folder_that_is_read_only(lasting, folder):
    lasting.ask_for_next()
    with nothing_is_lost(lasting):
        (lasting.folder / folder).chmod(0o555)
        try:
            command = [*WITHOUT_ROOTS_POWER, *lasting.command("create")]
            done = subprocess.run(
                command, cwd=lasting.folder, env=lasting.environ, capture_output=True, text=True
            )
        finally:
            (lasting.folder / folder).chmod(0o755)
    assert done.returncode == 1
    assert "Permission denied" in done.stderr
    assert str(lasting.folder / folder) in done.stderr
    assert_recovers(lasting)


LOCK_FAULTS = {
    "cut between entries": (lambda text: text[: text.rindex("- name:")], "do not match the digest"),
    "cut in half": (lambda text: text[: len(text) // 2], "cut"),
    "merge markers": (lambda text: text.replace("package:\n", "package:\n<<<<<<< HEAD\n"), "merge conflict"),
    "newer envkit": (lambda text: text.replace("envkit_format: '", "envkit_format: '9"), "newer envkit"),
}


@pytest.mark.parametrize("fault", LOCK_FAULTS)
def test_a_lock_that_is_damaged(lasting, fault):
    damage, cause = LOCK_FAULTS[fault]
    whole = lasting.lock_path.read_text()
    lasting.lock_path.write_text(damage(whole))
    with nothing_is_lost(lasting):
        assert cause in lasting("create", code=2).err
        assert lasting("run", "demo").out.strip() == str(lasting.version)
    if fault == "newer envkit":
        lasting.lock_path.write_text(whole)
    else:
        lasting("lock", "--repair")
    assert lasting.lock_path.read_text() == whole
    assert "up to date" in lasting("create").out


def test_corrupt_archives_and_unpacked_files_in_the_cache_are_replaced(working):
    for archive in [*working.cache.glob("files/*/demo-*"), *working.cache.glob("files/*/tool-*")]:
        archive.write_bytes(b"rot")
    next(working.cache.glob("trees/*/files/share/tool.txt")).unlink()
    remove_file(next(working.cache.glob("trees/*/files/demo/late.py")))
    working.write((working.folder / "environment.yml").read_text() + "variables: {A: b}\n")
    result = working("create")
    assert result.err.count("is corrupt in the cache") == 2
    assert working.running_version() == 1
    assert working("run", "demo").out == "1\n"


def test_a_deleted_cache(working):
    remove_tree(working.cache)
    assert working.running_version() == 1
    assert "up to date" in working("create").out
    working.upgrade()
    assert working.running_version() == 2


def test_four_creates_at_once_build_one_environment(lasting):
    before = set(lasting.generations())
    lasting.ask_for_next()
    processes = [lasting.start("create") for _ in range(4)]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, outputs
    assert sorted("is installed" in out for out, _ in outputs) == [False, False, False, True]
    assert lasting.running_version() == lasting.version
    assert len(set(lasting.generations()) - before) == 1


def test_two_projects_on_one_cache_download_each_file_once(small):
    other = Envkit(small.folder.with_name("other"), small.cache)
    other.environ = small.environ
    other.write((small.folder / "environment.yml").read_text())
    processes = [project.start("create") for project in (small, other)]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    assert len(small.channel.asked("tool-1")) == 1
    for project in (small, other):
        assert project("run", "demo").out == "1\n"


def _interrupt(project, number, line, delay):
    """Signal the whole group, as a terminal would, `delay` seconds after that line of progress."""
    process = project.start("create", start_new_session=True)
    assert any(said.startswith(line) for said in process.stderr), f"create never said {line}"
    time.sleep(delay)
    if IS_WINDOWS:
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has just ended
            os.killpg(process.pid, number)
    _, err = process.communicate()
    assert "Traceback" not in err
    return process.returncode


MOMENTS = [
    *(("Locking", delay) for delay in (0, 0.03, 0.1, 0.2)),
    *(("Installing", delay) for delay in (0, 0.01, 0.03, 0.08)),
    *(("Checking", delay) for delay in (0, 0.05)),
]


@pytest.mark.parametrize("number", [KILL, pytest.param(signal.SIGINT, marks=posix_only)])
def test_an_interruption_at_any_moment(lasting, number):
    for moment in MOMENTS:
        old = lasting.running_version()
        lasting.ask_for_next()
        code = _interrupt(lasting, number, *moment)
        assert code in (0, 130, -number, *([1] if IS_WINDOWS else [])), moment
        version = lasting.running_version()
        assert version in ((lasting.version,) if code == 0 else (old, lasting.version)), moment
        assert int(read_lock(lasting.lock_path).find("demo").version) <= version, moment
    assert_recovers(lasting)


_DIE_AT_RENAME = """
import os, sys
from envkit.cli.main import main

name, sys.argv[1:] = sys.argv[1], ["create"]

def hook(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]) == name:
        os.kill(os.getpid(), 9)

sys.addaudithook(hook)
main()
"""


@pytest.mark.parametrize("name", ["generation.json", ".history.json", TARGET, LOCK_FILE])
def test_a_kill_before_each_rename_of_the_switch(lasting, name):
    if name == TARGET and IS_WINDOWS and not IS_WINE:
        pytest.skip("a junction has to be removed before another can take its name")
    old, lock = lasting.running_version(), lasting.lock_path.read_bytes()
    lasting.ask_for_next()
    command = [lasting.command()[0], "-c", _DIE_AT_RENAME, name]
    done = subprocess.run(command, cwd=lasting.folder, env=lasting.environ, capture_output=True)
    assert done.returncode == (KILL if IS_WINDOWS else -KILL)
    assert lasting.running_version() == (lasting.version if name.endswith(".yml") else old)
    assert lasting.lock_path.read_bytes() == lock
    assert_recovers(lasting)
    assert not list(lasting.folder.glob("*/.*.tmp"))
    assert all((entry / "conda-meta/envkit/generation.json").exists() for entry in lasting.generations())


def test_credentials_appear_nowhere(small):
    secret = "s3cret-t0ken"
    for server, variable in ((small.pypi, "ENVKIT_PYPI_INDEX"), (small.channel, "ENVKIT_CONDA_MIRROR")):
        small.environ[variable] = server.url.replace("://", f"://me:{secret}@")
        server.hook = lambda request: None if "Authorization" in request.headers else Response(401)
    said = small("create", "--json").text + small("status", "--json").text
    assert small.running_version() == 1
    serve_file_badly(small, "pip", lambda *_: Response(404))
    said += small("create", "--verbose", code=1).text
    assert secret not in said
    written = [small.lock_path, *(path for path in (small.link / "conda-meta").rglob("*") if path.is_file())]
    assert not [path for path in written if secret.encode() in path.read_bytes()]
