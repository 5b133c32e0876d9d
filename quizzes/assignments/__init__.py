"""Quiz settings, problem slots and accommodations."""
