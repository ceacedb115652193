"""Commands and rendering: the only code that prints or exits."""
