"""Is the figure of `envkit bench` within 5% of a plain training loop's?

    python scripts/benchmark_bench.py PYTHON [--device cuda] [--rounds 5]

PYTHON has torch, torchvision and transformers. The two sides take turns, each in a fresh process and first in
every other round, so that a machine's changing load falls on both. Exits with 1 if a median gap is over 5%.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile

ALLOWED_GAP = 0.05
# The default models on small batches: the shorter a step, the more any overhead of envkit's would show.
WORKLOADS = {"vision": ("--image-size", 96), "bert": ("--seq-length", 32)}
BATCH_SIZE, REPEATS = 4, 3

PLAIN_LOOP = """
import statistics, sys, time, torch
workload, device = sys.argv[1:3]
size, batch, steps, repeats = map(int, sys.argv[3:])
if workload == "vision":
    import torchvision
    model = torchvision.models.resnet50(num_classes=37).to(device)
    forward, classes, rate = model, 37, 1e-3
    inputs = torch.randn(batch, 3, size, size, device=device)
else:
    from transformers import BertConfig, BertForSequenceClassification
    model = BertForSequenceClassification(BertConfig(vocab_size=28996)).to(device)
    forward, classes, rate = lambda ids: model(ids, torch.ones_like(ids)).logits, 2, 5e-5
    inputs = torch.randint(28996, (batch, size), device=device)
optimizer = torch.optim.AdamW(model.parameters(), lr=rate)

def train(steps):
    start = time.perf_counter()
    for _ in range(steps):
        optimizer.zero_grad()
        labels = torch.randint(classes, (batch,), device=device)
        loss = torch.nn.functional.cross_entropy(forward(inputs), labels)
        loss.backward()
        optimizer.step()
    if device != "cpu":
        getattr(torch, device).synchronize()
    return steps * batch / (time.perf_counter() - start)

train(2 if device == "cpu" else 10)
print(statistics.median(train(steps) for _ in range(repeats)))
"""


def printed_by(*command: object) -> str:
    # envkit gives its job a session, and Linux shares a busy CPU out by session: both sides get one.
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, start_new_session=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def plain_speed(given: argparse.Namespace, workload: str) -> float:
    figures = (WORKLOADS[workload][1], BATCH_SIZE, given.steps, REPEATS)
    return float(printed_by(given.python, "-c", PLAIN_LOOP, workload, given.device, *figures))


def envkit_speed(given: argparse.Namespace, workload: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = printed_by(
            *(sys.executable, "-m", "envkit", "bench", workload, *WORKLOADS[workload], "--json"),
            *("--python", given.python, "--device", given.device, "--output", folder),
            *("--batch-size", BATCH_SIZE, "--steps", given.steps, "--num-experiments", REPEATS),
        )
    return float(json.loads(run)["score"]["median"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda", "mps", "xpu"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=3, help="in a repeat; a GPU needs 100 or so")
    given = parser.parse_args()
    worst = 0.0
    for workload in WORKLOADS:
        gaps = []
        for number in range(given.rounds):
            sides = (plain_speed, envkit_speed)
            speeds = {side: side(given, workload) for side in (sides[::-1] if number % 2 else sides)}
            plain, envkit = speeds[plain_speed], speeds[envkit_speed]
            gaps.append(envkit / plain - 1)
            print(f"{workload}: plain loop {plain:.2f}/s, envkit {envkit:.2f}/s, {gaps[-1]:+.1%}", flush=True)
        gap = statistics.median(gaps)
        print(f"{workload}: median gap {gap:+.1%}, from {min(gaps):+.1%} to {max(gaps):+.1%}\n")
        worst = max(worst, abs(gap))
    return int(worst > ALLOWED_GAP)


if __name__ == "__main__":
    sys.exit(main())
