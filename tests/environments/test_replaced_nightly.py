"""A nightly that was published again under its name."""

import re
import shutil

from support.system import TARGET, WHEEL_PLATFORM
from support.torch_index import TorchIndex


def test_the_error_gives_the_command_that_takes_the_new_file(small):
    small.write("dependencies: [python=3.12, {pip: [torch]}]\n")
    with TorchIndex() as index:
        small.environ |= index.environ

        def publish(text):
            files = {"torch/__init__.py": f"print({text!r})"}
            built_for = {"platforms": [WHEEL_PLATFORM], "pythons": ["3.12"]}
            index.add_nightly("2026-12-20", companions=False, files=files, **built_for)

        publish("first")
        small("lock", "-t", f"{TARGET}-nightly")
        for wheel in small.cache.glob("files/*/torch-*.whl"):
            shutil.rmtree(wheel.parent)
        publish("second")
        create = ("create", "-t", f"{TARGET}-nightly", "--no-verify")
        error = small(*create, code=1).err
        assert "published under the same name" in error
        small(*re.search(r"`envkit (lock .*?)`", error)[1].split())
        small(*create)
    assert small("run", "python", "-c", "import torch").out == "second\n"
