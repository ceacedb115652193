"""Find the first nightly that fails."""
