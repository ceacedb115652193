"""Compile the Python files that standard input lists, and write their bytecode to a zip file.

Usage: compile_bytecode.py ZIP CHECKED_HASH|UNCHECKED_HASH, in the folder that the paths start from.
"""

import importlib.util
import os
import py_compile
import sys
import warnings
import zipfile


def main(archive_path: str, mode: str) -> None:
    warnings.simplefilter("ignore")
    compiled = archive_path + ".pyc"
    with zipfile.ZipFile(archive_path, "w") as archive:
        for source in os.fsdecode(sys.stdin.buffer.read()).split("\0"):
            try:
                how = py_compile.PycInvalidationMode[mode]
                py_compile.compile(source, compiled, doraise=True, invalidation_mode=how)
            except py_compile.PyCompileError:
                continue  # packages hold templates, and code for other Pythons
            archive.write(compiled, importlib.util.cache_from_source(source))


if __name__ == "__main__":
    main(*sys.argv[1:])
