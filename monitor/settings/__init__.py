"""What a run is told to do, and what it means when that changes."""
