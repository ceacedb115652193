"""Separate tqdm's progress bars from the rest of a job's output."""

import re
from itertools import zip_longest
from typing import NamedTuple

_BAR = re.compile(
    r"""
    (?: \d{1,3}%\|[^|]{0,500}\|[^\[]{0,40}       # 50%|##  | 5/10
      | \d{1,20}\w{1,10}[ ] )                    # or 5it, where the total is unknown
    \[ [\d:]{5,9}[^,\]]{0,20} , [^,\]]{1,30}     # [00:01<00:01, 4.51it/s
    (?P<postfix>[^\]]*) ]                        # , loss=0.5]
    """,
    re.VERBOSE,
)
_LONGEST_BAR = 2000


class Separated(NamedTuple):
    text: str
    """All that is not a bar."""
    finished: str
    """A line for each bar that stayed on the screen: its description and its postfix, as last drawn."""
    erased: str
    """The same for each bar that was then erased, as with `leave=False`."""


def separate_bars(text: str) -> Separated:
    """Split the text. Only a bar's last redraw is kept, since the earlier ones depend on timing."""
    kept, finished, erased = [], [], []
    for line in text.split("\n"):
        redraws = line.split("\r")
        pieces = []
        for redraw, following in zip_longest(redraws, redraws[1:]):
            bar = _BAR.search(redraw, 0, _LONGEST_BAR)
            rest = redraw[bar.end() :] if bar else redraw
            if rest.strip():
                pieces.append(rest)
            elif bar and following is None:
                finished.append(f"{redraw[: bar.start()]}, {bar['postfix']}\n")
            elif bar and following.isspace():
                erased.append(f"{redraw[: bar.start()]}, {bar['postfix']}\n")
        kept.append("\n".join(pieces))
    return Separated("\n".join(kept), "".join(finished), "".join(erased))
