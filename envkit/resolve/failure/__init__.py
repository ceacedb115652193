"""From a solver's failure to the manifest's lines at fault, and a way past it."""
