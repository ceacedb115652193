import pytest
from support.small_project import SmallProject


@pytest.fixture
def small(request, tmp_path, shared_dir):
    """With a manifest that asks for version 1, and nothing locked or installed."""
    real_python = bool(request.node.get_closest_marker("real_python"))
    with SmallProject(tmp_path, shared_dir, real_python) as project:
        project.ask_for_next()
        yield project


@pytest.fixture
def working(small):
    """With version 1 installed."""
    small("create")
    return small


@pytest.fixture(scope="module")
def _lasting(tmp_path_factory, shared_dir):
    with SmallProject(tmp_path_factory.mktemp("lasting"), shared_dir) as project:
        project.upgrade()
        yield project


@pytest.fixture
def lasting(_lasting):
    """A working project that a module's tests hand on to each other, each leaving it up to date."""
    yield _lasting
    _lasting.pypi.hook = _lasting.channel.hook = lambda request: None
