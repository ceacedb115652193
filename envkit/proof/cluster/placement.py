"""Work out a task's place in the job from the variables of srun or torchrun."""

import platform
import re
import socket
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from envkit import processes
from envkit.errors import InputError
from envkit.proof.cluster import hostlist
from envkit.proof.devices import VISIBLE_GPUS

_PORTS = range(15000, 29000)
"""Below torchrun's default, and below those that the system hands out."""


@dataclass(frozen=True)
class Placement:
    rank: int
    ranks: int
    local_rank: int
    node: str
    tasks_of: Mapping[str, int]
    """How many tasks each node should run. Empty where the launcher does not name its nodes."""
    tasks_per_node: int
    """The size of each node's block of consecutive ranks under torchrun, and 0 under srun."""
    first_node: str
    host: str
    port: int
    hosts_store: bool
    prefix: str
    """Keeps this job's keys apart from another's."""
    is_backup_reporter: bool
    """Whether this task reports that rank 0 cannot be reached. It is the first task of the second node."""

    def device(self, kind: str, environ: Mapping[str, str]) -> str:
        """Return this task's own device of that kind, such as cuda:1."""
        if kind not in VISIBLE_GPUS:
            return kind
        # With --gpus-per-task each task sees only its own, counted from 0.
        visible = next(filter(None, map(environ.get, VISIBLE_GPUS[kind])), None)
        return f"{kind}:{self.local_rank % len(visible.split(',')) if visible else self.local_rank}"


def find_placement(environ: Mapping[str, str]) -> Placement:
    """Return the task's placement, or fail if no launcher started it."""
    try:
        # A batch script has SLURM_PROCID too, but is no step. It often exports one RANK to all of a step's
        # tasks, so within a step RANK counts only if torchrun itself has set it.
        if "SLURM_STEP_NUM_TASKS" in environ and "TORCHELASTIC_RUN_ID" not in environ:
            return _under_srun(environ)
        if "RANK" in environ and "WORLD_SIZE" in environ:
            return _under_torchrun(environ)
        why = "Neither srun's variables nor torchrun's are set."
    except KeyError as error:
        why = f"The launcher did not set {error.args[0]}."
    except ValueError as error:
        why = f"One of the launcher's variables is not a number: {error}."
    hint = "Put `srun` or `torchrun --no-python` before this command, with one task for each device."
    raise InputError("--distributed needs a launcher", why, hint)


def _under_srun(environ: Mapping[str, str]) -> Placement:
    rank, local_rank = int(environ["SLURM_PROCID"]), int(environ["SLURM_LOCALID"])
    nodes = hostlist.expand(environ["SLURM_STEP_NODELIST"])
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", environ["SLURM_STEP_TASKS_PER_NODE"])
    counts = [int(count) for count, times in runs for _ in range(int(times or 1))]
    step = f"{environ['SLURM_JOB_ID']}.{environ['SLURM_STEP_ID']}"
    node = environ["SLURMD_NODENAME"]
    return Placement(
        rank=rank,
        ranks=int(environ["SLURM_STEP_NUM_TASKS"]),
        local_rank=local_rank,
        node=node,
        tasks_of=dict(zip(nodes, counts, strict=True)),
        tasks_per_node=0,
        first_node=nodes[0],
        host=environ.get("MASTER_ADDR") or _address_of(nodes[0]),
        port=int(environ.get("MASTER_PORT") or _PORTS[zlib.crc32(step.encode()) % len(_PORTS)]),
        hosts_store=rank == 0,
        prefix=f"envkit/{step}",
        is_backup_reporter=(node, local_rank) == (nodes[1], 0) if len(nodes) > 1 else rank == 1,
    )


def _under_torchrun(environ: Mapping[str, str]) -> Placement:
    rank, ranks = int(environ["RANK"]), int(environ["WORLD_SIZE"])
    per_node = int(environ.get("LOCAL_WORLD_SIZE", 1))
    nodes = hostlist.expand(environ.get("SLURM_STEP_NODELIST", ""))
    has_agent_store = environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True"
    return Placement(
        rank=rank,
        ranks=ranks,
        local_rank=int(environ.get("LOCAL_RANK", 0)),
        node=environ.get("SLURMD_NODENAME") or platform.node(),
        tasks_of=dict.fromkeys(nodes, per_node) if len(nodes) * per_node == ranks else {},
        tasks_per_node=per_node,
        first_node=environ["MASTER_ADDR"],
        host=environ["MASTER_ADDR"],
        port=int(environ["MASTER_PORT"]),
        hosts_store=rank == 0 and not has_agent_store,
        prefix="envkit",
        is_backup_reporter=rank == (per_node if per_node < ranks else 1),
    )


def _address_of(node: str) -> str:
    """Return a node's address. Its name usually is one; Slurm is asked last, since every task would ask."""
    with suppress(OSError):
        socket.getaddrinfo(node, None)
        return node
    with suppress(OSError):
        shown = processes.run(["scontrol", "show", "node", node], text=True).stdout
        if match := re.search(r"\bNodeAddr=(\S+)", shown):
            return match[1]
    return node
