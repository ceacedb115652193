"""Continuous integration: where each target runs, and the workflows that run it."""
