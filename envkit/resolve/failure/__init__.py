"""Trace a solver's failure to the manifest's lines at fault, and find a way past it."""
