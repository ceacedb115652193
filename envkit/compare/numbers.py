"""Find the numbers in a piece of text, and leave out what only looks like one."""

import re

_MORE_DIGITS = r"""
    (?: \d{0,2} (?:,\d{3}){1,4}+ (?![\d.]*,\d) (?!\d)   # 1,234,567, but not the list 1,234,5
      | \d{0,400}+ )
    (?: \.\d{1,400}+ )?+
"""
_EXPONENT_AND_END = r"""
    (?: [eE][-+]?\d{1,3}+ )?+
    (?! \.\d | [A-Za-z_]*+\d )                          # not the version 2.13.0, nor the hash 3fa9
"""
NUMBER = re.compile(
    # Taking the first character before looking behind it makes the search twice as fast.
    rf"""
    ( [-+.\dnNiI]
      (?:
        (?<![A-Za-z\d_.].)                              # not in resnet50,
        (?<![A-Za-z]-.) (?<![A-Za-z_]/.) (?<!\.py:.)    # gpt-2, runs/7 or train.py:12
        (?: (?: (?<=\d) {_MORE_DIGITS}                  # 12.5
              | (?<=[-+]) \d {_MORE_DIGITS}             # -12.5
              | (?: (?<=\.) | (?<=[-+])\. ) \d{{1,400}}+   # .5 or -.5
            ) {_EXPONENT_AND_END}
          | (?i: (?<=n)an | (?<=i)nf(?:inity)? | (?<=[-+])(?:nan|inf(?:inity)?) ) \b
        )
      | (?: (?<=[A-Za-z_]\d) | (?<=\.\.\d) ) (?<!\bv.)  # acc0.91 or acc....0.91, but not v2.1
        \d{{0,9}}+ \.\d{{1,400}}+ {_EXPONENT_AND_END} (?![/\\]|\.[a-z])   # nor in a path
      | (?<=\d-) \d{{1,400}}+ (?:\.\d{{0,400}}+)?+ (?:e[-+]\d{{1,3}}+)?+ (?=j)   # the end of 0.5-0.25j
      )
    )
    """,
    re.VERBOSE,
)
_DATE_OR_TIME = re.compile(
    r"""
    \d (?<![\w.]\d)
    (?: \d{3} [-/]\d\d [-/]\d\d (?:[T_][\d:.-]{5,18})?                 # 2026-12-01 or 2026-12-01T10:11:12
      | \d{0,2} :[0-5]\d (?: :[0-5]\d (?:[.,]\d{1,9})? | (?!\.\d) )    # 0:01:30,5 or 01:30, but not 5:30.1
    ) (?!\d)
    """,
    re.VERBOSE,
)
_MIDDLE_OF_UUID = re.compile(r"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-")
_UUID = re.compile(rf"[0-9a-f]{{8}}{_MIDDLE_OF_UUID.pattern}[0-9a-f]{{12}}")
_TEMPORARY_NAME = re.compile(r"tmp[a-z0-9_]{8}\b")
_GNU_TIME = re.compile(r"(?m)^[\d.]{1,20}user .{1,200}maxresident\)k(?:\n.{1,200}swaps)?")
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
_WARNING = re.compile(r"(?m)^[^\s:]*(?::\\[^\s:]*)?:\d+: \w*Warning: .*(?:\n  \S.*)?")
"""A warning of Python's, with the line of source that it quotes."""


def split_at_numbers(text: str) -> tuple[list[str], list[str]]:
    """Return the pieces of text around the numbers, and the numbers. There is one more of the former.

    Colours, Python's warnings, the report of `time`, random names, dates and times are dropped first.
    """
    if "Warning: " in text:
        text = _WARNING.sub("", text)
    if "maxresident" in text:
        text = _GNU_TIME.sub("", text)
    text = _TEMPORARY_NAME.sub(" | ", text)
    if _MIDDLE_OF_UUID.search(text):
        text = _UUID.sub(" | ", text)
    text = _DATE_OR_TIME.sub(" | ", _COLOUR.sub("", text)).replace("\N{MINUS SIGN}", "-")
    pieces = NUMBER.split(text)
    return pieces[::2], pieces[1::2]
