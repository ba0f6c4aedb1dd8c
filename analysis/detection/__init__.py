"""From a series of features to a damage index."""
