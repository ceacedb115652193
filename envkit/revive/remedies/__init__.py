"""From the evidence of a trial to the changes that are worth trying next."""
