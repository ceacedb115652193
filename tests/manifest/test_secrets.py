"""A URL's login is never shown, its other variables come back by name, and nothing else is touched."""

import base64
from dataclasses import replace

import pytest
from support.conda_index import CondaIndex
from support.server import Response
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit.lock.reader import read_lock
from envkit.lock.writer import write_lock


@pytest.mark.parametrize(
    ("user", "token"), [("acme", "open-sesame"), ("acmecorp", "open/sesame#1"), ("project", "lockfiles")]
)
def test_a_login_that_is_also_part_of_a_name_or_a_path_masks_nothing_else(upstream, user, token):
    with SimpleIndex() as private:
        url = private.add(Wheel(f"{user}-utils"))
        expected = "Basic " + base64.b64encode(f"{user}:{token}".encode()).decode()
        private.hook = lambda request: None if request.headers["Authorization"] == expected else Response(401)
        index = private.url.replace("//", "//${USER}:${TOKEN}@")
        upstream.manifest([f"--extra-index-url {index}", f"{user}-utils"])
        result = upstream.envkit("lock", "-t", "m1", "--json", env={"USER": user, "TOKEN": token})
    assert upstream.packages("m1")[f"{user}-utils"]["url"] == url
    assert "lockfiles/m1.conda-lock.yml" in result.out.replace("\\\\", "/")
    written = upstream.path("m1").read_text() + result.text
    assert "${" not in written
    assert "sesame" not in written


def test_a_variable_in_a_path_comes_back_in_that_hosts_urls_only(upstream):
    wheel, env = Wheel("acmecorp-utils"), {"TEAM": "acmecorp"}
    public = upstream.pypi.put("/acmecorp/other-1.0-py3-none-any.whl", Wheel("other").content)
    with SimpleIndex() as private:
        url = private.put(f"/files/acmecorp/{wheel.filename}", wheel.content)
        link = f'<a href="{url}#sha256={wheel.sha256}">{wheel.filename}</a>'
        private.put("/acmecorp/simple/acmecorp-utils/", link)
        upstream.manifest([f"--extra-index-url {private.origin}/${{TEAM}}/simple", wheel.name, public])
        upstream.envkit("lock", "-t", "m1", env=env)
        exported = upstream.envkit("export", "--format", "requirements", env=env).out
    masked = f"{private.origin}/files/${{TEAM}}/{wheel.filename}"
    assert {name: entry["url"] for name, entry in upstream.packages("m1").items()} == {
        "acmecorp-utils": masked,
        "other": public,
    }
    assert f"acmecorp-utils @ {masked} " in exported


def test_a_variable_in_a_query_comes_back_in_an_error(upstream):
    url = f"{upstream.pypi.origin}/gone-1.0-py3-none-any.whl?key=${{KEY}}"
    upstream.manifest([f"gone @ {url}"])
    result = upstream.envkit("lock", "-t", "m1", env={"KEY": "open-sesame"}, code=1)
    assert url in result.err
    assert "sesame" not in result.text


def test_a_short_value_is_not_locked_and_leaves_a_lock_that_has_it(upstream):
    wheel, env = Wheel("private"), {"TEAM": "ab1", "CHANNEL": "conda"}
    url = upstream.pypi.put(f"/ab1/{wheel.filename}", wheel.content)
    channel = f"{upstream.enter_context(CondaIndex()).origin}/${{CHANNEL}}-forge"
    upstream.envkit.write(
        f"channels: ['{channel}']\ndependencies: [python=3.12, pip: ['{url.replace('ab1', '${TEAM}')}']]\n"
    )
    upstream.envkit("lock", "-t", "m1", env=env)
    upstream.envkit("lock", "--check", env=env)
    lock = read_lock(upstream.path("m1"))
    assert all("${" in package.url for package in lock.packages)

    spelt_out = [
        replace(package, url=package.url.replace("${TEAM}", "ab1").replace("${CHANNEL}", "conda"))
        for package in lock.packages
    ]
    write_lock(upstream.path("m1"), replace(lock, packages=tuple(spelt_out)))
    assert "holds the value of TEAM" in upstream.envkit("lock", "--check", env=env, code=1).text
    upstream.envkit("lock", env=env)
    assert read_lock(upstream.path("m1")).packages == lock.packages
