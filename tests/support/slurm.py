"""A real Slurm cluster of several slurmd on loopback, in a folder of its own."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

NODES = ("node1", "node2", "node3")
_PATH = f"{os.environ['PATH']}:/usr/sbin"
IS_INSTALLED = all(shutil.which(name, path=_PATH) for name in ("slurmctld", "slurmd", "srun", "munged"))

_SETTINGS = """\
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _wait_until(is_ready, folder):
    deadline = time.monotonic() + 120
    while not is_ready():
        assert time.monotonic() < deadline, "\n".join(log.read_text() for log in folder.glob("*.log"))
        time.sleep(0.2)


@contextmanager
def cluster(folder):
    """Gives the variables with which srun and sbatch find it. Socket paths are short, so `folder` must be."""
    host = socket.gethostname().partition(".")[0]
    settings = _SETTINGS.format(host=host, port=_free_port(), user=getpass.getuser(), folder=folder)
    for node in NODES:
        settings += f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={_free_port()} CPUs=4\n"
    (folder / "slurm.conf").write_text(f"{settings}PartitionName=all Nodes=ALL Default=YES\n")
    (folder / "munge.key").write_bytes(os.urandom(64))
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    environ = os.environ | variables | {"PATH": _PATH}
    with ExitStack() as running:

        def start(name, *command):
            log = running.enter_context((folder / f"{name}.log").open("w"))
            daemon = running.enter_context(subprocess.Popen(command, env=environ, stdout=log, stderr=log))
            running.callback(daemon.terminate)

        def is_idle():
            shown = subprocess.run(["sinfo", "-hN", "-o%t"], env=environ, capture_output=True, text=True)
            return shown.stdout.split() == ["idle"] * len(NODES)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munge", "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        _wait_until((folder / "munge.socket").exists, folder)
        start("slurmctld", "slurmctld", "-D")
        for node in NODES:
            start(node, "slurmd", "-D", "-N", node)
        _wait_until(is_idle, folder)
        yield variables
