"""Describe how a container runs: its variables, user, entry point and labels."""

from pathlib import Path
from typing import Any

from envkit.image import places
from envkit.image.oci.base import Base
from envkit.image.staging import Stage
from envkit.install import entrypoint, layout
from envkit.lock.compilers import cuda_release

DIGEST_LABEL = "envkit.lock-digest"
_USER = "1000:1000"
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_DRIVER = "/usr/local/nvidia"
"""Where some of Kubernetes' device plugins put the node's driver."""


def run_config(stage: Stage, base: Base, folder: Path) -> dict[str, Any]:
    """Return the `config` of the finished stage's image, which starts in the container's `folder`."""
    lock, inherited = stage.lock, base.config.get("config") or {}
    variables = dict(line.partition("=")[::2] for line in inherited.get("Env") or ())
    path = [str(places.PREFIX / "bin"), variables.get("PATH", _USUAL_PATH)]
    labels = {"envkit.target": lock.target.name, DIGEST_LABEL: lock.digest}
    labels["org.opencontainers.image.base.digest"] = base.digest
    if cuda := cuda_release(lock) if lock.target.accelerator == "cuda" else None:
        libraries = [f"{_DRIVER}/lib", f"{_DRIVER}/lib64", variables.get("LD_LIBRARY_PATH")]
        path.append(f"{_DRIVER}/bin")
        variables |= {
            "NVIDIA_VISIBLE_DEVICES": "all",
            "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
            # Any driver of the same major release runs it.
            "NVIDIA_REQUIRE_CUDA": f"cuda>={cuda.partition('.')[0]}.0",
            "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
        }
        labels |= {"com.nvidia.volumes.needed": "nvidia_driver", "com.nvidia.cuda.version": cuda}
    if (stage.prefix / layout.SPARE_PROGRAMS).is_dir():
        path.append(str(places.PREFIX / layout.SPARE_PROGRAMS))
    # Kubernetes' `command:` and `docker exec` skip the entry point, so these do not rely on it. torch asks
    # for the user's name, which /etc/passwd lacks.
    variables |= {"PATH": ":".join(path), "HOME": "/tmp", "USER": "envkit"}
    for name, value in entrypoint.fixed_variables(lock, stage.prefix).items():
        variables[name] = value.replace(str(stage.root), "")
    return {
        "User": _USER,
        "Env": [f"{name}={value}" for name, value in sorted((variables | lock.literal_variables).items())],
        "Entrypoint": [str(places.PREFIX / entrypoint.PATH)],
        "Cmd": ["python"],
        "WorkingDir": str(folder),
        "Labels": (inherited.get("Labels") or {}) | labels,
    }
