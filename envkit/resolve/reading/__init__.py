"""Interpret a manifest for one target, whatever machine and year it was written for. Nothing is fetched."""
