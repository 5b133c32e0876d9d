"""Built-in problems, scenarios and skills."""
