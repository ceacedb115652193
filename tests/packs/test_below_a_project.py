"""A pack that is installed in a folder below another project leaves that project alone."""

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
