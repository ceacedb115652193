"""Order, repeats, spelling and the way that a file was saved do not change the lock."""

import random
import shutil

import pytest
from support.wheels import Wheel

CONDA = [
    ["python=3.12", "Python = 3.12", "python 3.12.*", "python=3.12.*", "python==3.12.*"],
    ["pytorch>=2.4,<2.6", "PyTorch <2.6, >= 2.4", "pytorch[version='>=2.4,<2.6']"],
    ["six==1.16", "six 1.16", "SIX == 1.16"],
    ["pip"],
]
PIP = [
    ["my-tool[a,b]>=1,<2", "My_Tool [B, a] <2 , >= 1", "my.tool[a,b] (>=1,<2)"],
    ["numpy==1.26.4", "NumPy == 1.26.4", "numpy===1.26.4", "numpy==1.26.4  # as in the paper"],
    ["requests; os_name=='posix'", 'Requests ;os_name == "posix"'],
    ["torchvision", "TorchVision "],
]
SETTINGS = "envkit:\n  targets:\n    old: {{base: {base}, macos: {macos}}}\n"


def respelt(chance):
    def entries(spellings, indent):
        lines = [chance.choice(forms) for forms in spellings for _ in range(chance.randint(1, 2))]
        chance.shuffle(lines)
        return [f"{indent}- {line}\n" for line in lines]

    pip = entries(PIP, "    ")
    cut = chance.randrange(len(pip))
    dependencies = [*entries(CONDA, "  "), *("  - pip:\n" + "".join(part) for part in (pip[:cut], pip[cut:]))]
    chance.shuffle(dependencies)
    parts = [
        "dependencies:\n" + "".join(dependencies),
        chance.choice(["channels: [conda-forge]\n", "Channels:\n- Conda-Forge/\n- conda-forge\n"]),
        SETTINGS.format(base=chance.choice(["m1", "M2"]), macos=chance.choice(["14.10", '"14.10"'])),
        chance.choice(["", "# Écrit à la main\n", "name: x\n", "prefix: /opt/x\n"]),
    ]
    chance.shuffle(parts)
    text = "".join(parts).replace("\n", chance.choice(["\n", "\r\n"]))
    return text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(3))
def test_the_lock_has_the_same_bytes(upstream, tmp_path, seed):
    upstream.conda.add("six", "1.16", ["python"])
    upstream.pypi.add(Wheel("my-tool", requires=["six; extra == 'a'", "numpy; extra == 'b'"]))
    clean = (
        "".join(f"- {forms[0]}\n" for forms in CONDA)
        + "- pip:\n"
        + "".join(f"  - {forms[0]}\n" for forms in PIP)
    )
    upstream.envkit.write(
        f"channels: [conda-forge]\ndependencies:\n{clean}" + SETTINGS.format(base="m1", macos="'14.10'")
    )
    upstream.envkit("lock")
    expected = upstream.path("old").read_bytes()
    assert b"14.10" in expected

    chance, folder = random.Random(seed), tmp_path / "mes données [v2]"
    for _ in range(4):
        folder.mkdir()
        (folder / "environment.yml").write_bytes(respelt(chance))
        upstream.envkit("lock", cwd=folder)
        assert (folder / "lockfiles" / "old.conda-lock.yml").read_bytes() == expected
        shutil.rmtree(folder)
