"""Build and install source packages: sdists, git commits, local folders and editables."""
