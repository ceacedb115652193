"""Whatever ends a command, its caller gets one answer and its work is tidied."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import sources
from support.server import Response
from support.system import WITHOUT_ROOTS_POWER, posix_only

from envkit import cache_layout
from envkit.cli.main import COMMANDS
from envkit.cli.main import envkit as command_line
from envkit.errors import disk_error


def commands_with_json():
    context = command_line.make_context("envkit", [], resilient_parsing=True)
    for name in COMMANDS:
        command = command_line.get_command(context, name)
        inner = {(name, word): each for word, each in getattr(command, "commands", {}).items()}
        for words, each in {(name,): command, **inner}.items():
            if any("--json" in option.opts for option in each.params):
                yield words


def assert_is_an_error(answer):
    assert set(answer["error"]) == {"what", "why", "next"}
    assert answer["error"]["what"]
    assert answer["error"]["next"]


@pytest.mark.parametrize("words", list(commands_with_json()), ids=" ".join)
def test_bad_usage_is_answered_in_json(envkit, words):
    answer = envkit(*words, "--no-such-flag", "--json", code=2).json
    assert_is_an_error(answer)
    assert "--no-such-flag" in answer["error"]["what"]


@pytest.mark.parametrize("name", ["lock", "create", "status", "outdated", "pack", "targets"])
def test_a_bad_manifest_is_answered_in_json(envkit, name):
    envkit.write("dependencies: [python]\nenvkit: {taks: 1}\n")
    result = envkit(name, "--json", code=2)
    assert_is_an_error(result.json)
    assert result.json["error"]["what"].startswith("environment.yml:2")
    assert result.json["error"]["what"] in result.err


def test_a_result_that_is_a_failure_keeps_its_fields(upstream):
    upstream.manifest(["no-such-package"], targets=["m1"])
    for words in (["lock"], ["lock", "--check"]):
        answer = upstream.envkit(*words, "--json", code=1).json
        assert_is_an_error(answer)
        assert "m1" in json.dumps(answer["error"])
        assert answer["targets"][0]["target"] == "m1"


def test_a_stale_status_says_what_to_run(upstream):
    upstream.manifest([], targets=["m1"])
    upstream.envkit("lock")
    assert "error" not in upstream.envkit("status", "--json").json
    upstream.manifest(["requests"], targets=["m1"])
    error = upstream.envkit("status", "--json", code=1).json["error"]
    assert (error["why"], error["next"]) == ("pip: requests was added", "Run `envkit lock --target m1`.")


def test_a_flag_of_the_command_that_is_run_is_not_envkits(envkit):
    assert envkit("run", "python", "--json", code=2).out == ""


@pytest.mark.parametrize("redirect", [">&- 2>&-", "to a reader that left", ">/dev/full 2>&1"])
def test_output_that_nobody_takes_costs_no_environment(small, redirect):
    small.ask_for_next()
    reading, writing = os.pipe()
    os.close(reading)
    script = f'exec "$@" {redirect if ">" in redirect else ""}'
    command = ["sh", "-c", script, "sh", *small.command("create")]
    done = subprocess.run(command, cwd=small.folder, env=small.environ, stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == (1 if "full" in redirect else 0)
    assert small.running_version() == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_builds_and_leaves_nothing(upstream, tmp_path, ending):
    pid_file, scratch = tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    hang = f"import os, time; os.symlink(str(os.getpid()), {str(pid_file)!r}); time.sleep(300)"
    sources.save(sources.project("slow", prelude=hang), upstream.envkit.folder / "slow")
    upstream.manifest(["slow @ ./slow"], targets=["m1"])
    env = {"TMPDIR": str(scratch), "ENVKIT_PYPI_INDEX": upstream.pypi.url.replace("//", "//me:sesame@")}
    # A test run that was started in the background, or under nohup, would pass on that they are ignored.
    default = {"preexec_fn": lambda: signal.signal(ending, signal.SIG_DFL)}
    with upstream.envkit.start("lock", "--json", env=env, **default) as process:
        while not pid_file.is_symlink():
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        written = [path for path in scratch.rglob("*") if path.is_file() and not path.is_symlink()]
        assert not any(b"sesame" in path.read_bytes() for path in written)
        process.send_signal(ending)
        out, _ = process.communicate(timeout=120)
    assert process.returncode == 128 + ending
    assert ending.name in json.loads(out)["error"]["why"]
    assert list(scratch.glob("envkit-*")) == []
    state = Path("/proc", str(pid_file.readlink()), "stat")
    assert not state.exists() or state.read_text().split()[2] == "Z"


@pytest.mark.parametrize(("index", "status"), [("torch", 501), ("torch", 520), ("pypi", 507)])
def test_any_server_error_is_retried(upstream, index, status):
    server = getattr(upstream, index)
    faults, usual = [Response(status)], server.hook
    server.hook = lambda request: faults.pop() if faults else usual(request)
    upstream.manifest(["torch", "requests"], targets={"linux-cpu": {"source": "pytorch"}})
    upstream.envkit("lock")
    assert not faults
    assert upstream.versions("linux-cpu")["torch"] == "2.16.0+cpu"


@posix_only
@pytest.mark.parametrize("folder", [cache_layout.CONDA_INDEXES, cache_layout.UV])
def test_a_solvers_cache_that_cannot_be_written_is_not_blamed_on_the_network(upstream, tmp_path, folder):
    upstream.manifest(["requests"], targets=["m1"])
    (cache_layout.claim(tmp_path / "cache") / folder).mkdir(mode=0o555)
    ordinary_user = upstream.envkit.with_program((*WITHOUT_ROOTS_POWER, *upstream.envkit.program))
    said = ordinary_user("lock", code=1).err
    assert "Permission denied" in said
    assert "network" not in said.partition("next: ")[2]


def test_a_permission_error_is_not_the_networks():
    why = "failed to create directory `/cache/repodata`: Permission denied (os error 13)"
    error = disk_error(why)
    assert (error.what, error.why) == ("cannot use a file", why)
    assert "network" not in error.hint


@pytest.mark.parametrize(
    "line", ["-i https://host.invalid:99999/simple", "a @ https://[x/a.zip", "a==" + "1" * 5000], ids=range(3)
)
def test_a_number_out_of_range_is_bad_input(upstream, line):
    upstream.manifest([line], targets=["m1"])
    assert "environment.yml:" in upstream.envkit("lock", code=2).err


@pytest.mark.parametrize("variable", ["ENVKIT_CONDA_MIRROR", "ENVKIT_PYPI_INDEX", "ENVKIT_TORCH_INDEX"])
def test_a_mirrors_port_out_of_range_is_bad_input(upstream, variable):
    upstream.manifest(["torch"], targets=["linux-cpu"])
    assert variable in upstream.envkit("lock", code=2, env={variable: "http://127.0.0.1:99999"}).err
