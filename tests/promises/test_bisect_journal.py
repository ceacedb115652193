"""A bisection that an earlier release began goes on."""

from support.torch_index import LINUX, TorchIndex

MANIFEST = """\
dependencies: [python=3.12, {pip: [torch]}]
variables: {STAGE: test, HF_TOKEN: hf_abcdefghijklmnop}
"""
CHECK = """\
import os, sys, torch
print(torch.__version__, file=open("log", "a"), flush=True)
is_good = "20261220" in torch.__version__
sys.exit(130 if is_good and "STOP" in os.environ else not is_good)
"""


def test_a_journal_of_the_release_resumes(for_released, released):
    today = for_released
    with TorchIndex() as nightlies:
        for day in ("2026-12-20", "2026-12-21"):
            nightlies.add_nightly(day, platforms=[LINUX], pythons=["3.12"])
        today.environ |= nightlies.environ
        today.write(MANIFEST)
        today.write(CHECK, "check.py")
        days = ("--good", "2026-12-20", "--bad", "2026-12-21")
        words = ("bisect", "-t", "linux-cpu-nightly", *days, "--json", "--", "python", "check.py")
        old = today.with_program(released)
        old(*words, env={"STOP": "1"}, code=130)

        result = today(*words)

        assert "Resuming" in result.err
        assert result.json["first_bad"]["date"] == "2026-12-21"
        assert (today.folder / "log").read_text().count("20261221") == 1
