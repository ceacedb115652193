import pytest
from support.small_project import SmallProject


@pytest.fixture
def small(tmp_path, shared_dir):
    with SmallProject(tmp_path, shared_dir) as project:
        yield project
