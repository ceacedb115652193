"""Run nvcc without the architectures that none of the target's GPUs can use.

Usage: nvcc.py "86 90" NVCC ARGUMENT... Some packages list nine architectures, and read no variable for them.
"""

from __future__ import annotations

import os
import re
import sys

_OPTIONS = ("-gencode", "--generate-code")


def narrowed(arguments: list[str], gpus: list[int]) -> list[str]:
    """Return the arguments with machine code only for these GPUs. If none is for them, all are kept."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in _OPTIONS:
            joined[-1] += "=" + argument
        else:
            joined.append(argument)
    codes = [argument for argument in joined if argument.startswith(_OPTIONS)]
    unwanted = [code for code in codes if _is_unwanted(code, gpus)]
    if len(unwanted) in (0, len(codes)):
        return arguments
    return [argument for argument in joined if argument not in unwanted]


def _is_unwanted(option: str, gpus: list[int]) -> bool:
    """Return whether the option asks only for machine code that runs on none of the GPUs."""
    found = re.search(r",code=sm_(\d+)[a-z]?$", option)
    if not found:  # it has PTX, which the driver compiles for any later GPU
        return False
    built = int(found[1])
    return not any(gpu // 10 == built // 10 and gpu >= built for gpu in gpus)


if __name__ == "__main__":
    capabilities, nvcc, *given = sys.argv[1:]
    os.execv(nvcc, [nvcc, *narrowed(given, [int(number) for number in capabilities.split()])])
