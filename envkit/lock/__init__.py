"""The Lock value: read, write, staleness, diff and export. No network."""
