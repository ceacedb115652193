"""Options that several commands share.

`envkit --help` imports this module, so what is slow to import is imported inside the functions.
"""

from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import click

from envkit.errors import EnvkitError, InputError
from envkit.manifest.cooldown import duration_in

if TYPE_CHECKING:
    from envkit.install.runtime import Runtime
    from envkit.net.session import Session
    from envkit.workspace.project import Project

F = TypeVar("F", bound=Callable[..., Any])
VERBOSE, OFFLINE = "verbose", "offline"
_COMMON = {
    OFFLINE: "Use the cache alone.",
    VERBOSE: "Show how a lock was found, and the traceback of an error.",
}


class CommandWithProgram(click.Command):
    """A command whose `words` are a task or a program. It is also given `is_program`."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """Parse as usual, and note whether the command follows `--`, which click would drop."""
        typed = list(args)
        rest = super().parse_args(context, args)
        own = typed[: len(typed) - len(context.params.get("words") or ())]
        context.params["is_program"] = own[-1:] == ["--"]
        return rest


def _remember(context: click.Context, parameter: click.Parameter, value: bool) -> None:
    """Note a common flag for `is_given`."""
    if value and parameter.name:
        context.meta[parameter.name] = True


def is_given(flag: str) -> bool:
    """Return whether --verbose or --offline stands anywhere on the command line."""
    context = click.get_current_context(silent=True)
    return context is not None and flag in context.meta


def session(project: "Project | None", offline: bool = False) -> "Session":
    """Open the cache and the network for this command, with the logins in the project's URLs."""
    from envkit.backends.defaults import open_session

    return open_session(offline or is_given(OFFLINE), project.manifest.urls() if project else ())


def add_common(command: click.Command) -> None:
    """Give the command and its subcommands --offline and --verbose, unless they have them already."""
    for name, text in _COMMON.items():
        if not any(parameter.name == name for parameter in command.params):
            click.option(f"--{name}", is_flag=True, expose_value=False, callback=_remember, help=text)(
                command
            )
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_common(subcommand)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Return one decorator that adds all these options, in this order."""

    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def complete_target(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Return the declared and built-in targets that start with the typed text."""
    from envkit.targets.target import BUILT_IN
    from envkit.workspace.project import Project

    try:
        declared = list(Project.find(context.params.get("file")).manifest.targets)
    except EnvkitError:
        declared = []
    built_in = [name + suffix for suffix in ("", "-nightly", "-rc") for name in BUILT_IN]
    return [name for name in dict.fromkeys(declared + built_in) if name.startswith(typed)]


def target_option(name: Literal["target", "targets"], text: str) -> Callable[[F], F]:
    """Return --target with this help text. Under the name `targets`, it may be repeated."""
    many = name == "targets"
    return click.option(
        "--target", "-t", name, metavar="NAME", multiple=many, shell_complete=complete_target, help=text
    )


file = click.option(
    "--file",
    "-f",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The manifest. Default: the nearest environment.yml or pyproject.toml, in this folder or above.",
)
target = target_option("target", "The target. Default: ENVKIT_TARGET, then the one last installed here.")
locked_target = target_option(
    "target", "The target. Default: the one that `run` uses, else the first locked."
)
targets = target_option("targets", "A target; may be repeated. Default: all that are declared or locked.")
every_target = click.option(
    "--all", "every_target", is_flag=True, help="Each declared or locked target that this machine can run."
)
python = click.option("--python", metavar="PATH", help="Any environment's Python, in place of a target.")
image = click.option(
    "--image",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Use the environment in this file from `envkit image`, in place of an installed one.",
)
relax = click.option("--relax", is_flag=True, help="Loosen only the pins that cannot be met, and list each.")
no_verify = click.option("--no-verify", is_flag=True, help="Skip the proof, and the GPU and driver checks.")
no_group = click.option(
    "--no-group", "left_out", metavar="NAME", multiple=True, help="Leave this group out; may be repeated."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def day(text: str) -> str:
    """Parse an option's value as a date, and return it in ISO form."""
    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise ValueError(f"'{text}' is not a date. Write it as 2026-12-20.") from None


def _day_or_duration(text: str) -> str:
    try:
        return duration_in(text) or day(text)
    except ValueError:
        raise ValueError(f"'{text}' is not a date or a duration. Write it as 2026-12-20 or 7d.") from None


def refuse_clash(given: Mapping[str, object]) -> None:
    """Fail if more than one of these flags has a value."""
    flags = [flag for flag, value in given.items() if value]
    if len(flags) > 1:
        raise InputError(f"{flags[0]} does not go with {flags[1]}", hint="Pass one of them.")


def refuse_with_any(flag: str, value: object, others: Mapping[str, object]) -> None:
    """Fail if the flag has a value, and so has any of the others. Those may go with each other."""
    for other, its_value in others.items():
        refuse_clash({flag: value, other: its_value})


def refuse_repeats(command: click.Command, parent: click.Context, words: list[str]) -> None:
    """Refuse an option that names one thing but is given twice. click would drop the first in silence.

    A number may be repeated, so that a script can override its own default.
    """
    context = click.Context(command, parent, **command.context_settings)
    try:
        _, rest, given = command.make_parser(context).parse_args(list(words))
    except click.UsageError:
        return  # the real parse reports it, with the command's usage
    for option in given:
        if not isinstance(option, click.Option) or option.is_flag or option.multiple:
            continue
        is_number = isinstance(option.type, click.types.IntParamType | click.types.FloatParamType)
        if given.count(option) > 1 and not is_number:
            raise InputError(
                f"{option.opts[0]} is given {given.count(option)} times",
                "This command takes only one.",
                "Run the command once for each.",
            )
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(context, rest[0])):
        refuse_repeats(subcommand, context, rest[1:])


def solving(command: F) -> F:
    """Add the options that shape a solve and are stored in the lock."""
    nightly = click.option("--nightly", metavar="DATE", type=day, help="Take torch's nightly of this day.")
    text = "Take nothing published after this day, or younger than this, as 7d."
    exclude_newer = click.option("--exclude-newer", metavar="DATE|AGE", type=_day_or_duration, help=text)
    return relax(nightly(exclude_newer(command)))


def chosen_runtime(file: Path | None, target: str | None, python: str | None) -> "Runtime":
    """Return the environment that --python or --target names, else the one last installed here."""
    refuse_clash({"--python": python, "--target": target})
    if python:
        from envkit.install.runtime import runtime_of_python

        return runtime_of_python(python)
    from envkit.workspace.project import Project

    return Project.find(file).installed(target).runtime()
