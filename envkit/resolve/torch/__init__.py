"""Find which builds of torch exist, which would do, and why one was taken."""
