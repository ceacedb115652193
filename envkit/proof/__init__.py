"""Start the checks in an environment, judge their results, and explain failures."""
