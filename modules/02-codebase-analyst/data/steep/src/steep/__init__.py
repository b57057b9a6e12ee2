"""A timer for tea."""
