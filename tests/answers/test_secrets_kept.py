"""No password or token is written or shown, and each still reaches what needs it."""

import base64
import json
import os
import shutil
import subprocess
import tarfile

import pytest
from support import sources
from support.server import Response, Server
from support.wheels import Wheel

from envkit import secrets
from envkit.commands.add.typed_line import read_typed_line
from envkit.commands.init.draft import import_from
from envkit.errors import InputError
from envkit.lock.model import Lock
from envkit.lock.staleness import stale_reasons
from envkit.manifest.document import read_text
from envkit.manifest.reader import read_manifest
from envkit.manifest.redaction import without_secrets
from envkit.manifest.request import request_for
from envkit.proof.anonymous import anonymous
from envkit.secrets import expand, is_secret, redact, with_names

SECRET = "sesame"
LONG = "sesame0123456789" * 2 + "AbCd"
VARIABLES = """\
  run-variables:
    HF_HOME: ${SCRATCH}/hf
    DSN: postgresql://me:${DB_PASSWORD:-}@db/$$x
    GITHUB_PAT: sesame
variables:
  LABEL: é
  WANDB_KEY: sesame  # was hf_sesame0123456789sesame
  DATA: abfss://v1@acct/x
  DB: &db postgresql://me:open/sesame@db/x  # the lab's
  AGAIN: *db
  HF_TOKEN: |
    hf_sesame
"""
SHOW = ("run", "--", "python", "-c", "import json, os; print(json.dumps(dict(os.environ)))")


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def holding_the_secret(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("DB", "redis://:pw@host:6379/0", True),
        ("DB", "mysql+pymysql://me:p@ss/w#rd@host/db", True),
        ("DB", "host=db user=me password=pw", True),
        ("DB", "Server=db;Uid=me;Pwd=pw;", True),
        ("DB", "me:pw@tcp(db:3306)/x", True),
        ("URL", "https://token@host/x", True),
        ("URL", "https://host/x?sv=1&sig=abc", True),
        ("HEADER", "Authorization: Bearer abc", True),
        ("PGPASSWORD", "pw", True),
        ("WANDB_API_KEY", "abc", True),
        ("WANDB_KEY", "abc", True),
        ("OPENAI_KEY", "sk-abc", True),
        ("GITHUB_PAT", "ghp_abc", True),
        ("HF_TOKEN_WRITE", "abc", True),
        ("AWS_SECRET_ACCESS_KEY", "/a/b+c", True),
        ("DB_PASSWORD_2", "123456", True),
        ("ANYTHING", f"ghp_{LONG}", True),
        ("ANYTHING", f"--key sk-proj-{LONG}", True),
        ("WANDB", "0123456789abcdef" * 2 + "01234567", True),
        ("MODEL_REVISION", "0123456789abcdef" * 2 + "01234567", False),
        ("MAX_TOKENS", "512", False),
        ("MAX_TOKEN_LENGTH", "4096", False),
        ("TOKENIZER", "bert-base-uncased", False),
        ("PAD_TOKEN_SIDE", "left", False),
        ("HF_TOKEN_PATH", "/run/secrets/hf", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/lab/account.json", False),
        ("CACHE_KEY", "v2", False),
        ("KEYRING_BACKEND", "null", False),
        ("PYTHONPATH", "src", False),
        ("DATA", "abfss://v1@acct/x", False),
        ("DATA", "ssh://alice@host:22/x@v1", False),
        ("DATA", "https://host:8080/a@b?page=2", False),
        ("DB", "postgresql://me:${PW}@host/db", False),
        ("HF_TOKEN", "${MY_TOKEN}", False),
        ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", False),
        ("TOKENIZERS_PARALLELISM", "false", False),
        ("PYTORCH_CUDA_ALLOC_CONF", "max_split_size_mb:128", False),
    ],
)
def test_what_counts_as_a_secret(name, value, expected):
    assert is_secret(name, value) == expected


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://me:a/b@host/x.", "at https://host/x."),
        ("https://me:a[b@c@host/x@v1", "https://host/x@v1"),
        ("(https://host/x.whl?v=2&token=a/b), then", "(https://host/x.whl?v=2), then"),
        ("git+https://host:8443/x.git@main", "git+https://host:8443/x.git@main"),
        ("http://[::1]:80/x@y abfss://v1@acct/x", "http://[::1]:80/x@y abfss://v1@acct/x"),
    ],
)
def test_what_is_shown_of_a_url(text, shown):
    assert redact(text) == shown


def test_variables_reach_commands_and_secrets_no_file(small, tmp_path):
    small.ask_for_next(tail=VARIABLES)
    manifest = small.folder / "environment.yml"
    small.environ.pop("SCRATCH", None)
    said = small("create", "--no-verify").text
    caller = {"SCRATCH": "/scratch/sesame", "DB_PASSWORD": SECRET}
    expected = {
        "HF_HOME": "/scratch/sesame/hf",
        "DSN": "postgresql://me:sesame@db/$x",
        "DATA": "abfss://v1@acct/x",
        "DB": "postgresql://me:open/sesame@db/x",
        "AGAIN": "postgresql://me:open/sesame@db/x",
        "HF_TOKEN": "hf_sesame\n",
        "WANDB_KEY": "sesame",
        "GITHUB_PAT": "sesame",
    }
    assert small(*SHOW, env=caller).json.items() >= expected.items()
    assert "SCRATCH is not set" in small(*SHOW, code=2).err

    manifest.write_text(manifest.read_text("utf-8").replace("v1@", "v2@"), "utf-8")
    assert "DATA=abfss://v2@acct/x was added" in small("lock", "--check", code=1).text
    said += small("create", "--no-verify", env=caller).text
    assert small(*SHOW, env=caller).json["DATA"] == "abfss://v2@acct/x"

    exported = small("export", "--format", "environment", env=caller)
    assert "abfss://v2@acct/x" in exported.out
    assert "variables (AGAIN, DB, DSN, GITHUB_PAT, HF_HOME, HF_TOKEN, WANDB_KEY)" in exported.err
    pack = tmp_path / "out" / "env.tar"
    pack.parent.mkdir()
    said += exported.text + small("pack", "-o", pack, env=caller).text
    assert SECRET not in said
    with tarfile.open(pack) as archive:
        texts = [archive.extractfile(name).read() for name in archive.getnames() if name.endswith(".yml")]
    assert [SECRET.encode() in text for text in texts] == [False, False]
    assert not holding_the_secret(small.lock_path.parent, small.link / "conda-meta")

    small("create", "--no-verify", "--from-pack", pack, cwd=pack.parent)
    small("lock", "--check", cwd=pack.parent)
    there = small(*SHOW, cwd=pack.parent, env=caller | {"DB": "mine"})
    assert (there.json["DB"], there.json["DATA"]) == ("mine", "abfss://v2@acct/x")
    assert there.json["HF_HOME"] == expected["HF_HOME"]
    assert "AGAIN is not set" in there.err


def test_an_earlier_lock_is_stale_only_if_it_holds_a_secret(envkit):
    def reasons(name, value, summary):
        manifest = read_manifest(envkit.write(f"dependencies: []\nvariables: {{{name}: '{value}'}}"))
        target = manifest.target("m1")
        asked = {"variables": [f"{name}={summary}"]}
        lock = Lock(target, (), asked=asked, variables=target.variables | {name: value}, format=1)
        return stale_reasons(lock, request_for(manifest, target))

    assert reasons("DATA", "abfss://v1@acct/x", "abfss://acct/x") == []
    (reason,) = reasons("WANDB_KEY", SECRET, SECRET)
    assert "secret in WANDB_KEY" in reason
    assert SECRET not in reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_without_its_secrets_asks_for_the_same(envkit, encoding):
    head = "# 🔥\ndependencies: []\nenvkit:\n  targets: [m1: {variables: {PGPASSWORD: sesame, B: c}}]\n"
    path = envkit.write((head + VARIABLES).replace("\n", "\r\n").encode(encoding))
    kept = without_secrets(read_text(path, path.name))
    assert SECRET not in kept
    assert "# the lab's" in kept
    before, after = read_manifest(path), read_manifest(envkit.write(kept, "packed.yml"))
    target = before.target("m1")
    assert request_for(before, target).summary() == request_for(after, target).summary()


@pytest.mark.parametrize(
    "text",
    [
        f"dependencies: [pip: ['hg+https://me:{SECRET * 50}@host/x']]",
        f"dependencies: [pip: ['https://me:{SECRET}#1@host/x.zip']]",
        f"dependencies: []\nenvkit: {{run-variables: {{DB: 'pg://me:{SECRET}@${{HOST}}'}}}}",
        f"dependencies: []\nenvkit: {{run-variables: {{HF_TOKEN: '${{A:-{SECRET}}}'}}}}",
        f"dependencies: []\nvariables:\n  WANDB_KEY: {SECRET}: x\n",
        f"dependencies: []\nvariables: {{A: b, HF_TOKEN: 'a {SECRET}}}",
        f"dependencies: []\nvariables:\n  HF_TOKEN: |\n\t{SECRET}\n",
        f"dependencies: []\nvariables:\n  A: b: c  # hf_{LONG}\n",
        f"dependencies: []\nvariables: {{HF_TOKEN={SECRET}}}",
    ],
    ids=["long", "hash sign", "run-variable", "default", "colon", "quote", "tab", "comment", "equals"],
)
def test_a_refusal_quotes_no_secret(envkit, text):
    with pytest.raises(InputError) as refusal:
        read_manifest(envkit.write(text))
    assert SECRET not in redact(f"{refusal.value.what} {refusal.value.why}")


def test_a_literal_that_looks_meant_to_expand_gets_a_hint(envkit):
    text = "dependencies: []\nvariables:\n  A: $SCRATCH/a\n  B: 5$\n  C: -Wl,-rpath,$ORIGIN\n"
    (hint,) = read_manifest(envkit.write(text)).warnings
    assert hint.startswith("environment.yml:3: A ")
    assert "run-variables" in hint


@pytest.mark.parametrize("linked", [False, True])
def test_a_token_in_a_query_is_sent_and_never_stored(small, tmp_path, linked):
    wheel = Wheel("private")
    with Server() as server:
        url = server.put(f"/{wheel.filename}", wheel.content)
        page = server.put("/links.html", f'<a href="{url}?token=sesame#sha256={wheel.sha256}">w</a>')
        server.hook = lambda request: None if request.query == "token=sesame" else Response(401)
        small.ask_for_next(f'"-f {page}?token=sesame", private' if linked else f'"{url}?token=sesame"')
        said = small("create", "--no-verify").text
    small("run", "--", "python", "-c", "import private")
    small("lock", "--check")
    exported = small("export", "--format", "requirements")
    assert "private: the token in its URL is left out" in exported.err
    assert SECRET not in said + exported.text + small("pack", "-o", tmp_path / "env.tar").text
    with tarfile.open(tmp_path / "env.tar") as archive:
        assert SECRET.encode() not in archive.extractfile("project/environment.yml").read()
    assert not holding_the_secret(small.lock_path.parent, small.link / "conda-meta", small.cache / "pages")


@pytest.mark.parametrize("login", ["me:open/sesame", "me:open[sesame", "me:1/se#sa?me", "open/sesame"])
def test_a_mirrors_token_may_hold_any_character(upstream, login):
    expected = basic(login if ":" in login else f"{login}:")
    usual = upstream.pypi.hook
    upstream.pypi.hook = lambda r: usual(r) if r.headers["Authorization"] == expected else Response(401)
    upstream.manifest(["requests"])
    env = {"ENVKIT_PYPI_INDEX": upstream.pypi.url.replace("//", f"//{login}@")}
    said = upstream.envkit("lock", "-t", "m1", env=env).text + upstream.path("m1").read_text()
    env["ENVKIT_PYPI_INDEX"] = env["ENVKIT_PYPI_INDEX"].removeprefix("http://")
    said += upstream.envkit("lock", "-t", "m1", "--update", env=env, code=2).text
    assert login[-5:] not in said


def test_a_git_token_is_in_no_programs_arguments(small, tmp_path):
    host, log, spy = sources.GitHost(tmp_path / "host"), tmp_path / "arguments", tmp_path / "bin" / "git"
    host.commit("lab", sources.project("lab"))
    subprocess.run(["git", "-C", host.folder / "lab", "update-server-info"], check=True)
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec "{shutil.which("git")}" "$@"\n')
    spy.chmod(0o755)
    with Server(host.folder) as server:
        challenge = Response(401, headers={"WWW-Authenticate": 'Basic realm="lab"'})
        server.hook = lambda r: None if r.headers["Authorization"] == basic("me:open/sesame") else challenge
        url = server.origin.replace("//", "//me:${TOKEN}@")
        small.ask_for_next(json.dumps(f"lab @ git+{url}/lab/.git@main"))
        path = f"{spy.parent}{os.pathsep}{os.environ['PATH']}"
        small("create", "--no-verify", env={"TOKEN": "open/sesame", "PATH": path})
    small("run", "--", "python", "-c", "import lab")
    assert "fetch" in log.read_text()
    assert SECRET not in log.read_text()


@pytest.mark.parametrize(
    "line",
    [
        f"# hf_{LONG}",
        f"# my key for wandb is {LONG}",
        "#  WANDB_KEY: sesame",
        "name: lab  # export OPENAI_KEY='open sesame'",
        "x-wandb: {key: sesame}",
        "variables: {WANDB_KEY: sesame}\nenvkit: {tasks: {login: wandb login sesame}}  # was sesame",
        "variable: {HF_TOKEN: sesame}",
        "x-base: &base {HF_TOKEN: sesame}\nvariables: {<<: *base}",
        "envkit: {tasks: {train: HF_TOKEN=sesame python train.py}}",
        "envkit: {tasks: {login: 'hf auth login --token sesame'}}",
        "channels: ['https://me:sesame@${HOST}/c']",
    ],
)
def test_a_secret_anywhere_in_a_manifest_is_hidden(envkit, line):
    pinned = f"six==1 --hash=sha256:{'0a' * 32}, 'lab @ git+https://me:${{PW}}@host/lab@{'0a' * 20}'"
    head = f"dependencies: [secret=1, pip: [{pinned}]]  # [linux]\n"
    kept = without_secrets(head + line)
    assert SECRET not in kept
    assert kept.startswith(head)
    before, after = read_manifest(envkit.write(head + line)), read_manifest(envkit.write(kept))
    target = before.target("linux-cpu")
    assert request_for(before, target).summary() == request_for(after, target).summary()
    assert after.tasks.keys() == before.tasks.keys()


def test_a_commit_in_a_task_or_an_anchor_is_no_secret():
    commit = "0a" * 20
    text = (
        f"x-base: &base [{{pip: ['git+https://host/lab@{commit}', 'a==1 --hash=sha256:{'0a' * 32}']}}]\n"
        f"dependencies: *base\nenvkit:\n  tasks:\n    token: get --revision {commit} --max-tokens 5\n"
    )
    assert without_secrets(text) == text


def test_secrets_are_hidden_in_text_that_is_no_manifest():
    requirements = (
        f"six==1 --hash=sha256:{'0a' * 32}  # token: sesame\r\n-i https://me:sesame@host/simple\r\n"
    )
    assert without_secrets(requirements) == (
        f"six==1 --hash=sha256:{'0a' * 32}  # token: NOT_STORED\r\n-i https://host/simple\r\n"
    )
    assert SECRET not in without_secrets("dependencies: [\nvariables:\n  WANDB_KEY: 'open sesame\n")


def test_a_report_hides_what_a_lock_would(monkeypatch):
    monkeypatch.setenv("GITHUB_PAT", SECRET)
    assert anonymous(f"got {SECRET} and hf_{LONG}") == "got ${GITHUB_PAT} and NOT_STORED"


@pytest.mark.parametrize(
    ("url", "value", "served", "stored"),
    [
        ("/${V}/simple", "ab1", "/f/ab1/ab1_x-1.whl", "/f/${V}/ab1_x-1.whl"),
        ("/cu${V}/simple", "12", "/cu12/x-12-cp312.whl", "/cu${V}/x-12-cp312.whl"),
        ("/x.whl?key=${V}", "V", "/x.whl?key=V", "/x.whl?key=${V}"),
    ],
)
def test_a_short_value_goes_back_to_its_name(monkeypatch, url, value, served, stored):
    monkeypatch.setattr(secrets.url_variables, "_expanded", {})
    monkeypatch.setenv("V", value)
    expand(f"https://host{url}")
    assert (
        with_names(f"https://host{served}") == with_names(f"https://host{stored}") == f"https://host{stored}"
    )


@pytest.mark.parametrize(
    ("url", "safe"),
    [
        ("https://me:sesame@host/${TEAM}/x.zip", "https://host/${TEAM}/x.zip"),
        ("https://${USER}:sesame@host/x.zip", "https://host/x.zip"),
        ("https://me:${PW}@host/x.zip?token=sesame", "https://me:${PW}@host/x.zip"),
        ("https://${TOKEN}:x-oauth-basic@host/x.zip?sig=sesame", "https://${TOKEN}:x-oauth-basic@host/x.zip"),
    ],
)
def test_no_password_is_written_into_a_manifest_beside_a_variable(tmp_path, url, safe):
    with pytest.raises(InputError, match="holds a password"):
        read_typed_line(f"x @ {url}", None, tmp_path)
    assert read_typed_line(f"x @ {safe}", None, tmp_path).text == f"x @ {safe}"
    (tmp_path / "requirements.txt").write_text(f"x @ {url}\n")
    assert import_from(str(tmp_path), tmp_path, None).draft.pip == [f"x @ {safe}"]
