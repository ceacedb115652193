"""What the commands do to a project folder, built from the other packages."""
