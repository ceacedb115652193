"""Choose, download and run Miniforge, and install a lock through it."""
