"""Which project a pack is installed into, and which checks prove it."""

from support.small_project import SmallProject
from support.system import TARGET


def test_only_a_projects_own_pack_is_installed_from_its_subfolder(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        project.upgrade()
        project("pack", "--output", tmp_path / "other.tar")
        project.upgrade()
        project("pack", "--output", tmp_path / "own.tar")
        below, before = project.folder / "below", project.link.resolve()
        below.mkdir()

        project("create", "--from-pack", tmp_path / "own.tar", cwd=below)
        assert not any(below.iterdir())

        project("create", "--from-pack", tmp_path / "other.tar", cwd=below)
        assert (below / ".envkit" / TARGET).exists()
        assert project("run", "demo", cwd=below).out == "1\n"
        assert project.link.resolve() == before


def test_a_packs_own_checks_run_in_an_empty_folder(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        project.write("raise SystemExit('a bad machine')", "check.py")
        project.ask_for_next(tail="  verify: check.py\n")
        project("pack", "--output", tmp_path / "own.tar")
        (tmp_path / "empty").mkdir()
        result = project("create", "--from-pack", tmp_path / "own.tar", cwd=tmp_path / "empty", code=1)
        assert "a bad machine" in result.text
