import pytest

from envkit.backends.defaults import open_session
from envkit.commands.run.past import past_lock
from envkit.lock.model import Lock, Package
from envkit.lock.writer import write_lock
from envkit.targets.target import built_in
from envkit.workspace.project import Project

GROUPS = [f"g{number}" for number in range(14)]


@pytest.mark.parametrize("left_out", [GROUPS[:1], GROUPS[3:5], GROUPS[1:], GROUPS[:-2], GROUPS])
def test_among_many_groups_a_digest_is_found_that_leaves_out_or_keeps_a_few(tmp_path, monkeypatch, left_out):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "cache"))
    packages = tuple(
        Package("pip", name, "1", f"https://index.invalid/{name}-1-py3-none-any.whl", "0" * 64)
        for name in ("base", *GROUPS)
    )
    lock = Lock(built_in("linux-cpu"), packages, groups={name: (f"pip:{name}",) for name in GROUPS})
    (tmp_path / "environment.yml").write_text("dependencies: [python]\n")
    project = Project(tmp_path / "environment.yml")
    write_lock(project.lock_path("linux-cpu"), lock)

    found, _ = past_lock(project, open_session(offline=True), lock.without(left_out).digest, None)

    assert set(found.left_out) == set(left_out)
