import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.images import write_base
from support.small_project import SmallProject
from support.system import SUBDIR
from support.tools import conda_tool

from envkit import cache_layout

collect_ignore_glob = [] if SUBDIR == "linux-64" else ["test_*.py"]
_GET_TOOLS = """
import os
from envkit.backends.defaults import open_session
from envkit.image import tools
from envkit.targets.target import built_in

for tool in (("squashfs-tools", "4.7"), ("squashfuse", "0.6"), ("crane", "0.21")):
    print(tools.installed(open_session(), built_in("linux-cpu"), *tool), flush=True)
os._exit(0)
"""


@pytest.fixture(scope="session")
def tools(shared_dir):
    """The prefixes of the real programs, which the small projects' channels lack."""
    environ = os.environ | {"ENVKIT_CACHE_DIR": str(shared_dir / "cache")}
    return subprocess.check_output([sys.executable, "-c", _GET_TOOLS], env=environ, text=True).splitlines()


@pytest.fixture(scope="session")
def new_project(shared_dir, tmp_path_factory, tools):
    def make(**options):
        project = SmallProject(tmp_path_factory.mktemp("image"), shared_dir, **options)
        (project.cache / cache_layout.TOOLS).mkdir()
        for prefix in tools:
            (project.cache / cache_layout.TOOLS / Path(prefix).name).symlink_to(prefix)
        project.ask_for_next()
        return project

    return make


@pytest.fixture
def small(new_project):
    with new_project() as project:
        yield project


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    return write_base(tmp_path_factory.mktemp("base") / "oci")


@pytest.fixture
def registry(tools):
    """The address of a real registry on loopback."""
    command = [f"{tools[2]}/bin/crane", "registry", "serve", "--address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r"port (\d+)", server.stderr.readline())[1]
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()


@pytest.fixture(scope="session")
def apptainer(shared_dir):
    """The variables with which envkit finds Apptainer, and it runs with no privilege."""
    folder = Path(conda_tool(shared_dir, "apptainer")).parent
    return {"PATH": f"{os.environ['PATH']}:{folder}", "APPTAINER_USERNS": "1"}
