"""A proof counts only for the lock, checks, device and host that it covered."""

import json
import shutil

import pytest

PASSING, FAILING = "print('fine')\n", "raise SystemExit('the check failed')\n"


def status(project):
    return project("status", "--json").json["targets"][0]


def add_check(project, text):
    project.write(text, "check.py")
    project.write((project.folder / "environment.yml").read_text() + "  verify: check.py\n")


def test_a_check_that_is_added_or_edited_runs(working):
    prefix = working.link.resolve()
    assert working("create").out == working.up_to_date + "\n"
    add_check(working, FAILING)
    assert status(working)["proof_applies"] is False
    for _ in range(2):
        assert "the check failed" in working("create", code=1).text

    working.write(PASSING, "check.py")
    assert "check.py" in working("create").out
    assert working("create").out == working.up_to_date + "\n"
    assert status(working)["proof_applies"] is True

    working.write(FAILING, "check.py")
    assert "the check failed" in working("create", code=1).text
    assert working.link.resolve() == prefix


@pytest.mark.parametrize("origin", ["another host", "a release that kept only the report"])
def test_a_proof_from_elsewhere_is_shown_and_made_again_without_reinstalling(working, origin):
    proofs = working.link / "conda-meta" / "envkit" / "proofs"
    if origin == "another host":
        (path,) = proofs.iterdir()
        record = json.loads(path.read_text())
        record["key"]["host"] += "-other"
        path.write_text(json.dumps(record))
    else:
        shutil.rmtree(proofs)
    before = status(working)
    assert (before["proof"]["outcome"], before["proof_applies"]) == ("no-torch", False)
    assert "not for this host" in working("status").out
    again = working("create", "--json").json
    assert (again["installed"], again["report"]["outcome"]) == (False, "no-torch")
    assert working("create", "--json").json["report"] is None


def test_a_quick_proof_never_replaces_a_failed_thorough_one(working):
    (path,) = (working.link / "conda-meta" / "envkit" / "proofs").iterdir()

    def fail_a_full_proof():
        record = json.loads(path.read_text())
        record["report"] |= {
            "outcome": "failed",
            "full": True,
            "checks": [{"name": "ddp", "status": "failed"}],
        }
        path.write_text(json.dumps(record))

    fail_a_full_proof()
    result = working("create", "--json")
    assert "failed ddp under --full" in result.err
    assert result.json["report"]["full"]
    assert not working("verify", "--json").json["full"]
    fail_a_full_proof()
    assert working("verify", "--json").json["full"]
    fail_a_full_proof()
    for result in (working.upgrade(), working("create", "--repair"), working("status")):
        assert "Not fully proved" in result.out and "failed ddp" in result.out
    working.upgrade("--no-verify")
    assert working("create", "--json").json["report"]["full"]
    assert "Not fully proved" not in working("status").out


def test_a_junit_report_replaces_only_an_earlier_one(working):
    for _ in range(2):
        working("verify", "--junit", "report.xml")
    script = working.write(PASSING, "train.py")
    working("verify", "--junit", "train.py", code=2)
    assert script.read_text() == PASSING


def test_rollback_says_whether_a_proof_covers_what_it_restores(working):
    working.upgrade()
    assert working("rollback", "--json").json["proved"] is True
    add_check(working, PASSING)
    assert "No proof covers it" in working("rollback").err
    working.write("dependencies: [unclosed")
    assert working("rollback", "--json").json["proved"] is False
    assert working.running_version() == 1
