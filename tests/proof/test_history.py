"""A kept proof counts only for the lock, checks, device and host that it covered."""

import json

import pytest

from envkit.lock.model import Lock
from envkit.proof.history import ProofKey, covering_proof, keep, last_proof
from envkit.proof.imports import Imports
from envkit.targets.target import built_in


def key_of(scripts=(), imports=None):
    return ProofKey.of(Lock(built_in("linux-cpu"), ()), scripts, imports or Imports())._replace(lock="abc")


def report(outcome="proved"):
    texts = {"lock_digest": "abc", "outcome": outcome, "summary": outcome, "when": "2026-12-25"}
    return {"format": 1, "proved": outcome == "proved", **texts}


@pytest.mark.parametrize(
    "change", [{"lock": "other"}, {"checks": ("training", "more")}, {"device": "cpu"}, {"host": "node-2"}]
)
def test_a_proof_covers_nothing_else(tmp_path, change):
    key = ProofKey.here("abc")
    keep(tmp_path, key, report())
    assert covering_proof(tmp_path, key).is_final
    assert covering_proof(tmp_path, key._replace(**change)) is None


def test_a_script_counts_by_its_content(tmp_path):
    script = tmp_path / "check.py"
    script.write_text("pass")
    keep(tmp_path, key_of([script]), report())
    assert covering_proof(tmp_path, key_of([script]))
    assert covering_proof(tmp_path, ProofKey.here("abc"))
    script.write_text("assert False")
    assert covering_proof(tmp_path, key_of([script])) is None
    script.unlink()
    assert covering_proof(tmp_path, key_of([script])) is None


@pytest.mark.parametrize("changed", [Imports(), Imports(("lab",), ("gui",)), Imports(also=("gui",))])
def test_a_proof_covers_only_its_imports(tmp_path, changed):
    keep(tmp_path, key_of(imports=Imports(skip=("gui",))), report())
    assert covering_proof(tmp_path, key_of(imports=Imports(skip=("gui",), root=tmp_path)))
    assert covering_proof(tmp_path, key_of(imports=changed)) is None


def test_a_proof_of_training_alone_no_longer_counts(tmp_path):
    keep(tmp_path, ProofKey.here("abc")._replace(checks=("training",)), report())
    assert covering_proof(tmp_path, ProofKey.here("abc")) is None


def test_hosts_that_share_an_environment_keep_their_own_proofs(tmp_path):
    outcomes = {"gpu-1": "proved", "gpu-2": "failed", "login": "device-absent"}
    keys = {host: ProofKey.here("abc")._replace(host=host) for host in outcomes}
    for host, key in keys.items():
        keep(tmp_path, key, report(outcomes[host]))
    assert {host: covering_proof(tmp_path, key).outcome for host, key in keys.items()} == outcomes


def test_a_report_with_no_key_is_shown_but_covers_nothing(tmp_path):
    path, text = tmp_path / "report.json", json.dumps(report())
    path.write_text(text)
    assert last_proof(tmp_path, "abc").proved
    assert covering_proof(tmp_path, ProofKey.here("abc")) is None
    assert (list(tmp_path.rglob("*.json")), path.read_text()) == ([path], text)


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 1, "key": {"lock": "abc"}}'])
def test_a_damaged_proof_covers_nothing(tmp_path, text):
    key = ProofKey.here("abc")
    keep(tmp_path, key, report())
    (path,) = (tmp_path / "proofs").iterdir()
    path.write_text(text)
    assert covering_proof(tmp_path, key) is None
