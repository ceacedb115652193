"""Does the whole proof cost at most 1.5 times one Python process that imports and uses the same packages?

    python scripts/benchmark_verify.py PYTHON [--rounds 9]

PYTHON is that of this repository's environment, .envkit/linux-cpu/bin/python after `envkit create`.
Each side is a whole command, from start to exit, with bytecode in place. They take turns, each first in
every other round, so that a machine's changing load falls on both. CPU time counts child processes too.
Exits with 1 if the median ratio of either time is over 1.5.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time

ALLOWED_RATIO = 1.5
BY_HAND = """
import torch, torchvision, tqdm, transformers, accelerate, datasets, wandb
rows = datasets.Dataset.from_dict({"input_ids": [[1, 2, 3, 4]]}).with_format("torch")
size = dict(vocab_size=8, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2)
model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**size))
optimizer, accelerator = torch.optim.AdamW(model.parameters()), accelerate.Accelerator(cpu=True)
model, optimizer, loader = accelerator.prepare(model, optimizer, torch.utils.data.DataLoader(rows))
for batch in loader:
    accelerator.backward(model(**batch, labels=batch["input_ids"]).loss)
    optimizer.step()
torchvision.transforms.Resize(4)(torch.zeros(3, 8, 8))
"""


def cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def seconds(command: list[str]) -> dict[str, float]:
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start, cpu = time.perf_counter(), cpu_of_children()
    done = subprocess.run(command, env=environ, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return {"wall": time.perf_counter() - start, "CPU": cpu_of_children() - cpu}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    commands = {
        "by hand": [given.python, "-c", BY_HAND],
        "verify": [sys.executable, "-m", "envkit", "verify", "--python", given.python, "--device", "cpu"],
    }
    for command in commands.values():
        seconds(command)  # writes the bytecode and fills the disk cache
    rounds: dict[str, list[dict[str, float]]] = {side: [] for side in commands}
    for number in range(given.rounds):
        for side in sorted(commands, reverse=bool(number % 2)):
            rounds[side].append(seconds(commands[side]))
        print(", ".join(f"{side} {taken[-1]['wall']:.2f} s" for side, taken in rounds.items()), flush=True)
    worst = 0.0
    for clock in ("wall", "CPU") if sys.platform != "win32" else ("wall",):
        times = {side: [each[clock] for each in taken] for side, taken in rounds.items()}
        ratios = [verify / bare for verify, bare in zip(times["verify"], times["by hand"], strict=True)]
        medians = ", ".join(f"{side} {statistics.median(taken):.2f} s" for side, taken in times.items())
        ratio = statistics.median(ratios)
        print(f"{clock} medians: {medians}; ratio {ratio:.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")
        worst = max(worst, ratio)
    return int(worst > ALLOWED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
