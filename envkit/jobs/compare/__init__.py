"""Code that `envkit compare` loads into every Python process of the user's job."""
