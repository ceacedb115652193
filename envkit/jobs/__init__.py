"""Code that runs inside the target environment, from Python 3.7 up."""
