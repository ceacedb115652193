"""Run a job in two environments, and say whether its numbers agree."""
