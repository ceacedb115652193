"""The loop alone, with solvers that answer from a table."""

from dataclasses import replace

import pytest
from support.answers import answer, question

from envkit.errors import EnvkitError, NetworkError, NoSolutionError, UnavailableSourceError
from envkit.notes import Note
from envkit.resolve.loop import MOST_ROUNDS, Revision, Rules, if_it_solves, settle


class Table:
    """A question is known by its channel. Those in `failing` have no wheels."""

    def __init__(self, *failing):
        self.failing, self.asked = failing, []

    def conda(self, asked):
        return replace(answer(), question=asked)

    def wheels(self, found):
        name = found.question.channel
        self.asked.append(name)
        return replace(found, failure=NoSolutionError(name) if name in self.failing else None)


def rule(old, *new, **kind):
    def offer(found):
        if found.question.channel == old:
            for name in new:
                yield Revision(replace(found.question, channel=name), [Note(name)], **kind)

    return offer


def run(table, **rules):
    record = []
    found = settle(question(), table, Rules(**rules), record)
    return found, [(step.reasons[0].code, step.is_kept) for step in record]


def test_an_answer_that_no_rule_revises_takes_one_round():
    table = Table()
    found, record = run(table, after_wheels=[rule("other", "never")])
    assert (found.question.channel, record, table.asked) == ("stable", [], ["stable"])


def test_the_first_rule_goes_first_and_only_departures_become_notes():
    rules = [rule("stable", "a"), rule("stable", "never"), rule("a", "b", is_noted=True)]
    found, record = run(Table(), after_wheels=rules)
    assert record == [("a", True), ("b", True)]
    assert found.question.notes == (Note("b"),)


def test_uv_is_not_asked_about_conda_packages_that_a_rule_changes():
    table = Table()
    run(table, after_conda=[rule("stable", "a")])
    assert table.asked == ["a"]


def test_a_dead_end_leaves_no_note_and_the_next_revision_is_tried():
    offers = rule("stable", "a", "c", keep=if_it_solves, is_noted=True)
    found, record = run(Table("b"), after_wheels=[offers, rule("a", "b")])
    assert record == [("a", False), ("b", False), ("c", True)]
    assert found.question.notes == (Note("c"),)


@pytest.mark.parametrize(("kind", "reported"), [({}, "a"), ({"keep": if_it_solves}, "stable")])
def test_the_failure_is_that_of_the_last_revision_that_stands(kind, reported):
    found, _ = run(Table("stable", "a"), on_failure=[rule("stable", "a", **kind)])
    assert found.failure.what == reported


def test_a_dead_end_is_not_tried_again_further_on():
    table = Table("bad")
    again = [rule(name, "bad", keep=if_it_solves) for name in ("stable", "next")]
    run(table, after_wheels=[*again, rule("stable", "next")])
    assert table.asked == ["stable", "bad", "next"]


def test_a_rule_may_refuse_an_answer_when_its_revisions_fail():
    def refuse(found):
        yield from rule("stable", "bad", keep=if_it_solves)(found)
        raise NoSolutionError("refused")

    assert run(Table("bad"), after_wheels=[refuse])[0].failure.what == "refused"


def test_rules_that_never_agree_end_with_an_error():
    table = Table()
    with pytest.raises(EnvkitError, match="did not settle"):
        run(table, after_wheels=[rule("stable", "a"), rule("a", "stable")])
    assert len(table.asked) == MOST_ROUNDS


@pytest.mark.parametrize("kind", [NetworkError, UnavailableSourceError])
def test_an_outage_ends_the_search_and_is_no_dead_end(kind):
    class Down(Table):
        def wheels(self, found):
            return replace(found, failure=kind("down") if found.question.channel == "a" else None)

    found, record = run(Down(), after_wheels=[rule("stable", "a", "b", keep=if_it_solves)])
    assert (found.failure.what, record) == ("down", [("a", True)])


def test_a_warning_is_applied_once_though_its_rule_keeps_offering_it():
    offers = [rule("stable", "bad", keep=if_it_solves), rule("stable", "stable", is_noted=True, once=True)]
    found, record = run(Table("bad"), after_wheels=offers)
    assert record == [("bad", False), ("stable", True)]
    assert found.question.notes == (Note("stable"),)
