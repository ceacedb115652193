"""Make envkit take this machine for the one that DESCRIBED_HOST gives. Its children see nothing of this."""

import json
import os
import sys

from envkit.targets import host

described = json.loads(os.environ.pop("DESCRIBED_HOST"))
if others := os.environ.pop("PYTHONPATH").partition(os.pathsep)[2]:
    os.environ["PYTHONPATH"] = others
gpus = tuple(host.Gpu(*gpu) for gpu in described.pop("gpus", ()))
real_probe = host.probe
for name, module in list(sys.modules.items()):  # in a fork, other modules have already imported it
    if name.startswith("envkit.") and getattr(module, "probe", None) is real_probe:
        module.probe = lambda: host.Host(**{"platform": "linux-64", **described}, gpus=gpus)
