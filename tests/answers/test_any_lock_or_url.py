"""No lock and no URL ends in "failed unexpectedly". For speed these run in this process, with no network."""

import copy
import json
import os
from contextlib import suppress
from dataclasses import replace
from unittest import mock

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.upstream import Upstream

from envkit.backends.defaults import open_session
from envkit.cli.render.locks import show_lock
from envkit.errors import EnvkitError
from envkit.lock.alignment import misalignment
from envkit.lock.export.formats import FORMATS, ExportJob, render
from envkit.lock.reader import parse_lock
from envkit.lock.staleness import stale_reasons
from envkit.lock.writer import render as lock_text
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for
from envkit.net.mirrors import PYPI, host_of
from envkit.secrets import is_secret, redact
from envkit.targets import host
from envkit.workspace.target_choice import check_machine

ODD_TEXTS = [
    "",
    "x",
    "1",
    "-1",
    "1..2",
    "9" * 5000,
    "é\n",
    "http://[x/a.whl",
    "http://h:99999/a.whl",
    "git+x",
]
ODD_VALUES = [*ODD_TEXTS, None, True, 7, [], ["x"], {}, {"x": "y"}]
URL_PIECES = [
    *(
        "http://",
        "https://",
        "git+",
        "ssh://",
        "host.invalid",
        "me",
        ":",
        "@",
        "/",
        "[",
        "]",
        "::1",
        "?",
        "#",
    ),
    *("&", "=", "token=", "%", "%00", "99999", "9" * 5000, "${UNSET}", "${SET}", "$", "/t/", "é", "℀", "\\"),
]
seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
urls = st.builds(
    lambda start, rest: start + "".join(rest),
    st.sampled_from(["", "https://", "https://host.invalid"]),
    st.lists(st.sampled_from(URL_PIECES), max_size=7),
)


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A lock of an older torch, so that it has notes; its manifest; and this machine."""
    with Upstream(tmp_path_factory.mktemp("locked")) as upstream:
        target = {"linux-cuda": {"driver": "535", "gpu": "sm_86", "run-variables": {"A": "${B}"}}}
        manifest = upstream.manifest(["torch==2.4.1", "sklearn; os_name == 'x'", "requests"], targets=target)
        upstream.envkit("lock", "--relax")
    return upstream.path("linux-cuda").read_bytes(), read_manifest(manifest), host.probe()


def use(raw, locked):
    whole, manifest, machine = locked
    with suppress(EnvkitError):
        lock, other = parse_lock(raw, "lock"), parse_lock(whole, "lock")
        stale_reasons(lock, request_for(manifest, other.target))
        show_lock(other, lock)
        misalignment([lock, other])
        for kind in FORMATS:
            render(kind, ExportJob([lock], manifest.path, "name", manifest.path.parent))
        check_machine(lock, machine, with_gpu=True)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@seeded
@given(st.data(), st.sampled_from(ODD_VALUES))
def test_any_value_in_a_locks_metadata(locked, data, odd):
    document = yaml.load(locked[0], yaml.CSafeLoader)
    custom = document["metadata"]["custom_metadata"]
    ours = {key: json.loads(text) for key, text in custom.items() if text[0] in "[{"}
    *path, last = data.draw(st.sampled_from(list(places(ours))[1:]))
    holder = ours
    for key in path:
        holder = holder[key]
    holder[last] = copy.copy(odd)
    custom |= {key: json.dumps(value) for key, value in ours.items()}
    use(yaml.dump(document, Dumper=yaml.CSafeDumper).encode(), locked)


@settings(seeded, max_examples=150)
@given(st.data(), st.sampled_from(["name", "version", "url", "sha256"]), st.sampled_from(ODD_TEXTS))
def test_any_package_in_a_lock_whose_digest_is_right(locked, data, field, odd):
    lock = parse_lock(locked[0], "lock")
    chosen = data.draw(st.sampled_from([lock.find(name) for name in ("python", "torch", "requests")]))
    packages = tuple(replace(p, **{field: odd}) if p == chosen else p for p in lock.packages)
    use(lock_text(replace(lock, packages=packages)).encode(), locked)


@settings(seeded, max_examples=150)
@given(st.data(), st.integers(0, 40), st.binary(max_size=3))
def test_any_damage_to_a_lock(locked, data, length, replacement):
    place = data.draw(st.integers(0, len(locked[0])))
    use(locked[0][:place] + replacement + locked[0][place + length :], locked)


@seeded
@given(urls)
def test_any_url(url):
    redact(url), host_of(url), is_secret("NAME", url)
    with mock.patch.dict(os.environ, {"SET": "a/b[c@d", PYPI: url}):
        with suppress(EnvkitError):
            open_session().mirrors.mirror(PYPI)
        with suppress(EnvkitError):
            credentials = open_session(urls=[url]).credentials
            credentials.with_login(credentials.plain(url))
            credentials.storable(url)
            assert not any("\0" in value for value in credentials.for_git().values())


@seeded
@given(st.text(st.characters(min_codepoint=33, max_codepoint=126, exclude_characters="$"), max_size=6))
def test_any_token_of_a_mirror_is_sent_whole_and_never_shown(odd):
    token = f"open{odd.replace('%', '')}sesame"
    with mock.patch.dict(os.environ, {PYPI: f"https://me:{token}@host.invalid/simple"}):
        session = open_session()
        assert session.mirrors.pypi_index() == "https://host.invalid/simple"
    assert session.credentials.login_for("host.invalid") == ("me", token)
    assert redact(session.credentials.with_login("https://host.invalid/x")) == "https://host.invalid/x"
