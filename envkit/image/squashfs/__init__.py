"""Write an environment as one squashfs file, and run in it."""
