"""Is the figure of `envkit bench` within 5% of a plain training loop's?

    python scripts/benchmark_bench.py PYTHON [--device cuda] [--rounds 5]

PYTHON has torch, torchvision and transformers. Each round starts both sides afresh. A shared CPU drifts
by more than 5% from one minute to the next, so there they run at the same time, on one thread each, and are
compared over the same seconds. On a GPU they take turns. Exits with 1 if a median gap is over 5%.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

ALLOWED_GAP = 0.05
# The default models on small batches: the shorter a step, the more any overhead of envkit's would show.
WORKLOADS = {"vision": ("--image-size", 96), "bert": ("--seq-length", 32)}
BATCH_SIZE, REPEATS = 4, 3
# The allocator's settings are those that `envkit bench` gives its own training.
ON_THE_CPU = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
}

PLAIN_LOOP = """
import sys, time, torch
workload, device = sys.argv[1:3]
size, batch, steps = map(int, sys.argv[3:])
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
    start = time.time()
    for _ in range(steps):
        optimizer.zero_grad()
        labels = torch.randint(classes, (batch,), device=device)
        loss = torch.nn.functional.cross_entropy(forward(inputs), labels)
        loss.backward()
        optimizer.step()
    if device != "cpu":
        getattr(torch, device).synchronize()
    return start, time.time(), steps * batch

train(2 if device == "cpu" else 10)
while True:
    print(*train(steps), flush=True)
"""


def start(given: argparse.Namespace, *command: object) -> subprocess.Popen[str]:
    environ = os.environ | (ON_THE_CPU if given.device == "cpu" else {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(list(map(str, command)), env=environ, text=True, **pipes)


def envkit_speed(given: argparse.Namespace, workload: str) -> tuple[float, float, float]:
    """Return the speed that `envkit bench` reports, and when its timing began and ended."""
    with tempfile.TemporaryDirectory() as folder:
        process = start(
            given,
            *(sys.executable, "-m", "envkit", "bench", workload, *WORKLOADS[workload], "--json"),
            *("--python", given.python, "--device", given.device, "--output", folder),
            *("--batch-size", BATCH_SIZE, "--steps", REPEATS * given.steps, "--num-experiments", 1),
        )
        said = "".join(itertools.takewhile(lambda line: not line.startswith("Timing"), process.stderr))
        began = time.time()
        out, err = process.communicate()
    if process.returncode:
        sys.exit(said + err)
    speed = float(json.loads(out)["score"]["median"])
    return speed, began, began + REPEATS * given.steps * BATCH_SIZE / speed


def speeds(given: argparse.Namespace, workload: str) -> tuple[float, float]:
    """Return the plain loop's speed and envkit's."""
    together = given.device == "cpu"
    figures = (WORKLOADS[workload][1], BATCH_SIZE, 1 if together else given.steps)
    with start(given, given.python, "-c", PLAIN_LOOP, workload, given.device, *figures) as plain:
        try:
            lines = list(itertools.islice(plain.stdout, 1 if together else REPEATS))
            if not lines:
                sys.exit(plain.stderr.read())
            if not together:
                plain.kill()
            envkit, began, ended = envkit_speed(given, workload)
        finally:
            plain.kill()
        spans = [tuple(map(float, line.split())) for line in (*lines, *plain.stdout)]
    spans = [span for span in spans if not together or began <= span[0] < span[1] <= ended]
    return sum(samples for *_, samples in spans) / sum(end - begin for begin, end, _ in spans), envkit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda", "mps", "xpu"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=5, help="in a repeat; a GPU needs 100 or so")
    given = parser.parse_args()
    worst = 0.0
    for workload in WORKLOADS:
        gaps = []
        for _ in range(given.rounds):
            plain, envkit = speeds(given, workload)
            gaps.append(envkit / plain - 1)
            print(f"{workload}: plain loop {plain:.2f}/s, envkit {envkit:.2f}/s, {gaps[-1]:+.1%}", flush=True)
        gap = statistics.median(gaps)
        print(f"{workload}: median gap {gap:+.1%}, from {min(gaps):+.1%} to {max(gaps):+.1%}\n")
        worst = max(worst, abs(gap))
    return int(worst > ALLOWED_GAP)


if __name__ == "__main__":
    sys.exit(main())
