"""`envkit add` and `envkit remove`."""
