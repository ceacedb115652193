"""Packages that are built from source: sdists, git commits, local folders and editables."""
