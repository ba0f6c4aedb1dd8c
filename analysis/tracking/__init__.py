"""From each record's modes to tracks."""
