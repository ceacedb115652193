import pytest
import yaml
from packaging_.distribution import commit_all, git, installers, release, run


@pytest.mark.exhaustive
def test_pre_commit_stops_a_stale_lock(upstream, shared_dir, envkit, tmp_path):
    repository = release(shared_dir)[0]
    project = upstream.envkit
    hook = {"repo": str(repository), "rev": git(repository, "rev-parse", "HEAD")}
    project.write(
        yaml.dump({"repos": [hook | {"hooks": [{"id": "envkit-lock-check"}]}]}), ".pre-commit-config.yaml"
    )
    upstream.manifest(pip=["-r requirements.txt"], targets=["m1"])
    project.write("numpy\n", "requirements.txt")
    project("lock")
    commit_all(project.folder)

    def pre_commit(code):
        env = envkit.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks"), "PIP_COMPILE": "0"}
        return run(installers(shared_dir), "-m", "pre_commit", "run", cwd=project.folder, env=env, code=code)

    assert "Passed" in pre_commit(0).stdout
    project.write("numpy\nrequests\n", "requirements.txt")
    git(project.folder, "add", "--all")
    assert "requests was added" in pre_commit(1).stdout
