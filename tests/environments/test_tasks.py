"""A task's arguments reach the command that they are meant for, and a failure anywhere fails the task."""

import subprocess

import pytest
from support.system import posix_only

from envkit.errors import InputError
from envkit.workspace.entering.tasks import command_line

pytestmark = posix_only
SHOW = "printf '<%s>'"


def run(folder, task, *arguments):
    done = subprocess.run(command_line("t", task, arguments), cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (SHOW, "<a b><c>"),
        (f"{SHOW} x # takes $1", "<x><a b><c>"),
        (f"# $@ comes later\n{SHOW};\n# it's the end\n", "<a b><c>"),
        (f"{SHOW} x#y '$1' \"\\$1\" 'p|q'", "<x#y><$1><$1><p|q><a b><c>"),
        (f"{SHOW} $(echo x | cat) 2>&1", "<x><a b><c>"),
        (f"{SHOW} \\\n x", "<x><a b><c>"),
        (f"cd . && export A=1; {SHOW} $A", "<1><a b><c>"),
        (f"{SHOW} <<'END'\n$1 it's | text\nEND\n", "<a b><c>"),
        (f'{SHOW} "$@" | cat', "<a b><c>"),
        (f'{SHOW} "\'$2\'" && {SHOW} "${{1}}"', "<'c'><a b>"),
        ("cat <<END\n'$*'\nEND", "'a b c'\n"),
        (f'while [ $# -gt 0 ]; do {SHOW} "$1"; shift; done', "<a b><c>"),
    ],
)
def test_arguments_go_where_they_clearly_belong(tmp_path, task, expected):
    assert run(tmp_path, task, "a b", "c") == (0, expected)


@pytest.mark.parametrize(
    "task",
    [
        "echo x | tee log",
        "echo x && rm -f old",
        "echo x; rm -f old",
        "echo x\nrm -f old # $1",
        "echo x || touch failed",
        "echo x & wait",
        "(echo x)",
        "for n in 1 2; do echo $n; done",
        "cd .",
        'f() { echo "$1"; }\nf inner',
        'set -- a b; echo "$@"',
    ],
)
def test_arguments_are_refused_where_their_place_is_a_guess(tmp_path, task):
    with pytest.raises(InputError, match="no clear place") as refusal:
        command_line("t", task, ["config.yaml"])
    assert '"$@"' in refusal.value.hint
    assert run(tmp_path, task)[0] == 0


def test_the_task_that_a_refusal_offers_works(tmp_path):
    with pytest.raises(InputError) as refusal:
        command_line("t", "echo train | tee train.log", ["config.yaml"])
    offered = refusal.value.hint.partition("\n")[2]
    assert run(tmp_path, offered, "config.yaml") == (0, "train config.yaml\n")
    assert [path.name for path in tmp_path.iterdir()] == ["train.log"]


def test_a_last_pipeline_gives_the_tasks_exit_code(tmp_path):
    assert run(tmp_path, "yes | head -n 1") == (0, "y\n")
    assert run(tmp_path, "sh -c 'exit 3' | cat") == (3, "")


def test_an_argument_that_the_task_would_ignore_is_refused():
    with pytest.raises(InputError, match="uses 1 of the 2 arguments"):
        command_line("t", 'echo "$1"', ["a", "b"])
    with pytest.raises(InputError, match="uses 0 of the 1 arguments"):
        command_line("t", 'echo "$2"', ["a"])


@pytest.mark.parametrize(
    "failing",
    [
        "sh -c 'exit 3'",
        "sh -c 'exit 3' | cat",
        "x=$(sh -c 'exit 3' | cat)",
        "sh -c 'exit 3' && true # a comment",
        "true &&\n  sh -c 'exit 3' &&\n  true",
        "sh -c 'exit 3' <<END && true\ntext\nEND",
        "for n in 1 2; do sh -c 'exit 3' | cat; done",
        "case a in a) true;; esac\n(sh -c 'exit 3') && (true)",
    ],
)
def test_a_failed_line_fails_the_task(tmp_path, failing):
    assert run(tmp_path, f"{failing}\necho later") == (3, "")


@pytest.mark.parametrize(
    "handled",
    [
        "false || true",
        "yes | head -n 0",
        "set +e\nfalse | cat",
        "set +e\nfalse && true",
        "false && true || true",
        "if false && true\nthen false\nfi",
        "for n in 1 2; do\n  [ $n = 1 ] && continue\n  true\ndone",
    ],
)
def test_a_failure_that_the_task_handles_does_not_end_it(tmp_path, handled):
    assert run(tmp_path, f"{handled}\necho later") == (0, "later\n")
