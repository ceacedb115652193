import pytest
from support.upstream import Upstream


@pytest.fixture
def upstream(tmp_path):
    with Upstream(tmp_path) as stand_ins:
        yield stand_ins
