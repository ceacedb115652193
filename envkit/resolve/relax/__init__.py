"""--relax: loosen only the pins that cannot be met."""
