"""A Lock to an environment on disk; activation, Miniforge and packs."""
