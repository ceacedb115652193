"""Whom `verify --distributed` blames, and how it says so, at sizes that no test can launch."""

import pytest

from envkit.cli.render.cluster import show_cluster
from envkit.proof.cluster import hostlist
from envkit.proof.cluster.blame import blame_links, nodes_of
from envkit.proof.cluster.model import ClusterReport, LinkResult, TaskProof
from envkit.proof.cluster.placement import find_placement

SRUN = {
    "SLURM_PROCID": "0",
    "SLURM_LOCALID": "3",
    "SLURM_JOB_ID": "7",
    "SLURM_STEP_ID": "0",
    "SLURMD_NODENAME": "gpu001",
    "SLURM_STEP_NUM_TASKS": "1000",
    "SLURM_STEP_NODELIST": "gpu[001-250]",
    "SLURM_STEP_TASKS_PER_NODE": "4(x250)",
    "MASTER_ADDR": "127.0.0.1",
}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a", "a"),
        ("gpu[08-10,12],login1", "gpu08 gpu09 gpu10 gpu12 login1"),
        ("n[9-10]", "n9 n10"),
        ("r[1-2]n[1-2]-ib", "r1n1-ib r1n2-ib r2n1-ib r2n2-ib"),
    ],
)
def test_lists_of_nodes(text, names):
    assert hostlist.expand(text) == names.split()
    assert sorted(hostlist.expand(hostlist.compress(names.split()))) == sorted(names.split())


@pytest.mark.parametrize(
    ("visible", "device"), [(None, "cuda:3"), ("0,1,2,3", "cuda:3"), ("GPU-ab12", "cuda:0")]
)
def test_a_task_takes_its_own_gpu(visible, device):
    assert find_placement(SRUN).device("cuda", {"CUDA_VISIBLE_DEVICES": visible} if visible else {}) == device


def test_a_thousand_ranks_make_a_short_report(capsys):
    def proof(rank):
        node = f"gpu{rank // 4 + 1:03}"
        if node == "gpu010":
            return TaskProof(rank, node, "device-absent", "", {"lock": "a"}, "cpu", "x86_64")
        lock = {"lock": "b"} if node in ("gpu001", "gpu002") else {"lock": "a"}
        return TaskProof(rank, node, "proved", "", lock, f"cuda:{rank % 4}", "H100", "580.65")

    proofs = [proof(rank) for rank in range(997)]
    arrived = {each.rank: each.node for each in proofs}
    report = ClusterReport(
        nodes_of(find_placement(SRUN), arrived, proofs[:80] + proofs[81:]), 1000, "nccl", "", 1
    )
    kinds = {node.name: node.fault.kind for node in report.faulty}
    assert kinds == {
        "gpu001": "other-environment",
        "gpu002": "other-environment",
        "gpu010": "device-absent",
        "gpu021": "silent",
        "gpu250": "absent",
    }
    show_cluster(report)
    shown = capsys.readouterr().out
    assert "--exclude=gpu[001-002,010,021,250]" in shown
    assert len(shown.splitlines()) <= 12


def test_torchrun_cannot_name_a_node_that_never_spoke():
    placement = find_placement(
        {"RANK": "0", "WORLD_SIZE": "4", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "a", "MASTER_PORT": "1"}
    )
    proofs = [TaskProof(rank, "a", "proved", "", {"lock": "a"}, "cpu") for rank in (0, 1)]
    report = ClusterReport(nodes_of(placement, {0: "a", 1: "a"}, proofs), 4, "gloo", "", 1)
    assert ([node.name for node in report.faulty], report.exclude) == (["the node of rank 2"], "")


def network(fails):
    """Every node of a group sees the same timeout, whichever is the cause."""
    return lambda groups: {
        node: LinkResult("timed out" if fails(set(group)) else None) for group in groups for node in group
    }


@pytest.mark.parametrize("size", [3, 4, 5, 64])
def test_a_dead_link_is_found_wherever_it_is(size):
    nodes = [f"n{number}" for number in range(size)]
    for bad in [{node} for node in nodes] + ([{"n0", "n1"}, {"n1", "n2"}] if size > 3 else []):
        verdict = blame_links(nodes, network(lambda group, bad=bad: len(group) > 1 and group & bad))
        assert (set(verdict.faults), verdict.unexplained) == (bad, None)


@pytest.mark.parametrize(("size", "largest"), [(2, 1), (6, 1), (6, 2)])
def test_no_node_is_blamed_on_a_guess(size, largest):
    verdict = blame_links([f"n{n}" for n in range(size)], network(lambda group: len(group) > largest))
    assert (verdict.faults, verdict.unexplained.problem) == ({}, "timed out")
