"""Set up, start and test a fresh checkout."""
