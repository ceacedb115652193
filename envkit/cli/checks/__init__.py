"""Commands that prove and measure an environment."""
