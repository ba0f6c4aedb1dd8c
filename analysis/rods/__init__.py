"""A tensioned rod's equation."""
