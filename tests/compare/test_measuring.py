"""The probe measures real torch's training, and changes none of its numbers."""

import os
import subprocess

import pytest

from envkit.compare.job import UserJob
from envkit.compare.judge import Criteria
from envkit.compare.measured import install_probe, probe_variables, read_measurements
from envkit.compare.runs import compare
from envkit.compare.sides import Side
from envkit.compare.values import Tolerance
from envkit.install.runtime import Runtime

TRAINING = """\
import os, torch
from torch.utils.checkpoint import checkpoint
if "SEED" in os.environ:
    torch.manual_seed(1)
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Dropout(), torch.nn.Linear(8, 1))
if "FAULT" in os.environ:
    model[0].bias.register_hook(lambda gradient: gradient * 1.01)
optimizer = torch.optim.SGD(model.parameters(), 0.1)

def closure():
    optimizer.zero_grad()
    hidden = model[0](torch.randn(16, 8))
    loss = checkpoint(model[1:], hidden, use_reentrant=True).square().mean()
    loss.backward()
    norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 0.01)
    if "SEED" in os.environ:
        print(loss.item(), norm.item())

for _ in range(3):
    optimizer.step(closure)
"""
# Enough of torch for the probe to see its random state, without the cost of importing it ten times.
PRETEND_TORCH = """\
import os, sys, types, random as _random
from unittest.mock import MagicMock
autograd, nn, optim, distributed, random = (MagicMock() for _ in range(5))
distributed.is_available.return_value = False
sys.modules["torch.optim.optimizer"] = MagicMock()
_seed = [0]
def manual_seed(seed):
    _seed[0] = seed
def initial_seed():
    return _seed[0]
def _draw(*_, **__):
    generator = _random.Random(f"{_seed[0]} {os.environ['RELEASE']}")
    return types.SimpleNamespace(tolist=lambda: [generator.gauss(1, 0.001), generator.random()])
Generator = get_rng_state = MagicMock
rand = randn = randint = randperm = _draw
"""


def test_losses_and_norms_are_recorded_and_the_jobs_numbers_are_unchanged(torch_python, tmp_path):
    (tmp_path / "records").mkdir()
    install_probe(tmp_path / "probe")
    plain = os.environ | {"SEED": ""}
    probed = plain | probe_variables(tmp_path / "probe", tmp_path / "records", plain, 0)
    command = [torch_python, "-c", TRAINING]
    without, printed = (subprocess.check_output(command, env=env, text=True) for env in (plain, probed))

    found = read_measurements(tmp_path / "records")
    series = {key.label: list(each.values) for key, each in found.series.items()}
    assert printed == without
    assert (found.errors, found.seeds_itself) == (set(), True)
    losses, norms = zip(*(map(float, line.split()) for line in printed.splitlines()), strict=True)
    assert series["measured loss"] == list(losses)
    assert series["gradient norm before clipping"] == pytest.approx(norms, rel=1e-5)
    assert series["gradient norm"] == pytest.approx([0.01] * 3, rel=1e-3)
    assert (len(series["weight norm"]), series["optimizer steps"]) == (3, [3])


def compared(python, code, old, new):
    def side(variables):
        runtime = Runtime(python, os.environ | {"PATH": str(python.parent)} | variables)
        return Side("side", None, python.parents[1], runtime)

    job = UserJob(["python", "-c", code])
    return compare(side(old), side(new), job, Criteria(Tolerance(1e-4, 1e-7)), 5, seed=True)


def test_a_fault_in_one_gradient_is_caught_in_an_unseeded_job_that_prints_nothing(torch_python):
    found = compared(torch_python, TRAINING, {}, {"FAULT": ""})
    assert (found.verdict, found.seeding, len(found.new_runs)) == ("differ", "alike", 2)


def test_a_fault_in_every_gradient_is_caught_although_the_job_clips_it_away(torch_python):
    code = """\
import os, torch
weights = torch.randn(8, requires_grad=True)
weights.register_hook(lambda gradient: gradient * float(os.environ["FACTOR"]))
for _ in range(3):
    weights.square().sum().backward()
    weights.data -= 0.1 * weights.grad / weights.grad.norm()
    weights.grad = None
"""
    found = compared(torch_python, code, {"FACTOR": "1"}, {"FACTOR": "1.01"})
    assert [each.label for each in found.series if each.status == "differ"] == [
        "gradient norm before clipping"
    ]


def test_each_optimizer_is_followed_to_its_final_weights(torch_python):
    code = """\
import os, torch
for fold in range(6):
    model = torch.nn.Linear(4, 1)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(5):
        model(torch.ones(4)).backward()
        optimizer.step()
model.bias.data *= float(os.environ["FACTOR"])
"""
    found = compared(torch_python, code, {"FACTOR": "1"}, {"FACTOR": "nan"})
    unlike = [each.label for each in found.series if each.status != "agree"]
    assert unlike == ["final weight norm (optimizer 6)"]


def test_the_order_in_which_ranks_print_is_no_difference(torch_python, tmp_path):
    (tmp_path / "torch.py").write_text(PRETEND_TORCH)
    code = """\
import os, subprocess
for rank in os.environ["ORDER"]:
    subprocess.run(["python", "-c", f"import torch; print('loss {rank}.5')"], env=os.environ | {"RANK": rank})
"""
    old, new = ({"PYTHONPATH": str(tmp_path), "RELEASE": "a", "ORDER": order} for order in ("01", "10"))
    assert compared(torch_python, code, old, new).verdict == "agree"


@pytest.mark.parametrize(("factor", "verdict"), [(1, "agree"), (1.05, "differ")])
def test_releases_that_draw_other_numbers_are_compared_over_seeds(torch_python, tmp_path, factor, verdict):
    (tmp_path / "torch.py").write_text(PRETEND_TORCH)
    code = "import os, torch; torch.manual_seed(3)\n"
    code += "print('loss', torch.rand().tolist()[0] * float(os.environ['X']))"
    old, new = (
        {"PYTHONPATH": str(tmp_path), "RELEASE": r, "X": str(x)} for r, x in (("a", 1), ("b", factor))
    )
    found = compared(torch_python, code, old, new)
    assert (found.verdict, found.seeding) == (verdict, "varied")
