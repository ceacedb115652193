"""Find where the commands of a shell script end, and which of its arguments it uses.

`shlex` cannot do this: it gives no positions, and takes a `#` inside a word for a comment.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
      (?P<space>     [ \t]+ | \\\n )
    | (?P<comment>   \#[^\n]* )
    | (?P<heredoc>   <<-?[ \t]*(?P<quote>['"\\]?)(?P<delimiter>[\w.-]+)['"]? )
    | (?P<operator>  && | \|\| | ;; | \|& | [|;\n()] | &(?!>) )
    | (?P<word>      (?: '[^']*' | "(?:\\.|[^"\\])*" | `[^`]*` | \\. | \$\{[^}]*\} | [<>]&
                       | \$\( (?: [^()] | \( (?: [^()] | \([^()]*\) )* \) )* \)
                       | (?!<<)[^\s|&;()] )+ | . )
    """,
    re.VERBOSE | re.DOTALL,
)
# Skips what the shell does not expand: an escaped character, and single quotes outside double ones.
_ARGUMENT = re.compile(r"""\\.|'[^']*'|(?P<quoted>"(?:\\.|[^"\\])*")|\$(?P<name>[@*1-9]|\{(?:[@*]|\d+))""")
_ARGUMENT_IN_QUOTES = re.compile(r"\\.|\$(?P<name>[@*1-9]|\{(?:[@*]|\d+))")
_OPENING = ("if", "for", "while", "until", "case", "{")
_CLOSING = ("fi", "done", "esac", "}")
_FOLLOWED_BY_A_COMMAND = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
_FUNCTION = re.compile(r"\w+ *\( *\)")
ALL_ARGUMENTS = 0


class _Token(NamedTuple):
    kind: str
    """word, operator, or text for the body of a here-document in which variables are expanded."""
    text: str
    end: int


@dataclass
class SimpleCommand:
    program: str
    end: int
    """The position in the script just after its last word."""


@dataclass
class ShellStatement:
    """One line of a script, or one part between semicolons. A whole loop or `if` is one statement."""

    commands: list[SimpleCommand] = field(default_factory=list)
    operators: set[str] = field(default_factory=set)
    """Those that join its commands, outside any loop, `if` or brackets."""
    is_compound: bool = False
    start: int = 0
    end: int = 0


def statements_in(script: str) -> list[ShellStatement]:
    """Split a script into its top-level statements. The shell itself reports any error of syntax."""
    statements = [ShellStatement()]
    open_blocks: list[str] = []
    expects_command, previous = True, ""
    for token in _tokens(script):
        statement = statements[-1]
        if token.kind == "word":
            if not statement.commands:
                statement.start = token.end - len(token.text)
            if expects_command:
                _track_blocks(token.text, open_blocks)
                statement.commands.append(SimpleCommand(token.text, token.end))
            expects_command = expects_command and token.text in _FOLLOWED_BY_A_COMMAND
            statement.commands[-1].end = statement.end = token.end
        elif token.kind == "operator":
            if token.text == "\n" and previous in ("&&", "||", "|"):
                continue  # the statement goes on in the next line
            _track_blocks(token.text, open_blocks)
            expects_command = True
            if token.text == ")":
                statement.end = token.end
            if not open_blocks:
                statement.operators.add(token.text)
            if not open_blocks and token.text in ("\n", ";", "&"):
                statements.append(ShellStatement())
        statement.is_compound |= bool(open_blocks)
        previous = token.text
    return [statement for statement in statements if statement.commands]


def _track_blocks(text: str, open_blocks: list[str]) -> None:
    innermost = open_blocks[-1] if open_blocks else ""
    if innermost == "case" and text in ("(", ")"):
        return  # the brackets of a pattern need not be balanced
    if text in (*_OPENING, "("):
        open_blocks.append(text)
    elif text in (*_CLOSING, ")") and open_blocks:
        open_blocks.pop()


def arguments_used(script: str) -> set[int]:
    """Return the numbers of the script's own arguments that it reads, and ALL_ARGUMENTS for `$@` or `$*`.

    A function's body reads the function's arguments, and after `set --` the script's are gone.
    """
    names: list[str] = []
    statements = statements_in(script)
    for statement, following in zip_longest(statements, statements[1:]):
        text = script[statement.start : following.start if following else None]
        if not _FUNCTION.match(text):
            names += [name.removeprefix("{") for token in _tokens(text) for name in _arguments_in(token)]
        if text.startswith("set -- "):
            break
    shifts = any(command.program == "shift" for each in statements for command in each.commands)
    if "@" in names or "*" in names or (names and shifts):
        return {ALL_ARGUMENTS}
    return set(map(int, names))


def _arguments_in(token: _Token) -> Iterator[str]:
    pattern = _ARGUMENT_IN_QUOTES if token.kind == "text" else _ARGUMENT
    for found in pattern.finditer(token.text):
        if found["name"]:
            yield found["name"]
        elif found.groupdict().get("quoted"):
            yield from _arguments_in(token._replace(kind="text", text=found[0]))


def _tokens(script: str) -> Iterator[_Token]:
    """Yield the script's words and operators, without its spaces and comments."""
    position = 0
    heredocs: list[re.Match[str]] = []
    while found := _TOKEN.match(script, position):
        position = found.end()
        if found["heredoc"]:
            heredocs.append(found)
        if found["operator"]:
            yield _Token("operator", found[0], position)
        elif found["word"] or found["heredoc"]:
            yield _Token("word", found[0], position)
        while heredocs and found[0] == "\n":  # their bodies start on the next line
            heredoc = heredocs.pop(0)
            last_line = re.compile(rf"^\t*{re.escape(heredoc['delimiter'])}$|\Z", re.MULTILINE)
            body_end = next(last_line.finditer(script, position)).end()
            if not heredoc["quote"]:
                yield _Token("text", script[position:body_end], body_end)
            position = body_end
