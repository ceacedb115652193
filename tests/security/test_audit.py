import re
from datetime import UTC, datetime

import pytest
import yaml
from support.osv import Osv
from support.server import Response
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit.audit.osv import PypiRelease, records_of
from envkit.net.mirrors import Defaults
from envkit.net.session import Session

CRITICAL = [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]


@pytest.fixture
def osv(upstream):
    with Osv() as server:
        upstream.envkit.environ |= server.environ
        yield server


def test_torch_and_condas_packages_are_seen_and_each_fault_has_one_row(upstream, osv):
    upstream.conda.add("pytables", "3.9", ["python", "hdf5"])
    upstream.conda.add("hdf5", "1.14")
    upstream.pypi.add(Wheel("app", "1", ["requests"]))
    upstream.manifest(["torch==2.7.0", "app"], ["python=3.12", "pytables"], targets=["linux-cuda", "m1"])
    upstream.envkit("lock")
    ranges = [("0", "2.5.0"), ("2.6.0", "2.8.0"), ("2.9.0", "2.9.1")]
    osv.add("PYSEC-1", "torch", ranges, aliases=["CVE-1"], details="Loading\nruns \x1b[2Jcode.")
    osv.add("GHSA-a", "torch", ranges, aliases=["CVE-1"], database_specific={"severity": "MODERATE"})
    osv.add("GHSA-gone", "torch", ranges, withdrawn="2026-01-01T00:00:00Z")
    osv.add("PYSEC-2", "torch", [("0", None)], severity=CRITICAL)
    osv.add("PYSEC-3", "tables", [("0", "3.10")])
    osv.add("MAL-1", "requests", [("0", None)])
    osv.busy = 2

    report = upstream.envkit("audit", "--json", code=1).json
    rows = [
        (f["id"], f["severity"], f["fixed"], f["needed_by"], [t["remedy"] for t in f["targets"]])
        for f in report["findings"]
    ]
    assert rows == [
        ("MAL-1", "malware", None, ["app"], ["remove"] * 2),
        ("PYSEC-2", "critical", None, ["torch"], ["no-fix"] * 2),
        ("GHSA-a", "medium", "2.8.0", ["torch"], ["pinned"] * 2),
        ("PYSEC-3", "unknown", "3.10", ["pytables"], ["not-available"] * 2),
    ]
    assert report["findings"][2]["aliases"] == ["CVE-1", "PYSEC-1"]
    said = upstream.envkit("audit", code=1).out
    assert "Loading runs [2Jcode." in said
    assert "PyPI does not have: hdf5, python" in said


def test_each_offered_fix_works(upstream, osv):
    upstream.conda.add("tool", "1", ["python"])
    for name in ("plain", "young", "held"):
        upstream.pypi.add(Wheel(name, "1"))
    upstream.pypi.add(Wheel("holder", "1", ["held<2"]))
    for version in ("1", "2", "3"):
        upstream.pypi.add(Wheel("bad", version))
    lines = (["plain", "young", "holder", "bad"], ["python=3.12", "tool"])
    settings = {"targets": ["m1"], "exclude-newer": "7d"}
    upstream.manifest(*lines, **settings)
    upstream.envkit("lock")
    upstream.conda.add("tool", "2", ["python"])
    for name in ("plain", "held", "holder"):
        upstream.pypi.add(Wheel(name, "2"))
    upstream.pypi.add(Wheel("young", "2"), uploaded=datetime.now(UTC).date().isoformat())
    for name in ("plain", "young", "held", "tool"):
        osv.add(f"GHSA-{name}", name, [("0", "2")])
    upstream.pypi.add(Wheel("plain", "3"))
    osv.add("MAL-2", "plain", versions=["3"])
    osv.add("MAL-1", "bad", versions=["2", "3"])

    remedies = [f["targets"][0] for f in upstream.envkit("audit", "--json", code=1).json["findings"]]
    assert [r["remedy"] for r in remedies] == [
        "update",
        "held-by-dependents",
        "update",
        "update",
        "cooling-down",
    ]
    for remedy in remedies:
        for line in re.findall(r"`([\w-]+: \[.*?\])`", remedy["advice"]):
            for key, entries in yaml.safe_load(line).items():
                settings.setdefault(key, []).extend(entries)
        upstream.manifest(*lines, **settings)
        upstream.envkit(*re.search(r"`envkit (lock.*?)`", remedy["advice"])[1].split())
    assert "m1: no finding in 6 checked packages" in upstream.envkit("audit").out


def test_the_remedy_goes_by_what_osv_says_of_the_other_releases(upstream, osv):
    for name in ("pinned", "only", "bounded", "again", "source"):
        upstream.pypi.add(Wheel(name, "1"))
    upstream.pypi.add(Wheel("top", "1", ["pinned==1", "only"]))
    upstream.manifest(["top", "bounded", "again", "source"], targets=["m1"])
    upstream.envkit("lock")
    for name, version in (("pinned", "2"), ("bounded", "2"), ("again", "2"), ("again", "3")):
        upstream.pypi.add(Wheel(name, version))
    upstream.pypi.add_file("source", "source-2.tar.gz", b"")
    for name in ("pinned", "only", "bounded"):
        osv.add(f"MAL-{name}", name, versions=["1"])
    osv.add("GHSA-again", "again", [("0", "2"), ("3", None)])
    osv.add("GHSA-source", "source", [("0", "2")])
    found = {f["name"]: f["targets"][0] for f in upstream.envkit("audit", "--json", code=1).json["findings"]}
    assert {name: each["remedy"] for name, each in found.items()} == {
        **{"pinned": "held-by-dependents", "only": "remove", "bounded": "update"},
        **{"again": "update", "source": "source-only"},
    }
    assert "constraints: [again<3]" in found["again"]["advice"]


def test_an_index_that_replaces_pypi_is_no_pass(upstream, osv):
    with SimpleIndex() as own:
        own.add(Wheel("requests"))
        upstream.manifest([f"--index-url {own.url}", "requests"], targets=["m1"])
        upstream.envkit("lock")
        assert "name it in ENVKIT_PYPI_INDEX" in upstream.envkit("audit", code=1).err


def test_a_fix_that_an_update_would_not_get_is_not_offered(upstream, osv):
    upstream.conda.add("tool", "1", ["python"])
    upstream.conda.add("tool", "2", ["python >=3.13"])
    upstream.pypi.add(Wheel("requests", "2.34.0"), uploaded="2026-09-01")
    upstream.manifest(["requests"], ["python=3.12", "tool"], targets=["m1"])
    upstream.envkit("lock", "--exclude-newer", "2026-06-01")
    osv.add("GHSA-a", "requests", [("0", "2.34.0")])
    osv.add("GHSA-b", "tool", [("0", "2")])
    findings = upstream.envkit("audit", "--json", code=1).json["findings"]
    assert [each["targets"][0]["remedy"] for each in findings] == ["after-stored-day", "not-available"]
    upstream.envkit("lock", "--update")
    assert upstream.versions("m1")["requests"] == "2.34.0"


def test_private_and_local_names_reach_neither_osv_nor_pypi(upstream, osv):
    upstream.torch.add_nightly("2026-12-20")
    upstream.conda.add("lab-tool", "1", ["python"], channel="lab")
    Wheel("lab-local").save(upstream.envkit.folder)
    with SimpleIndex() as own:
        own.add(Wheel("lab-core", "1", ["requests"]))
        by_url = upstream.pypi.put("/elsewhere/lab_file-1.0-py3-none-any.whl", Wheel("lab-file").content)
        pip = [
            f"--extra-index-url {own.url}",
            "lab-core",
            "torch",
            by_url,
            f"./{Wheel('lab-local').filename}",
        ]
        upstream.manifest(pip, ["python=3.12", "lab::lab-tool"], targets=["m1-nightly"])
        upstream.envkit("lock")
        (target,) = upstream.envkit("audit", "--json").json["targets"]
    assert {name for name, _ in osv.queries} == {"pip", "requests"}
    assert not upstream.pypi.asked("/simple/lab")
    assert {each["name"]: each["why"] for each in target["unchecked"]} == {
        **{"lab-core": "private", "lab-tool": "private", "lab-local": "local", "lab-file": "url"},
        **{"torch": "nightly", "python": "not-on-pypi"},
    }


def test_a_name_that_a_fallback_index_also_has_is_still_checked(upstream, osv):
    with SimpleIndex() as own:
        own.add(Wheel("requests", "1"))
        own.add(Wheel("lab-core"))
        upstream.manifest(["requests", "lab-core"], targets=["m1"], **{"fallback-indexes": [own.url]})
        upstream.envkit("lock")
        upstream.envkit("audit")
    assert {name for name, _ in osv.queries} == {"pip", "requests"}


def test_a_finding_is_ignored_by_any_of_its_ids_but_only_with_a_reason(upstream, osv):
    upstream.manifest(["requests"], targets=["m1"])
    upstream.envkit("lock")
    upstream.pypi.add(Wheel("requests", "2.33.0"), yanked="too slow")
    osv.add("GHSA-a", "requests", [("0", None)], aliases=["CVE-1"])
    upstream.manifest(
        ["requests"], targets=["m1"], audit={"ignore": {"cve-1": "no proxy here", "CVE-2": "old"}}
    )
    said = upstream.envkit("audit").text
    assert "Ignored: GHSA-a in requests 2.33.0: no proxy here" in said
    assert "no lock has CVE-2" in said
    assert "requests 2.33.0 is yanked: too slow" in said
    for ignore in (["CVE-1"], {"CVE-1": None}, {"CVE-1": " "}):
        upstream.manifest(["requests"], targets=["m1"], audit={"ignore": ignore})
        assert "a reason" in upstream.envkit("audit", code=2).err


def test_what_could_not_be_asked_is_no_pass(upstream, osv):
    upstream.manifest(["requests"], targets=["m1"])
    upstream.envkit("lock", "--target", "m1")
    upstream.envkit("audit", "--target", "m1")
    upstream.manifest(["requests"], targets=["m1", "linux-cpu"])
    assert "the lock of linux-cpu is missing" in upstream.envkit("audit", code=1).err
    endless = b'{"results": [{"next_page_token": "a"}, {"next_page_token": "a"}]}'
    for body in (b"<html>Sign in</html>", b"{}", b'{"results": [{}]}', endless):
        osv.hook = lambda request, body=body: Response(body=body)
        assert "did not answer as OSV does" in upstream.envkit("audit", "--target", "m1", code=1).err
    osv.stop()
    assert "ENVKIT_OSV_URL" in upstream.envkit("audit", "--target", "m1", code=1).err


def test_more_releases_than_one_batch_holds(monkeypatch):
    releases = [PypiRelease(f"p{number}", "1") for number in range(1500)]
    with Osv() as osv:
        monkeypatch.setenv("ENVKIT_OSV_URL", osv.url)
        for number in range(5):
            osv.add(f"GHSA-{number}", "p999", [("0", None)])
        found = records_of(Session(Defaults(str, str)), releases)
    assert {release.name: len(records) for release, records in found.items() if records} == {"p999": 5}
    assert set(osv.queries) == set(releases)
