"""Print the commands and options of the envkit that this Python holds, one to a line."""

import click

from envkit.cli.main import envkit


def options_of(command, context):
    """Return each command, each spelling of its options with whether it takes a value, and each choice."""
    found = {context.command_path}
    for option in command.get_params(context):
        if isinstance(option, click.Option):
            value = "" if option.is_flag else " VALUE"
            found |= {f"{context.command_path} {flag}{value}" for flag in option.opts + option.secondary_opts}
            choices = getattr(option.type, "choices", ())
            found |= {f"{context.command_path} {option.opts[0]}={choice}" for choice in choices}
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        child = command.get_command(context, name)
        found |= options_of(child, click.Context(child, context, name))
    return found


if __name__ == "__main__":
    top = click.Context(envkit, info_name="envkit", **envkit.context_settings)
    print(*sorted(options_of(envkit, top)), sep="\n")
