"""From what two sides print and measure to a verdict."""

import io
import random
from array import array

import pytest

from envkit.compare.judge import Criteria, judge
from envkit.compare.noise import critical_t
from envkit.compare.printed import PrintedNumbers
from envkit.compare.series import Key, Series, Witness
from envkit.compare.values import Tolerance
from envkit.compare.verdict import first_difference, largest_difference, verdict_of

LOSSES = [2.3 * 0.93**step for step in range(20)]


def printed(text, witness=Witness.STDOUT):
    return PrintedNumbers(witness).read(io.StringIO(text, newline=""))


def measured(values, steps=None):
    series = Series(array("d", values), array("q", steps or range(1, len(values) + 1)))
    return {Key(Witness.MEASURED, "gradient norm"): series}


def judged(old, new, rtol=1e-4, **criteria):
    sides = ([printed(run) if isinstance(run, str) else run for run in side] for side in (old, new))
    return judge(*sides, Criteria(Tolerance(rtol, 1e-7), **criteria))


def verdict(old, new, **how):
    return verdict_of(judged(old, new, **how))


def log(losses, digits=6):
    return "".join(f"step {step} loss={loss:.{digits}f}\n" for step, loss in enumerate(losses))


@pytest.mark.parametrize("digits", [2, 6])
@pytest.mark.parametrize(("factor", "expected"), [(1.00001, "agree"), (1.01, "differ")])
def test_one_per_cent_is_caught_even_in_two_digits_and_rounding_is_not(digits, factor, expected):
    changed = log([loss * factor for loss in LOSSES], digits)
    assert verdict([log(LOSSES, digits)] * 2, [changed] * 2) == expected


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("loss={} tok/s={clock}", 2.3, 2.4),
        ("top1:{}", 76.54, 76.55),
        ("reward {} min -1", 30.1, 20.1),
        ("best {} min", 30.12, 20.12),
        ("eta: 0:00:10 loss: {}", 2.3, 2.4),
        ("ms_ssim {}", 0.9, 0.8),
        ("accuracy: {}", 0.9, 0.8),
        ("time={}", 12.345, 12.745),
        ("tokens [{}]", "50256, 7", "50257, 7"),
        ("tokens [{}]", "100,200,300,400,500,600", "100,200,300,400,500,610"),
        ("params {}", "124.4M", "124.4K"),
        ("RMSE {} m/s", 1.25, 4.8),
        ("mean survival time: {}", 195, 12),
        ("\r 0%| | 0/3 [00:00<?, ?it/s, acc={}]\r      \r", 0.9, 0.2),
        ("{}", 1e190, 2e190),
        ("acc={}", 0.91, "nan"),
        ("acc={}", 0.91, "0.10 extra=3"),
        ("{}", "", "f1 0.5"),
    ],
)
def test_a_result_is_never_taken_for_a_clock_or_dropped(line, old, new):
    def runs(value):
        return [f"lr=0.001\nloss_scale=2\n{line.format(value, clock=900 + run)}\n" for run in range(5)]

    assert verdict(runs(old), runs(old)) == "agree"
    assert verdict(runs(old), runs(new)) == "differ"


def test_the_first_and_the_largest_difference_are_named():
    changed = [*LOSSES[:4], LOSSES[4] * 1.01, LOSSES[5] * 1.5, *LOSSES[6:]]
    found = judged([log(LOSSES)] * 2, [log(changed)] * 2)
    gaps = first_difference(found), largest_difference(found)
    assert [(gap.label, gap.index) for gap in gaps] == [("loss", 5), ("loss", 6)]
    assert verdict([log(LOSSES)] * 2, [log(changed)] * 2, rtol=0.6) == "agree"


@pytest.mark.parametrize("new", [log(LOSSES[:-1]), log([*LOSSES[:-1], float("nan")]), "done\n"], ids=len)
def test_missing_values_and_nan_are_differences(new):
    assert verdict([log(LOSSES)] * 2, [new] * 2) == "differ"


@pytest.mark.parametrize(
    "text", ["", "hello", "step 1\nstep 2\ntook 3 s\n", "lr=0.1", "epoch 1/10", "acc=0.1 loss=nan"]
)
def test_no_numbers_is_not_agreement(text):
    assert verdict([text] * 2, [text] * 2) == "no-numbers"


def test_a_librarys_new_message_is_listed_and_is_no_difference():
    noisy = printed(log(LOSSES)) | printed("using 4 threads", Witness.STDERR)
    found = judged([log(LOSSES)] * 2, [noisy] * 2)
    assert (verdict_of(found), found[-1].why_left_out) == ("agree", "message")


def test_a_bar_that_shows_what_the_clock_lets_it_is_judged_by_its_end():
    def bar(*losses):
        return "".join(f"\r 1%| | 1/9 [00:00<00:01, 3it/s, loss={loss}]" for loss in losses) + "\n"

    assert verdict([bar(9, 0.5), bar(8, 7, 0.5)], [bar(0.5), bar(6, 0.5)]) == "agree"
    assert verdict([bar(9, 0.5), bar(8, 7, 0.5)], [bar(0.9), bar(6, 0.9)]) == "differ"


def test_a_progress_bars_last_value_is_not_the_first_difference():
    def run(scale):
        losses = [*LOSSES[:5], *(scale * loss for loss in LOSSES[5:])]
        bar = f"\r100%|####| 20/20 [00:02<00:00, 9.1it/s, mean={losses[-1]}]\n"
        return printed(bar, Witness.STDERR) | printed(log(losses))

    first = first_difference(judged([run(1)] * 2, [run(1.01)] * 2))
    assert (first.label, first.index) == ("loss", 6)


def test_a_clock_is_learnt_from_how_it_varies_and_can_be_brought_back():
    rng = random.Random(0)

    def runs(mean=5):
        return [f"{log(LOSSES)}zeit {rng.gauss(mean, 0.5):.4f}\n" for _ in range(5)]

    found = judged(runs(), runs())
    assert (verdict_of(found), found[-1].why_left_out) == ("agree", "varies")
    assert verdict(runs(), runs(), kept=["zeit"]) == "too-noisy"
    assert verdict(runs(), runs(50)) == "differ"
    erratic = [f"{log(LOSSES)}zeit {value}\n" for value in (5.1, 15.2, 45.3, 5.4, 15.5)]
    assert verdict(runs(), erratic) == "too-noisy"
    assert verdict(runs(), runs(50), ignored=["z*"]) == "agree"


def unseeded(rng, noise, factor=1.0):
    def run():
        luck = rng.gauss(1, noise)
        return log([loss * factor * luck * rng.gauss(1, noise) for loss in LOSSES])

    return [run() for _ in range(5)]


def test_noise_seldom_raises_an_alarm_and_is_said_to_be_too_large():
    rng = random.Random(0)
    verdicts = [verdict(unseeded(rng, 0.05), unseeded(rng, 0.05)) for _ in range(300)]
    assert set(verdicts) <= {"too-noisy", "differ"}
    assert verdicts.count("differ") <= 6


def test_small_noise_agrees_and_does_not_hide_a_fault():
    rng = random.Random(0)
    assert verdict(unseeded(rng, 0.001), unseeded(rng, 0.001)) == "agree"
    assert verdict(unseeded(rng, 0.001), unseeded(rng, 0.001, 1.01)) == "differ"


@pytest.mark.parametrize(
    "endings", [[1e3, 1e9, 1e40, 1e100, 1e190], [0.5, *["nan"] * 4], [0.5] * 4 + ["inf"]]
)
def test_divergence_is_not_noise(endings):
    rng = random.Random(0)
    old = [f"{run}loss={rng.gauss(0.5, 0.05)}\n" for run in unseeded(rng, 0.05)]
    new = [f"{run}loss={ending}\n" for run, ending in zip(unseeded(rng, 0.05), endings, strict=True)]
    assert verdict(old, new) == "differ"


def test_an_overflow_on_both_sides_hides_nothing():
    rng = random.Random(0)

    def runs(size):
        return [measured([float("inf"), *(size * rng.gauss(1, 0.05) for _ in range(20))]) for _ in range(5)]

    assert verdict(runs(1), runs(100)) == "differ"
    assert verdict(runs(1), runs(1)) == "too-noisy"


def test_a_value_that_repeats_in_a_noisy_series_is_compared_exactly():
    rng = random.Random(0)
    old, new = ([f"loss={first}\n{run}" for run in unseeded(rng, 0.1)] for first in (2.5, 2.51))
    assert verdict(old, new) == "differ"


def test_measured_rounding_may_build_up_but_a_fault_may_not():
    drifting = [loss * (1 + 5e-5 * step) for step, loss in enumerate(LOSSES, 1)]
    assert verdict([measured(LOSSES)] * 2, [measured(drifting)] * 2) == "agree"
    assert verdict([measured(LOSSES)] * 2, [measured([*LOSSES[:-1], LOSSES[-1] * 1.01])] * 2) == "differ"


def test_runs_that_measured_different_steps_are_compared_on_those_they_share():
    sparse = measured(LOSSES[1::2], range(2, 21, 2))
    assert verdict([measured(LOSSES), sparse], [sparse, measured(LOSSES)]) == "agree"


def test_a_printed_loss_may_round_the_other_way_only_if_the_measurements_agree():
    old, new = printed("loss=2.3021\nloss=0.0512"), printed("loss=2.3021\nloss=0.0513")
    assert verdict([old] * 2, [new] * 2) == "differ"
    assert verdict([old | measured(LOSSES)] * 2, [new | measured(LOSSES)] * 2) == "agree"


def test_students_t_is_as_in_the_tables():
    assert [round(critical_t(freedom, 0.01), 3) for freedom in (2, 8)] == [9.925, 3.355]
