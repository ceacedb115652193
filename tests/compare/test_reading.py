"""Every number that a job prints or writes is read under a label."""

import io
import json

import pytest

from envkit.compare import printed
from envkit.compare.labels import Guess, guess
from envkit.compare.metrics_file import MetricsFile
from envkit.compare.printed import PrintedNumbers
from envkit.compare.series import Witness
from envkit.errors import InputError


def series_in(text):
    return PrintedNumbers(Witness.STDOUT).read(io.StringIO(text, newline=""))


def results(found):
    return {
        key.label: list(series.values)
        for key, series in found.items()
        if guess(key) not in (Guess.CLOCK, Guess.MACHINE)
    }


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("epoch 3: loss=0.67, val acc: 91.5%", {"epoch": [3], "loss": [0.67], "val acc": [91.5]}),
        ('{"loss": 1e-3, "eval": {"f1": 0.5}, "train_runtime": 3.1}', {"loss": [0.001], "eval f1": [0.5]}),
        ("{'loss': '0.67', 'samples_per_second': 31.2}", {"loss": [0.67]}),
        ("2026-12-01 10:11:12,345 INFO | loss -0.5 | 35 ms | 12.5 img/s | 1.2GB", {"loss": [-0.5]}),
        ("loss: tensor(0.6700, grad_fn=<NllLossBackward0>)", {"loss": [0.67]}),
        ("torch 2.13.0+cpu at /tmp/run_7/a1b2 with resnet50, fp16 and gpt-2", {}),
        ("/x/y.py:12: UserWarning: will go in 2.9\n  warn(3)\n", {}),
        ("\x1b[32mparameters\x1b[0m 1,234,567; took 3.2", {"parameters": [1234567]}),
        (
            "准确率为0.91 acc0.8, best_acc_0.7, top1....0.6",
            {"准确率为": [0.91], "acc": [0.8], "best_acc": [0.7], "top1": [0.6]},
        ),
        ("v2.1 /lib/python3.12/x model_0.5.pt 550e8400-e29b-41d4-a716-446655440000 cuDNN: 90100", {}),
        ("reward \N{MINUS SIGN}12.5 amp (0.5-0.25j)", {"reward": [-12.5], "amp": [0.5], "amp #2": [-0.25]}),
        ("Data: 0.105 (0.105) wps=3.1 gb_free=2.1 fwd_microstep: 10.04, done in 2.01, 2.4G, 1.2K tok/s", {}),
        ("throughput per GPU (TFLOP/s/GPU): 10.0 | 耗时: 2.01秒", {}),
        (
            "wrote tmpl0mupgk8 loss 0.5\n0.10user 0.03system 0:00.14elapsed 99%CPU (5maxresident)k",
            {"loss": [0.5]},
        ),
        ("loss inf", {"loss": [float("inf")]}),
        ("loss=2.3 tok/s=950", {"loss": [2.3]}),
        ("top1:76.54 top5:93.10", {"top1": [76.54], "top5": [93.1]}),
        ("reward 30.1 min -1", {"reward": [30.1], "min": [-1]}),
        ("eta: 0:00:10 loss: 2.3 ms_ssim 0.9", {"loss": [2.3], "ms_ssim": [0.9]}),
        (
            "scores [1.5, 2.5]\n7 0.25",
            {"scores": [1.5], "scores #2": [2.5], "number #1": [7], "number #2": [0.25]},
        ),
        ("correct 91/100, weights 3.2M", {"correct": [91], "correct #2": [100], "weights [M]": [3.2]}),
        (
            "\r 50%|##  | 5/10 [00:01<00:01,  4.51it/s, loss=0.5]"
            "\r100%|####| 10/10 [00:02<00:00, 2s/it, loss=0.4]\n",
            {"loss": [0.4]},
        ),
        ("\r 50%|##  | 5/10 [00:01<00:01,  4.51it/s, loss=0.5]acc 0.9\r\n", {"acc": [0.9]}),
    ],
)
def test_results_are_read_with_their_labels(line, numbers):
    assert results(series_in(line)) == numbers


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    text = "".join(f"step {n} loss={n / 7:.{n % 9}f} " for n in range(300))
    whole = results(series_in(text))
    monkeypatch.setattr(printed, "_BLOCK_CHARACTERS", 50)
    assert results(series_in(text)) == whole
    assert len(whole["loss"]) == 300


@pytest.mark.parametrize(
    "piece", ["a", "1", "1.", "1,", "a1 ", "7 ", ":", "1%|", "\r1it [", "x: Warning: ", "-"]
)
def test_a_huge_line_of_any_kind_makes_few_series(piece):
    found = results(series_in("loss=0.5\n" + piece * 80_000 + "\n"))
    assert (found["loss"], len(found) < 20) == ([0.5], True)


def written(tmp_path, name, content):
    metrics = MetricsFile(tmp_path / name, tmp_path / "scratch", tmp_path)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return metrics.read("current")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "step,loss,note\r\n1,0.5,a\r\n2,,b\r\n3,0.4,\r\n"),
        ("m.csv", "\ufeffsep=;\nstep;loss\n1;0,5\n;\n2;0,4\n"),
        ("m.CSV", 'Results of run,,\n,,\nstep, loss ,when\n1,"0,5",2026-12-01\n2,0.4,2026-12-02\n'),
        ("m.csv", "step,loss\n1,0.5%\n2,tensor(0.4)\n"),
        ("m.csv", "loss\n0.5\n0.4\n"),
        ("m.csv", "step,metric,value\n1,loss,0.5\n1,time,3.2\n2,loss,0.4\n"),
        ("m.csv", "lr,time\n0.1,3\n\nstep,loss\n1,0.5\n2,0.4\n"),
        ("m.tsv", "step\tloss\n1\t0.5\n2\t0.4\n"),
        ("m.json", json.dumps([{"loss": 0.5}, {"loss": 0.4}], indent=2)),
        ("m.json", json.dumps({"step": [1, 2], "loss": [0.5, 0.4]}, indent=2)),
        ("m.jsonl", '{"loss": 0.5}\n{"loss": 0.4}\n'),
    ],
)
def test_metrics_files(tmp_path, name, text):
    assert results(written(tmp_path, name, text))["loss"] == [0.5, 0.4]


def test_a_results_sign_and_a_title_rows_result_are_read(tmp_path):
    text = 'Best accuracy: 0.91\n\nstep,profit\n1,"-$1,200.50"\n2,(12.5)\n'
    found = results(written(tmp_path, "m.csv", text))
    assert (found["title: Best accuracy"], found["profit"]) == ([0.91], [-1200.5, -12.5])


def test_a_file_that_is_not_utf_8_text_is_named_as_such(tmp_path):
    with pytest.raises(InputError) as refusal:
        written(tmp_path, "m.csv", "loss\n0.5\n".encode("utf-16"))
    assert "not UTF-8" in refusal.value.why
