"""How a process that died on Windows is described. No other system can give such exit codes."""

import pytest

from envkit.proof.judge import cut_short
from envkit.proof.runner import Transcript


@pytest.mark.parametrize(
    ("code", "words"), [(0xC0000409, "an abort (0xC0000409)"), (0xC0000374, "a fault (0xC0000374)")]
)
def test_a_crash_has_its_code_in_hex_and_its_place(code, words):
    dump = b"Windows fatal exception: code\n\nStack (most recent call first):\n"
    dump += b'  File "C:\\a\\b.py", line 3 in f\n'
    check = cut_short(Transcript([], dump, 0, code), "cnn", 0)
    assert (check.cause, check.detail) == ("crashed", f"crashed with {words}, in f at b.py:3")
