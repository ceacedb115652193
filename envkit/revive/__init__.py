"""`revive`: find the changes to a manifest under which a project's own code runs."""
