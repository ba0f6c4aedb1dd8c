"""From a record's spectrum to its modes."""
