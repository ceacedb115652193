"""Locked PyTorch environments for mixed hardware. The modules are internal; use the command line."""

__version__ = "0.2.0"
