"""Rewrite the commands in docs/reference.md from their --help. With --check, exit 1 if they differ."""

import sys
from pathlib import Path

import click

from envkit.cli import options
from envkit.cli.main import envkit

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MARK = "<!-- The rest is written by scripts/write_reference.py. -->\n"
ON_EVERY_COMMAND = ("help", "offline", "verbose")
WIDTH = {"terminal_width": 110, "max_content_width": 110}


@click.command()
@options.file
@options.target
@options.as_json
def shared():
    """Holds the options that the page describes once, and then only names under each command."""


def shared_section():
    context = click.Context(shared, **WIDTH)
    formatter = context.make_formatter()
    formatter.write_dl([option.get_help_record(context) for option in shared.params])
    return f"\n## Shared options\n\n```text\n{formatter.getvalue()}```\n"


def sections(group, parent):
    """Yield a section for each command of the group, and for their subcommands."""
    shared_texts = {option.help for option in shared.params}
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name, **WIDTH)
        listed = [each for each in command.params if each.name not in ON_EVERY_COMMAND]
        named = [each for each in listed if getattr(each, "help", None) in shared_texts]
        command.params = [each for each in listed if each not in named]
        command.add_help_option = False
        also = f"\n\nShared options: {', '.join(each.opts[0] for each in named)}" if named else ""
        yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}{also}\n```\n"
        if isinstance(command, click.Group):
            yield from sections(command, context)


old = PAGE.read_text("utf-8")
commands = sections(envkit, click.Context(envkit, info_name="envkit"))
new = old.partition(MARK)[0] + MARK + shared_section() + "".join(commands)
if "--check" not in sys.argv:
    PAGE.write_text(new, "utf-8")
elif new != old:
    sys.exit("docs/reference.md is out of date: run python scripts/write_reference.py")
