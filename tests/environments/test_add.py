"""add and remove change the manifest, the lock and the environment together, or none of them."""

import signal
import time

from support.small_project import SmallProject
from support.system import IS_WINDOWS
from support.wheels import Wheel


def test_all_or_nothing(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        project.upgrade()
        manifest, mark = project.folder / "environment.yml", tmp_path / "importing"
        waits = f"import time\nopen({str(mark)!r}, 'w').close()\ntime.sleep(600)\n"
        for name, code in (("good", ""), ("broken", "raise RuntimeError('no')\n"), ("slow", waits)):
            project.pypi.add(Wheel(name, files={f"{name}/__init__.py": code}))

        def state():
            return manifest.read_bytes(), project.lock_path.read_bytes(), project.link.resolve()

        before = state()
        assert "are as they were" in project("add", "broken", code=1).err
        assert state() == before

        adding = project.start("add", "slow")
        while not mark.exists() and adding.poll() is None:
            time.sleep(0.05)
        adding.send_signal(signal.SIGTERM if IS_WINDOWS else signal.SIGINT)
        adding.communicate()
        assert (adding.returncode, state()) == (1 if IS_WINDOWS else 130, before)

        assert project("add", "good", "--json").json["environment"]["installed"]
        project("run", "--", "python", "-c", "import good")
        assert "up to date" in project("create").out
        project("remove", "good")
        assert state()[:2] == before[:2]
        project("run", "--", "python", "-c", "import good", code=1)
