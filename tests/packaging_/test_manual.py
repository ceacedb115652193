"""The manual's links lead somewhere, and its examples name real commands and options."""

import re
import shlex
from pathlib import Path

import click
import pytest

from envkit.cli.main import envkit

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_finds_its_file_and_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def examples(page):
    """Return the words after `envkit` in each command of the page's code, in blocks and in sentences."""
    blocks = re.findall(
        r"(?s)```(?:sh|bash|console|powershell|dockerfile)\n(.*?)```", page.read_text("utf-8")
    )
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    lines += [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    found = []
    for line in lines:
        code = re.sub(r"(^|\s)#.*", "", line)
        for command in re.findall(
            r"""(?:^|(?<=[\s(]))envkit (?!\S*/)((?:"[^"]*"|'[^']*'|[^|;&)"'])+)""", code
        ):
            found.append(shlex.split(command))
    return found


def mistake_in(words):
    """Return the first word that is not a command, option or choice where it stands."""
    command, context, words = envkit, click.Context(envkit, **envkit.context_settings), list(words)
    while words and (word := words.pop(0)) != "--":
        options = {
            flag: each for each in command.get_params(context) for flag in each.opts + each.secondary_opts
        }
        if word.startswith("-") and word != "-":
            flag, _, value = word.partition("=")
            if flag not in options:
                return flag
            if words and not value and not options[flag].is_flag:
                value = words.pop(0)
            choices = getattr(options[flag].type, "choices", None)
            if choices and value and not value.isupper() and value not in choices:
                return value
        elif word.isupper() or word == "...":  # the reader fills it in
            return None
        elif isinstance(command, click.Group):
            if word not in command.list_commands(context):
                return word
            command = command.get_command(context, word)
            context = click.Context(command, context)
        elif command.context_settings.get("allow_interspersed_args") is False:
            return None  # the rest belongs to the user's own program
    return None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_names_a_real_command_and_real_options(page):
    assert {shlex.join(words): mistake_in(words) for words in examples(page) if mistake_in(words)} == {}


def test_a_wrong_example_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "Use `envkit upgrade`, `envkit bench\nlist` or `envkit export --format zip`.\n"
        "```sh\nenvkit lock -t m1 \\\n  --fast && srun envkit run python --fast  # envkit then runs\n```\n"
    )
    assert list(map(mistake_in, examples(page))) == ["--fast", None, "upgrade", "list", "zip"]
