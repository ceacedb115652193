"""The requirements of source packages that cannot be built while locking."""
