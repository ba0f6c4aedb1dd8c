"""The run's database. All SQL is here."""
