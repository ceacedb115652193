"""Target names, host probing, and the pure choice of torch build and Miniforge installer."""
