"""Rewrite the commands in docs/reference.md from their --help. With --check, exit 1 if they differ."""

import sys
from pathlib import Path

import click

from envkit.cli.main import envkit

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MARK = "<!-- The rest is written by scripts/write_reference.py. -->\n"
COMMON = ("help", "offline", "verbose")


def sections(group, parent):
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name, terminal_width=110, max_content_width=110)
        command.params = [parameter for parameter in command.params if parameter.name not in COMMON]
        command.add_help_option = False
        yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
        if isinstance(command, click.Group):
            yield from sections(command, context)


old = PAGE.read_text("utf-8")
new = old.partition(MARK)[0] + MARK + "".join(sections(envkit, click.Context(envkit, info_name="envkit")))
if "--check" not in sys.argv:
    PAGE.write_text(new, "utf-8")
elif new != old:
    sys.exit("docs/reference.md is out of date: run python scripts/write_reference.py")
