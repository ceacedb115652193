import pytest
from support.small_project import SmallProject
from support.upstream import Upstream


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path) as stand_ins:
        yield stand_ins


@pytest.fixture
def small(tmp_path, shared_dir):
    with SmallProject(tmp_path, shared_dir) as project:
        yield project
