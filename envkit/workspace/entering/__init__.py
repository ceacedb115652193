"""Ways into an environment: a task, a shell, a hook for a running shell, and a Jupyter kernel."""
