"""From what two sides print to a verdict."""

import json
import random

import pytest

from envkit.compare.judge import Tolerance, _critical_t, judge
from envkit.compare.numbers import series_in_file, series_in_text
from envkit.compare.runs import Comparison


def read(text):
    return {
        s.label: [v.number for v in s.values]
        for s in series_in_text(text, "stdout").values()
        if not s.is_clock
    }


def compared(old, new, rtol=1e-4):
    old_runs, new_runs = ([series_in_text(text, "stdout") for text in side] for side in (old, new))
    return Comparison(None, None, judge(old_runs, new_runs, Tolerance(rtol, 1e-7)), ([], []))


def log(losses, digits=6):
    return "".join(f"step {step} loss={loss:.{digits}f}\n" for step, loss in enumerate(losses))


LOSSES = [2.3 * 0.93**step for step in range(20)]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("epoch 3: loss=0.67, val acc: 91.5%", {"epoch": [3], "loss": [0.67], "val acc": [91.5]}),
        ('{"loss": 1e-3, "eval": {"f1": 0.5}, "train_runtime": 3.1}', {"loss": [0.001], "eval.f1": [0.5]}),
        ("{'loss': '0.67', 'samples_per_second': 31.2}", {"loss": [0.67]}),
        ("2026-12-01 10:11:12,345 INFO | loss -0.5 | 35 ms | 12.5 img/s | 1.2GB", {"loss": [-0.5]}),
        ("loss: tensor(0.6700, grad_fn=<NllLossBackward0>)", {"loss": [0.67]}),
        ("torch 2.13.0+cpu at /tmp/run_7/a1b2 with resnet50, fp16 and gpt-2", {}),
        ("/x/y.py:12: UserWarning: will go in 2.9", {}),
        ("\x1b[32mparameters\x1b[0m 1,234,567; took 3.2", {"parameters": [1234567]}),
        ("loss inf", {"loss": [float("inf")]}),
        (
            "\r 50%|##  | 5/10 [00:01<00:01,  4.51it/s, loss=0.5]"
            "\r100%|####| 10/10 [00:02<00:00, 2s/it, loss=0.4]",
            {"loss": [0.5, 0.4]},
        ),
    ],
)
def test_results_are_read_with_their_labels_and_clocks_are_not(line, numbers):
    assert read(line) == numbers


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".csv", "step,loss,note\r\n1,0.5,a\r\n2,,b\r\n3,0.4,\r\n"),
        (".json", json.dumps({"loss": [0.5, 0.4]}, indent=2)),
        (".jsonl", '{"loss": 0.5}\n{"loss": 0.4}\n'),
    ],
)
def test_metrics_files(suffix, text):
    (loss,) = (series for series in series_in_file(text, suffix).values() if series.label == "loss")
    assert [value.number for value in loss.values] == [0.5, 0.4]


@pytest.mark.parametrize("digits", [2, 6])
@pytest.mark.parametrize(("factor", "verdict"), [(1.00001, "agree"), (1.01, "differ")])
def test_one_per_cent_is_caught_even_in_two_digits_and_rounding_is_not(digits, factor, verdict):
    changed = log([loss * factor for loss in LOSSES], digits)
    assert compared([log(LOSSES, digits)] * 2, [changed] * 2).verdict == verdict


def test_the_first_and_the_largest_difference_are_named():
    changed = [*LOSSES[:4], LOSSES[4] * 1.01, LOSSES[5] * 1.5, *LOSSES[6:]]
    found = compared([log(LOSSES)] * 2, [log(changed)] * 2)
    assert [(gap.label, gap.index) for gap in (found.first, found.largest)] == [("loss", 5), ("loss", 6)]
    assert compared([log(LOSSES)] * 2, [log(changed)] * 2, rtol=0.6).verdict == "agree"


@pytest.mark.parametrize("new", [log(LOSSES[:-1]), log([*LOSSES[:-1], float("nan")]), "done\n"], ids=len)
def test_missing_values_and_nan_are_differences(new):
    assert compared([log(LOSSES)] * 2, [new] * 2).verdict == "differ"


@pytest.mark.parametrize("text", ["", "hello", "step 1\nstep 2\ntook 3 s\n"])
def test_no_numbers_is_not_agreement(text):
    assert compared([text] * 2, [text] * 2).verdict == "no-numbers"


def test_a_bar_that_shows_what_the_clock_lets_it_is_judged_by_its_end():
    def bar(*losses):
        return "".join(f"\r 1%| | 1/9 [00:00<00:01, loss={loss}]" for loss in losses) + "\n"

    assert compared([bar(9, 0.5), bar(8, 7, 0.5)], [bar(0.5), bar(6, 0.5)]).verdict == "agree"
    assert compared([bar(9, 0.5), bar(8, 7, 0.5)], [bar(0.9), bar(6, 0.9)]).verdict == "differ"


def unseeded(rng, noise, factor=1.0):
    def run():
        luck = rng.gauss(1, noise)
        return log([loss * factor * luck * rng.gauss(1, noise) for loss in LOSSES])

    return [run() for _ in range(5)]


def test_noise_seldom_raises_an_alarm_and_is_said_to_be_too_large():
    rng = random.Random(0)
    verdicts = [compared(unseeded(rng, 0.05), unseeded(rng, 0.05)).verdict for _ in range(300)]
    assert set(verdicts) <= {"too-noisy", "differ"}
    assert verdicts.count("differ") <= 6


def test_small_noise_agrees_and_does_not_hide_a_fault():
    rng = random.Random(0)
    assert compared(unseeded(rng, 0.001), unseeded(rng, 0.001)).verdict == "agree"
    assert compared(unseeded(rng, 0.001), unseeded(rng, 0.001, 1.01)).verdict == "differ"


def test_students_t_is_as_in_the_tables():
    assert [round(_critical_t(freedom, 0.01), 3) for freedom in (2, 8)] == [9.925, 3.355]


def test_a_progress_bars_last_value_is_not_the_first_difference():
    def run(scale):
        losses = [*LOSSES[:5], *(scale * loss for loss in LOSSES[5:])]
        bar = f"\r100%|####| 20/20 [00:02<00:00, 9.1it/s, mean={losses[-1]}]"
        return series_in_text(bar, "stderr") | series_in_text(log(losses), "stdout")

    found = Comparison(None, None, judge([run(1)] * 2, [run(1.01)] * 2, Tolerance(1e-4, 1e-7)), ([], []))
    assert (found.first.label, found.first.index) == ("loss", 6)
