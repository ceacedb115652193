"""Unpacked packages into a prefix, with a fixed winner wherever two write one file."""
