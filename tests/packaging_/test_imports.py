"""Most tests fork from a process that has imported all of envkit, which would hide a cycle of imports."""

import sys

from packaging_.distribution import run

from envkit.cli.main import COMMANDS

EACH_COMMAND_FIRST = """
import sys
for command in sys.argv[1:]:
    for name in [name for name in sys.modules if name.partition(".")[0] == "envkit"]:
        del sys.modules[name]
    from envkit.cli.main import envkit
    envkit.main([command, "--help"], "envkit", standalone_mode=False)
"""


def test_each_command_imports_when_it_is_the_first():
    shown = run(sys.executable, "-c", EACH_COMMAND_FIRST, *COMMANDS).stdout
    assert [line.split()[2] for line in shown.splitlines() if line.startswith("Usage: ")] == list(COMMANDS)
