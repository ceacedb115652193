"""What runs beside a task of `verify --distributed`."""
