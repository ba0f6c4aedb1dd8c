"""The loop: sources, workers and measuring."""
