"""Time training. envkit runs a copy of these files, so they import one another by relative name."""
