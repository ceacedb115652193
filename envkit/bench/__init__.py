"""Time training in an environment, keep each run, and line runs up."""
