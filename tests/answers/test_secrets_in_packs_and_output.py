"""A pack neither leaks a secret nor changes a task silently, and a job's output shows no known secret."""

import json
import tarfile

import pytest

from envkit import secrets
from envkit.errors import InputError
from envkit.manifest.reader import read_manifest
from envkit.manifest.redaction import LEFT_OUT_TASK, for_pack
from envkit.pack.project_files import project_files
from envkit.secrets import is_secret, redact, redact_urls
from envkit.workspace.project import Project

COMMIT = "89abcdef0123456789abcdef0123456701234567"
RANDOM = "Xk29fLq0Zr81mNb37TyuWc45"
ISSUED = "hf_" + "a1" * 17


@pytest.fixture
def remember(monkeypatch):
    monkeypatch.setattr(secrets.hiding, "_remembered", {})
    yield secrets.remember
    secrets.hiding._known_patterns.cache_clear()


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("DB_PW", "sesame", True),
        ("EXTRA_ARGS", "--password sesame --lr 1", True),
        ("SLACK_WEBHOOK", "https://host.invalid/services/T0/B0/abc", True),
        ("NOTIFY", f"https://host.invalid/services/{RANDOM}", True),
        ("BLOBS", "sv=2020&sig=sesame", True),
        ("ORACLE_CONN", "scott/sesame@db:1521/x", True),
        ("PAD_TOKEN", "pad", False),
        ("IMAGE_TOKEN", "<image>", False),
        ("EXTRA_ARGS", "--key name --pad-token x --max-tokens 5", False),
        ("MODEL", "lab/bert@main", False),
        ("WEIGHTS", f"https://host.invalid/Meta-Llama-3-8B-Instruct-GGUF/resolve/{COMMIT}/a.bin", False),
    ],
)
def test_more_spellings_of_a_secret(name, value, expected):
    assert is_secret(name, value) == expected


def test_a_query_loses_its_keys_under_any_name():
    kept = f"https://host.invalid/a.whl?v=2&id={RANDOM}&ref={COMMIT}"
    assert redact_urls(f"{kept}&code=a&pw=b&hmac=c&t={RANDOM}") == kept


def test_a_token_in_a_urls_path_is_not_locked_silently(envkit):
    def read(segment):
        return read_manifest(envkit.write(f"dependencies: [pip: ['a @ https://host/{segment}/a.zip']]"))

    with pytest.raises(InputError, match="token in its path") as refusal:
        read(ISSUED)
    (warning,) = read(RANDOM).warnings
    assert ISSUED not in refusal.value.what and RANDOM not in warning
    assert read(COMMIT).warnings == read("${KEY}").warnings == ()


def packed_task(envkit, task):
    variables = {"A_PASSWORD": "python", "B_PASSWORD": "1234567", "C_PASSWORD": "open-sesame"}
    text = f"dependencies: []\nvariables: {variables}\nenvkit:\n  tasks:\n    t: {task}\n    u: ls\n"
    packed = for_pack(text, str)
    before, after = (read_manifest(envkit.write(each)).tasks for each in (text, packed.text))
    assert "sesame" not in packed.text and after["u"] == "ls"
    return before["t"], after["t"], packed.left_out_tasks


@pytest.mark.parametrize(
    "task",
    [
        "curl -s -u bob:sesame http://host.invalid",
        "mysql -u me -psesame db",
        "sshpass -p sesame ssh x",
        "wandb login sesame",
        "tool open-sesame",
        "&shared git clone https://me:sesame@host.invalid/x",
        "|\n      cd x\n      HF_TOKEN=sesame python x.py",
    ],
)
def test_a_task_with_a_secret_is_left_out_whole(envkit, task):
    assert packed_task(envkit, task)[1:] == (LEFT_OUT_TASK, ["t"])


@pytest.mark.parametrize(
    "task",
    [
        "python train.py --key name --pad-token x data.key=image",
        f"git checkout {COMMIT}",
        'curl -u "bob:$PW" http://host.invalid && wandb login $KEY && mysql -p db',
        "tool --token $(cat token.txt); mkdir -p out; wandb login && ls",
        "|\n      # set up\n      python -u x.py",
    ],
)
def test_any_other_task_is_packed_as_it_is(envkit, task):
    before, after, left_out = packed_task(envkit, task)
    assert (after, left_out) == (before, [])


def test_no_comment_travels_but_selectors(envkit):
    envkit.write("six  # [linux] # sesame\n# sesame\nidna # sesame\n", "r.txt")
    path = envkit.write("# sesame\ndependencies:\n  - a  # sesame # [win]\n  - pip: [-r r.txt]  # sesame\n")
    assert project_files(Project(path)) == {
        "environment.yml": b"\ndependencies:\n  - a  # [win]\n  - pip: [-r r.txt]  \n",
        "r.txt": b"six  # [linux]\n\nidna \n",
    }


@pytest.mark.parametrize("secret", [ISSUED, "open-sesame"])
def test_a_script_with_a_secret_is_refused(envkit, secret):
    envkit.write(f"login({secret!r})", "check.py")
    path = envkit.write("dependencies: []\nvariables: {DB_PW: open-sesame}\nenvkit: {verify: check.py}")
    with pytest.raises(InputError, match=r"check\.py holds a token"):
        project_files(Project(path))


@pytest.mark.parametrize(
    ("value", "printed", "shown"),
    [
        ("LEAK03tok", "401 for LEAK03tok.", "401 for ${A_TOKEN}."),
        ("LEAK03tok", r'"a\nLEAK03tok" xLEAK03tok', r'"a\n${A_TOKEN}" xLEAK03tok'),
        ('p"ss/wörd', json.dumps('p"ss/wörd') + " p%22ss%2Fw%C3%B6rd", '"${A_TOKEN}" ${A_TOKEN}'),
        ("python", "python 3: {'A_TOKEN': 'python'}", "python 3: {'A_TOKEN': '${A_TOKEN}'}"),
        ("1234567", '"size": 1234567, A_TOKEN=1234567', '"size": 1234567, A_TOKEN=${A_TOKEN}'),
    ],
)
def test_a_known_value_is_hidden_and_other_text_is_not(remember, value, printed, shown):
    remember({"A_TOKEN": value, "HOME_OF_DATA": "401"})
    assert redact(printed) == shown
    assert redact_urls(printed) == printed


def test_no_report_holds_what_a_script_printed(small):
    small.write("import os\nraise SystemExit(os.environ['HF_TOKEN'] + ' ' + os.environ['CI_PW'])", "check.py")
    small.ask_for_next(tail="  verify: check.py\nvariables: {HF_TOKEN: sesame-1}\n")
    small("create", "--no-verify")
    said = small("verify", "--junit", "j.xml", env={"CI_PW": "sesame-2"}, code=1).text
    reports = [small.folder / "j.xml", *(small.link / "conda-meta" / "envkit").rglob("*.json")]
    assert "${HF_TOKEN} ${CI_PW}" in said
    assert "sesame" not in said + "".join(path.read_text() for path in reports)


def test_a_pack_is_whole_and_says_what_it_left_out(small, tmp_path):
    (small.folder.parent / "common.txt").write_text("-c project/bounds.txt\ndemo\n")
    small.write("demo<9\n", "bounds.txt")
    small.ask_for_next("-r ../common.txt", tail="  tasks: {t: tool --token sesame}\n")
    pack = tmp_path / "there" / "deep" / "env.tar"
    assert "the task t seems to hold a secret" in small("pack", "-o", pack).err
    with tarfile.open(pack) as archive:
        assert b"sesame" not in archive.extractfile("project/environment.yml").read()
    small("create", "--no-verify", "--from-pack", pack, cwd=pack.parent)
    small("lock", "--check", cwd=pack.parent)
    assert "left out of the pack" in small("run", "t", cwd=pack.parent, code=1).err
