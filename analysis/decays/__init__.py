"""Free decays: where they begin, and the modes that ring in them."""
