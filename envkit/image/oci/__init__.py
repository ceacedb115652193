"""Write a container image in the OCI layout, and push it."""
