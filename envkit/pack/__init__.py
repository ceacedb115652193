"""One archive that installs with no network."""
