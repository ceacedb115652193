"""On a terminal, long lines break between words, and what is to be pasted stays whole."""

from envkit.cli.wrapping import wrapped


def test_a_sentence_breaks_between_words_and_not_inside_a_command():
    text = "warning: \x1b[1mm1\x1b[0m is out of date, so please run `envkit create --target m1` now."
    assert wrapped(text, 50).splitlines() == [
        "warning: \x1b[1mm1\x1b[0m is out of date, so please run",
        "  `envkit create --target m1` now.",
    ]


def test_a_tables_last_cell_continues_in_its_column():
    assert wrapped("note  " + "word " * 9 + "end", 50) == "note  " + "word " * 8 + "word\n      end"


def test_a_command_on_a_line_of_its_own_and_a_url_stay_whole():
    command = "    pip install " + "torch " * 20
    assert wrapped(command, 50) == command
    assert wrapped("See " + "x" * 60, 50) == "See\n  " + "x" * 60


def test_advice_among_commands_stays_a_comment():
    assert all(line.startswith("  # ") for line in wrapped("  # " + "word " * 30, 50).splitlines())
