"""environment.yml to an immutable Manifest."""
