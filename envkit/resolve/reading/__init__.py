"""What a manifest means for one target, whatever machine and year it was written for. No network."""
