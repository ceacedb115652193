"""Time training in an environment, save each run, and compare runs."""
