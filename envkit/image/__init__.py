"""Write an environment as one file for a cluster, or as a container image."""
